package gateway

import (
	"pincer/internal/chat"
	"pincer/internal/intake/admit"
	"pincer/internal/store"
)

// dropRevoked takes out of the queue the first of the turn's jobs whose sender
// has lost their rights while it waited, and reports whether there was one.
func (t *turn) dropRevoked() bool {
	for i := range t.jobs {
		job := &t.jobs[i]
		msg := &job.Message
		door := admit.Door{Account: t.snap.Account(msg.Origin.Channel, msg.Origin.Account)}
		if job.Local || door.Account == nil {
			continue // without its account the answer waits, unseen, in the outbox
		}
		if job.FromSelf {
			door.Self.Person = msg.Sender
		}
		verdict := check(t.snap.router, door, msg, t.g.pairing.Approval(msg))
		var o outcome
		switch {
		case verdict.Outcome == admit.Refused || verdict.Outcome == admit.Stranger:
		case verdict.Outcome == admit.Admitted && job.Trust > chat.Guest && !verdict.Owner:
			verdict.Reason = "the sender is no longer an owner"
			o = notice(t.snap.Config, job, "⚠️ Your access changed while that message waited. Please send it again.")
		default:
			continue
		}
		t.g.refusals.add(msg, verdict.Reason, verdict.Key)
		t.g.trail.Step(job.Event, "admission", "refused while it waited: "+verdict.Reason, verdict.Key)
		t.jobs = t.jobs[i : i+1]
		t.finish(o, "", func(*store.Tx, *store.Session) error { return nil })
		return true
	}
	return false
}
