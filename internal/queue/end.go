package queue

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"time"

	"pincer/internal/agent"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/store"
	"pincer/internal/support/backoff"
	"pincer/internal/support/clip"
)

// Ended implements agent.Queue. Every job that leaves the queue passes through here.
func (q *Queue) Ended(tx *store.Tx, jobs []store.Job, o agent.Outcome) error {
	for i := range jobs {
		job := &jobs[i]
		if job.Source == store.FromApproval {
			if err := tx.WithdrawApproval(job.Approval); err != nil {
				return err
			}
		} else if job.Source.Scheduled() {
			result, db := resultOf(job, o), tx.DB()
			if err := tx.AddResult(result); err != nil {
				return err
			}
			tx.AfterCommit(func() { q.handOver(db, result) })
		}
		if err := cmp.Or(q.endTaskWork(tx, job, o), q.endReview(tx, job)); err != nil {
			return err
		}
		tx.AfterCommit(func() {
			q.endHeld(job)
			q.left(job, errors.Is(o.Err, agent.ErrStopped))
			q.Announce(job.Ref(), o)
		})
	}
	return nil
}

// endReview has the jobs that wait behind a chat's replies in review look again, if the job held one or might have added one.
func (q *Queue) endReview(tx *store.Tx, job *store.Job) error {
	if !job.InReview && job.Audience.Review == "" {
		return nil
	}
	jobs, err := tx.PausedJobsFor(job.Audience.To, store.MaxInReview)
	return cmp.Or(err, q.endWaits(tx, jobs))
}

// endTaskWork keeps what a task's job has answered. If the job was to report a task and is stopped, so is that task.
func (q *Queue) endTaskWork(tx *store.Tx, job *store.Job, o agent.Outcome) error {
	stopped := errors.Is(o.Err, agent.ErrStopped)
	if task := job.Reports; task != nil && stopped {
		tx.AfterCommit(func() {
			// Its session may be in this database, whose writer this is. After a failure, its next job finds that nobody waits for it.
			q.running.Go(func() { _ = q.StopRun(task.Run()) })
		})
	}
	if job.Task == nil || stopped && (job.Source == store.FromCommand || job.Source == store.FromReport) { // it has withdrawn those itself
		return nil
	}
	answer := store.TaskAnswer{Text: o.Text}
	if o.Err != nil {
		answer.Failure = o.Err.Error()
	}
	return tx.AddTaskAnswer(job.Task, answer, time.Now())
}

// maxSummary is how many characters of an answer the log of a job's runs keeps.
const maxSummary = 300

func resultOf(job *store.Job, o agent.Outcome) store.Result {
	result := store.Result{
		Event: job.Event, Source: job.Source, Schedule: job.Schedule, Began: job.Received, Ended: time.Now(),
		Session: job.SessionKey, Summary: clip.Ellipsis(o.Text, maxSummary), Model: o.Model, Delivery: store.NotDelivered,
	}
	switch {
	case o.Err != nil:
		result.Error, result.Stopped = o.Err.Error(), errors.Is(o.Err, agent.ErrStopped)
	case o.Delivery != nil && o.Delivery.Withheld != nil:
		result.Error = o.Delivery.Withheld.Error()
	case o.Delivery != nil:
		result.Delivery = store.DeliveryUnknown
	}
	if !job.Audience.InChat() {
		result.Delivery = store.NotRequested
	}
	return result
}

// handOver gives a result to the scheduler and then forgets it. It keeps
// trying, because the schedule counts as running until then.
func (q *Queue) handOver(db *store.DB, result store.Result) {
	_ = backoff.Insist(q.turns, func() error { // after a shutdown, the next start takes it up
		if err := q.Record(result); err != nil {
			return err
		}
		return db.Write(func(tx *store.Tx) error { return tx.DeleteResult(result) })
	}, func(err error) {
		q.Log.Error("the result of a scheduled job could not be recorded", "job", result.Schedule, "error", err)
	})
}

// StopIn takes the jobs that pick accepts out of a session's queue, and returns
// them. Their messages stay in the transcript, marked as withdrawn.
func (q *Queue) StopIn(tx *store.Tx, owner *config.Agent, session *store.Session, pick func(*store.Job) bool) ([]store.Job, error) {
	return q.takeOut(tx, session, pick, agent.ErrStopped.Error(), func(jobs []store.Job) error {
		return agent.RecordStopped(tx, q.Config().Config, owner, session, jobs, q.partialFor)
	})
}

// TakeOver is StopIn for messages that an owner answers instead. They stay in the transcript as they are.
func (q *Queue) TakeOver(tx *store.Tx, owner *config.Agent, session *store.Session, pick func(*store.Job) bool) ([]store.Job, error) {
	return q.takeOut(tx, session, pick, "stopped, because an owner has taken the chat over", func(jobs []store.Job) error {
		return agent.RecordUnanswered(tx, q.Config().Config, owner, session, jobs)
	})
}

func (q *Queue) takeOut(tx *store.Tx, session *store.Session, pick func(*store.Job) bool, why string, record func([]store.Job) error) ([]store.Job, error) {
	jobs, err := tx.Jobs(session.Key, -1)
	jobs = slices.DeleteFunc(jobs, func(job store.Job) bool { return !pick(&job) })
	if err != nil || len(jobs) == 0 {
		return nil, err
	}
	for i := range jobs {
		if _, err := tx.Dequeue(&jobs[i]); err != nil {
			return nil, err
		}
		tx.AfterCommit(func() { q.Trail.Step(jobs[i].Event, "model", why, "") })
	}
	if err := record(jobs); err != nil {
		return nil, err
	}
	tx.AfterCommit(func() { q.Publish(chat.Event{SessionKey: session.Key}) })
	return jobs, q.Ended(tx, jobs, agent.Outcome{Err: agent.ErrStopped})
}

// Stop is StopIn with a transaction of its own.
func (q *Queue) Stop(key chat.SessionKey, pick func(*store.Job) bool) (stopped []store.Job, err error) {
	db := q.dbOf(key)
	if db == nil {
		return nil, nil
	}
	owner := cmp.Or(q.Config().AgentFor(key), &config.Agent{Zone: time.Local}) // it may have left the config
	err = db.Write(func(tx *store.Tx) error {
		session, err := tx.Session(key)
		if err == nil {
			stopped, err = q.StopIn(tx, owner, session, pick)
		}
		return err
	})
	return stopped, err
}

// StopRun stops a job and its sequels.
func (q *Queue) StopRun(run store.JobRef) error {
	_, err := q.Stop(run.Session, func(job *store.Job) bool { return job.Run() == run.Event })
	return err
}

// Await calls submit, which is to submit a job, and waits for that job's outcome.
func (q *Queue) Await(ctx context.Context, job store.JobRef, submit func() error) (agent.Outcome, error) {
	done := make(chan agent.Outcome, 1)
	if _, taken := q.awaited.LoadOrStore(job, done); taken {
		return agent.Outcome{}, errors.New("somebody else has asked for the same, and waits for its outcome")
	}
	defer q.awaited.CompareAndDelete(job, done)
	if err := submit(); err != nil {
		return agent.Outcome{}, err
	}
	select {
	case o := <-done:
		return o, nil
	case <-q.turns.Done():
		return agent.Outcome{}, ErrShutdown
	case <-ctx.Done():
		return agent.Outcome{}, context.Cause(ctx)
	}
}

// Awaited implements agent.Queue.
func (q *Queue) Awaited(job store.JobRef) bool {
	_, awaited := q.awaited.Load(job)
	return awaited
}

// Announce tells the watchers, and whoever awaits it, how a job or a command has ended.
func (q *Queue) Announce(job store.JobRef, o agent.Outcome) {
	if o.Continues {
		return
	}
	ended := chat.Event{Kind: chat.Ended, SessionKey: job.Session, Run: job.Event, Text: o.Text, Stopped: errors.Is(o.Err, agent.ErrStopped)}
	if o.Err != nil && !ended.Stopped {
		ended.Failed, ended.Text = true, o.Err.Error()
	}
	q.Publish(ended)
	q.answerAwaiter(job, o)
}

func (q *Queue) answerAwaiter(job store.JobRef, o agent.Outcome) {
	if done, ok := q.awaited.LoadAndDelete(job); ok {
		done.(chan agent.Outcome) <- o
	}
}
