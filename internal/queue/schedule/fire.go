package schedule

import (
	"context"
	"crypto/rand"
	"fmt"
	"slices"
	"strings"
	"time"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/route"
	"pincer/internal/store"
)

const (
	// lookEvery bounds a wait for a job, because timers notice neither a change
	// of the clock nor a machine's sleep.
	lookEvery = time.Minute
	// A clock that goes back by less than longestSetback repeats no time of day.
	// By more, it is taken to have been wrong.
	longestSetback = 3 * time.Hour
	longestRetry   = time.Hour
	maxError       = 500
)

// progress is what only this process knows of a job.
type progress struct {
	running int
	// refusals counts the attempts to queue the present firing, and retry is the next one.
	refusals int
	retry    time.Time
	// standIn replaces Next while the clock is set back. It is not stored, so
	// that a machine which boots with a wrong date fires nothing when that is corrected.
	standIn time.Time
}

// due returns the time of the firing to come.
func (j *Job) due(now time.Time) time.Time {
	setback := j.Planned.Sub(now)
	if j.When.once() || setback <= 0 || j.When.Cron != "" && setback <= longestSetback {
		j.standIn = time.Time{}
		return j.Next
	}
	if next, err := j.When.next(now); err == nil {
		j.standIn = earlier(j.standIn, next)
	}
	return earlier(j.standIn, j.Next)
}

// fireJobs starts the jobs that are due, and returns when to look again.
func (s *Scheduler) fireJobs(cfg *config.Config) (again time.Time) {
	if !cfg.Cron.Enabled {
		return again
	}
	var due []Job
	s.mu.Lock()
	now := s.now()
	for _, job := range s.jobs {
		if !job.Enabled {
			continue
		}
		at := job.due(now)
		if wait := job.retry.Sub(now); wait > 0 && wait <= longestRetry {
			at = job.retry
		} else if !at.After(now) {
			due = append(due, *job)
		}
		again = earlier(again, earlier(at, now.Add(lookEvery)))
	}
	s.mu.Unlock()
	slices.SortFunc(due, bySoonest)
	for _, job := range due {
		s.fire(job)
	}
	return again
}

func (s *Scheduler) fire(job Job) {
	var refusal error
	if job.running > 0 && !job.When.once() {
		s.log.Info("a job is skipped, because its last run has not ended", "job", job.ID)
	} else {
		event := fmt.Sprintf("cron:%s:%d", job.ID, earlier(job.standIn, job.Next).UnixMilli())
		refusal = s.start(job, event, func(error) {})
	}
	s.update(job.ID, func(job *Job) {
		switch now := s.now(); {
		case refusal != nil:
			job.retry = now.Add(doubled(time.Minute, job.refusals, longestRetry))
			job.refusals++
		case job.When.once():
			delete(s.jobs, job.ID)
		default:
			if err := job.plan(now); err != nil {
				job.Enabled, job.LastError = false, err.Error()
			}
		}
	})
}

// update applies and records a change to a job, if it is still there.
func (s *Scheduler) update(id string, change func(*Job)) {
	s.mu.Lock()
	defer s.mu.Unlock()
	job := s.jobs[id]
	if job == nil {
		return
	}
	if change(job); s.jobs[id] == nil {
		s.record(func(tx *store.Tx) error { return jobRecords.Delete(tx, id) })
	} else {
		s.record(job.put)
	}
}

// start queues one run, and keeps its outcome with the job.
func (s *Scheduler) start(job Job, event string, done func(error)) error {
	began := s.now()
	if _, err := s.withJob(job.ID, func(job *Job) error { job.running++; return nil }); err != nil {
		return err
	}
	ended := func(err error) {
		var reason string
		if err != nil {
			reason = fmt.Sprintf("%.*s", maxError, err.Error())
			s.log.Warn("a job failed", "job", job.ID, "agent", job.Agent, "error", err)
		}
		s.update(job.ID, func(job *Job) {
			job.running--
			job.LastRun, job.LastError = began, reason
		})
		done(err)
	}
	task, err := s.task(job, event)
	if err == nil {
		err = s.host.Start(task, ended)
	}
	if err != nil {
		ended(err)
	}
	return err
}

// RunNow runs a job, enabled or not, and waits for its turn to end. Its schedule stays as it is.
func (s *Scheduler) RunNow(ctx context.Context, id string) (Job, error) {
	job, err := s.withJob(id, func(*Job) error { return nil })
	if err != nil {
		return job, err
	}
	done := make(chan error, 1)
	if err := s.start(job, "cron:"+id+":"+rand.Text(), func(err error) { done <- err }); err != nil {
		return job, err
	}
	select {
	case err := <-done:
		return job, err
	case <-ctx.Done():
		return job, context.Cause(ctx)
	}
}

func (s *Scheduler) task(job Job, event string) (task Task, err error) {
	task = Task{
		Event: event, Session: job.Session, Trust: job.Trust, Model: job.Model, Thinking: job.Thinking, Asker: job.Asker,
	}
	if task.Agent, err = s.host.Config().Agents.Choose(job.Agent); err != nil {
		return task, err
	}
	if job.Isolated {
		task.Session, task.Fresh = "cron:"+strings.ToLower(job.ID), true
	}
	if job.Asker != nil {
		task.To = new(job.Asker.Origin)
	} else if job.Delivery != nil {
		if task.To, err = s.address(task.Agent, *job.Delivery); err == nil && task.To == nil {
			s.log.Warn("no owner's chat is known, so a job's answer stays in its session; have an owner write to the agent", "job", job.ID)
		}
	}
	task.Text = fmt.Sprintf("Scheduled job %s, set earlier, is running now (%s).", job.ID, job.When.Show(s.now()))
	if task.To != nil {
		task.Text += " Your answer is sent to the chat as it is; if there is nothing to say, answer NO_REPLY."
	}
	task.Text += "\n\n" + job.Message
	if job.When.once() {
		// It will not come round again. Only its maker is shown its text.
		if task.IfFailed = "A scheduled task was due now, and I could not carry it out."; job.Asker != nil {
			task.IfFailed += " It said: " + job.Message
		}
	}
	return task, err
}

// resolve never takes a target's channel from where an owner last wrote: the
// same digits are one person on Telegram and another on WhatsApp.
func (s *Scheduler) resolve(agent *config.Agent, to route.Destination) (at chat.Address, err error) {
	if to.Channel, err = route.SelectChannel(s.host.Config().Catalog, to.Channel, "", to.Target); err != nil {
		return at, err
	}
	return s.host.Resolve(agent, to)
}

// address resolves a destination. One without a target is an owner's chat, or
// nil if none is known on the channel and account that it names.
func (s *Scheduler) address(agent *config.Agent, to route.Destination) (*chat.Address, error) {
	if to.Target != "" {
		at, err := s.resolve(agent, to)
		return &at, err
	}
	at, err := s.host.OwnerChat(agent)
	if at == nil || to.Channel != "" && to.Channel != "last" && to.Channel != at.Channel || to.Account != "" && config.AccountID(to.Account) != at.Account {
		return nil, err
	}
	return at, err
}
