package takeover

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"pincer/internal/agent"
	"pincer/internal/agent/prompt"
	"pincer/internal/chat"
	"pincer/internal/deliver"
	"pincer/internal/queue/approval"
	"pincer/internal/store"
	"pincer/internal/support/clip"
)

const (
	// maxRelayed is how often an owner who does not answer is shown a paused chat's messages, and maxRelayedChars how much of them.
	maxRelayed, maxRelayedChars = 10, 2000
	// lookAgain is how soon a job notices that a pause of another agent's has ended. One of its own agent's wakes it.
	lookAgain = time.Minute
)

// Holds deals with a turn whose chat is paused, and reports whether it is one. A chat's messages are recorded, and other work waits.
func (d *Desk) Holds(ctx context.Context, t *agent.Turn) bool {
	job := t.Last()
	pause, paused, err := d.pauseOf(t)
	switch {
	case err != nil:
		t.Fail(err)
	case !paused || slices.ContainsFunc(t.Jobs, func(job store.Job) bool { return job.Event == pause.Spares }):
		if job.Source == store.FromPause {
			catchUp(job, t.Session)
		}
		return false
	case job.Source == store.FromChat:
		d.overhear(ctx, t, pause)
	default:
		_ = t.Revise(d.waitOut) // it fails only if the job has been stopped, or at a shutdown
	}
	return true
}

func (d *Desk) pauseOf(t *agent.Turn) (_ store.Pause, paused bool, err error) {
	job, pauses := t.Last(), t.Session.Pauses
	if !job.Audience.InChat() || job.Source == store.FromOperator { // the operator waits, and hears from the outbox
		return store.Pause{}, false, nil
	} else if key := job.Audience.Session; key != job.SessionKey {
		pauses, err = d.pausesOf(key)
	}
	pause, paused := pauses.At(job.Audience.To)
	return pause, paused, err
}

// waitOut makes a job wait for its chat's pause, as that is now.
func (d *Desk) waitOut(tx *store.Tx, job *store.Job) error {
	job.Pause(time.Now().Add(lookAgain))
	if job.Audience.Session.Agent() != job.SessionKey.Agent() {
		return nil
	}
	_, pauses, err := tx.Restraints(job.Audience.Session)
	if pause, paused := pauses.At(job.Audience.To); paused {
		job.Wait.Until = cmp.Or(pause.Until, time.Now().Add(24*time.Hour))
	} else {
		job.Wait = store.Wait{}
	}
	return err
}

// overhear records a chat's messages, and shows them to the owner who answers from their own chat.
func (d *Desk) overhear(ctx context.Context, t *agent.Turn, pause store.Pause) {
	job := t.Last()
	relay, err := d.prepareRelay(t, pause)
	if err != nil {
		d.Log.Warn("the owner is not shown a paused chat's message", "session", job.SessionKey, "error", err)
	}
	for i := range t.Jobs {
		d.Trail.Step(t.Jobs[i].Event, "session", "recorded; an owner has taken the chat over", "pincer sessions resume")
	}
	t.Overhear(ctx, func(tx *store.Tx, session *store.Session) error {
		if now, paused := session.Pauses.At(job.Audience.To); paused && relay != nil {
			now.Relayed++
			session.Pauses = session.Pauses.With(now)
		}
		return cmp.Or(relay.Add(tx), d.leaveOpen(tx, session, t.Jobs))
	})
}

func (d *Desk) prepareRelay(t *agent.Turn, pause store.Pause) (*deliver.Delivery, error) {
	job := t.Last()
	if pause.Relay == (chat.Address{}) || pause.Relayed >= maxRelayed || job.Audience.Trust > chat.Guest {
		return nil, nil
	}
	owner, err := d.Outbox.Locate(pause.Relay)
	if err != nil || owner.Trust < chat.Owner {
		return nil, err
	}
	var texts []string
	for i := range t.Jobs {
		msg := &t.Jobs[i].Message
		text := prompt.WithMedia(msg.Text, msg.Attachments)
		if msg.InGroup() {
			text = prompt.Label(msg.Sender) + ": " + text
		}
		texts = append(texts, text)
	}
	text := "💬 " + Label(&job.Message) + " wrote:\n" + approval.Quote(clip.Ellipsis(strings.Join(texts, "\n"), maxRelayedChars))
	if pause.Relayed == maxRelayed-1 {
		text += "\nNo more is shown until you answer. To read on: pincer sessions show " + string(job.SessionKey)
	}
	return d.Outbox.Prepare(quoting(owner, job, text))
}

// quoting returns a message to an owner that holds a guest's words. Their agent reads it as outside content.
func quoting(owner chat.Audience, job *store.Job, text string) deliver.Message {
	from := store.JobRef{Session: job.SessionKey} // with the event, "pincer why" would say that the guest had been answered
	return deliver.Message{Audience: owner, From: from, Text: text, Literal: true, NoPreview: true, Context: &chat.Sent{Outside: true, Quotes: true}}
}
