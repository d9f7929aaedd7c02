package gateway

import (
	"slices"

	"pincer/internal/config"
	"pincer/internal/intake/admit"
	"pincer/internal/intake/command"
	"pincer/internal/store"
)

const loopStage = "loop guard"

// An arrival is one admitted message on its way into one agent's database.
type arrival struct {
	Hearing
	cfg          *config.Config
	verdict      *admit.Verdict
	job          store.Job
	note         store.Note
	contextLimit int
	acks         config.Acks
	loopBegins   bool
	looping      bool
	// chosenID is set if a client chose the event's id, and so may have used it in another session.
	chosenID bool

	effects
}

// effects are what applying an arrival did.
type effects struct {
	step                    store.Step
	duplicate, kept, queued bool
	// misplaced is set for a duplicate of another session's event.
	misplaced bool
	// answers is set if the message starts a turn.
	answers bool
	// stopped lists the jobs that a stop command took out of the queue.
	stopped []store.Job
	outcome outcome
}

// apply records the arrival. The session is read in the same transaction, so
// a message always meets the settings that the commands before it have made.
func (a *arrival) apply(tx *store.Tx) error {
	a.effects = effects{}
	fresh, err := tx.FirstSight(a.job.Event, a.job.Received)
	if a.chosenID && err == nil {
		err = a.placeID(tx, fresh)
	}
	if a.duplicate = !fresh; a.duplicate || err != nil {
		return err
	}
	session, err := tx.Session(a.SessionKey)
	if err != nil {
		return err
	}
	msg := &a.job.Message
	var action Action
	action, a.step = a.Action(msg, a.verdict, session)
	if a.looping && (action == Answer || action == RunCommand && msg.Sender.Bot) {
		action, a.step = KeepForNow, store.Step{Stage: loopStage, Result: "the sender answers every reply like a machine, so the exchange was ended"}
	}

	switch action {
	case Observe:
		if !session.Exists() {
			return nil
		}
		return record(tx, session, a.job)
	case Record:
		return record(tx, session, a.job, transcribe(a.cfg, a.Agent, &a.job))
	case KeepForNow:
		a.kept = true
		if a.step.Stage == loopStage && a.loopBegins && !msg.Sender.Bot {
			// It may be a person after all.
			if err := a.say(tx, "⚙️ I keep getting the same message at once, so I have stopped answering it. Write anything else to go on."); err != nil {
				return err
			}
		}
		return tx.AddPending(store.ChatKey(msg), msg)
	case RunCommand:
		return a.runCommand(tx, session)
	}
	a.answers = true
	if command.MeansStop(msg.Text) && a.verdict.Authority >= admit.Use {
		if err := a.stop(tx, session); err != nil || a.stopped != nil {
			return err
		}
	}
	return a.enqueueTurn(tx, a.job)
}

// placeID notes which session a fresh event is in, or else checks that.
func (a *arrival) placeID(tx *store.Tx, fresh bool) error {
	placed := a.job.Event + " in " + a.SessionKey
	if fresh {
		_, err := tx.FirstSight(placed, a.job.Received)
		return err
	}
	here, err := tx.Seen(placed)
	a.misplaced = !here
	return err
}

// enqueueTurn moves the chat's pending context into the job, so that it is used exactly once.
func (a *arrival) enqueueTurn(tx *store.Tx, job store.Job) (err error) {
	if job.Context, err = tx.TakePending(store.ChatKey(&job.Message), a.contextLimit); err != nil {
		return err
	}
	a.queued = true
	return tx.Enqueue(&job)
}

func (a *arrival) runCommand(tx *store.Tx, session *store.Session) error {
	job := a.job
	job.Unaddressed = false
	call := command.Call{Config: a.cfg, Agent: a.Agent, Job: &job, Session: session, Argument: a.Command.Argument}
	switch a.Command.Name {
	case command.Stop:
		if err := a.stop(tx, session); err != nil || a.stopped != nil {
			return err
		}
		return a.say(tx, "⚙️ Nothing is running.")
	case command.New, command.Reset, command.Compact:
		return a.enqueueCommand(tx, job)
	}
	if override, question, ok := a.Command.Override(call); ok {
		job.Override, job.Message.Text = override, question
		return a.enqueueTurn(tx, job)
	}
	before := session.Settings
	reply := a.Command.Run(&call)
	if session.Settings != before {
		if err := record(tx, session, job); err != nil {
			return err
		}
	}
	return a.say(tx, reply)
}

// enqueueCommand queues a command that changes the transcript, and so must
// wait for the turns before it. Text after a reset opens the new session.
func (a *arrival) enqueueCommand(tx *store.Tx, job store.Job) error {
	question := job
	job.Command, job.Message.Text, question.Message.Text = a.Command.Name, a.Command.Argument, ""
	if job.Command != command.Compact {
		first, rest := command.CutWord(a.Command.Argument)
		if ref, ok := command.UsableModel(a.cfg, a.Agent, job.Owner, first); ok {
			job.Override.Model, job.Message.Text = ref, rest
		}
		question.Message.Text = job.Message.Text
	}
	a.queued = true
	if err := tx.Enqueue(&job); err != nil || question.Message.Text == "" {
		return err
	}
	return a.enqueueTurn(tx, question)
}

// stop takes this chat's turns out of the queue. Their messages go into the transcript unanswered.
func (a *arrival) stop(tx *store.Tx, session *store.Session) error {
	jobs, err := tx.Jobs(a.SessionKey, -1)
	jobs = slices.DeleteFunc(jobs, func(job store.Job) bool {
		sameChat := job.Message.Origin == a.job.Message.Origin || job.Local && a.job.Local && !job.Scheduled
		return !sameChat || job.Command == command.New || job.Command == command.Reset
	})
	if err != nil || len(jobs) == 0 {
		return err
	}
	if err := abandon(tx, a.cfg, a.Agent, session, jobs); err != nil {
		return err
	}
	a.stopped = jobs
	return a.say(tx, "⚙️ Agent was aborted.")
}

func (a *arrival) say(tx *store.Tx, text string) error {
	a.outcome = notice(a.cfg, &a.job, text)
	return a.outcome.store(tx)
}
