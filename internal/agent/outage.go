package agent

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"time"

	"pincer/internal/chat"
	"pincer/internal/deliver"
	"pincer/internal/model"
	"pincer/internal/store"
)

const (
	// maxOutage is how long a job waits for a model.
	maxOutage = 6 * time.Hour
	// quietOutage is how long an outage lasts before it is worth a word, if it may pass by itself.
	quietOutage = 90 * time.Second
	// The pause between tries is a quarter of the time waited so far, within these bounds.
	shortestPause, longestPause = 5 * time.Second, 2 * time.Minute

	resumeNote    = "[Your work on this earlier message was interrupted. Do not repeat what you have done for it above; finish it, and answer it alone now:]"
	apartNote     = "[What is unanswered above belongs to another chat. Do not answer it or go on with it here, unless you are asked to.]"
	waitingNotice = "⏳ I cannot reach my model just now. I have kept your message, and will answer as soon as I can."
)

// An outageError says that no model answers, through no fault of the request.
type outageError struct {
	error
	// model is the first choice, and notBefore when one of them may be called again.
	model     string
	notBefore time.Time
}

func (e *outageError) Unwrap() error { return e.error }

// worthWaiting reports whether a summary that failed with err may yet be had. After a while
// the turn does without, since it may be only that request which the provider cannot take.
func (t *Turn) worthWaiting(err error) bool {
	outage := t.Jobs[0].Outage
	return faultOf(err) != "" && outage.Tried.Sub(outage.Since) < quietOutage
}

// postpone puts the turn's jobs back to wait, if err is an outage that they can wait out.
func (t *Turn) postpone(err error) bool {
	outage, ok := errors.AsType[*outageError](err)
	head, now := &t.Jobs[0], time.Now()
	// The operator would rather see the error, and a heartbeat comes round again.
	if !ok || head.Source == store.FromOperator || head.Source == store.FromHeartbeat || t.Queue.Awaited(head.Ref()) {
		return false
	}
	since := cmp.Or(head.Outage.Since, now)
	waited := now.Sub(since)
	limit := maxOutage
	if head.IfFailed != "" { // a reminder is better on time in its own words than late in the model's
		limit = quietOutage
	}
	if waited >= limit {
		return false
	}
	pause := max(min(max(waited/4, shortestPause), longestPause), outage.notBefore.Sub(now))
	pause = min(pause, limit-waited)
	fault := faultOf(err)
	passing := fault == model.Down || fault == model.Throttled

	var notices []*deliver.Delivery
	head.Outage.Since, head.Outage.Tried, head.Wait.Until = since, now, now.Add(pause)
	for i := range t.Jobs {
		t.Jobs[i].Restarts = 0
	}
	if !head.Outage.Told && head.IfFailed == "" && (!passing || waited+pause >= quietOutage) {
		notices = t.outageNotices(outage)
	}
	t.dropDraft()
	head.Draft = ""
	err = t.commit((*store.Tx).UpdateWait, func(tx *store.Tx, _ *store.Session) (err error) {
		for _, notice := range notices {
			err = cmp.Or(err, notice.Add(tx))
		}
		return cmp.Or(err, tx.NoteDraft(head, ""))
	})
	if err == nil && waited == 0 {
		t.rt.Log.Warn("a turn waits for its model", "session", t.Session.Key, "error", outage)
		t.rt.Trail.Step(head.Event, "model", "waits for a model: "+t.rt.describe(outage.Error()), t.settingBehind(nil))
	}
	return true
}

// overtaken reports whether the history may end with the work of another chat's turn, which came while this one waited.
func (t *Turn) overtaken() bool {
	if len(t.past) == 0 || len(t.unsaved) > 0 {
		return false
	}
	if last := t.past[len(t.past)-1]; last.Role == store.Assistant && len(last.Calls) == 0 || last.Ending != nil {
		return true
	}
	if !t.resuming {
		return false
	}
	// That turn may have been left midway too. In doubt, asking again does no harm.
	own := t.Last()
	midway, err := store.Get(t.DB, func(tx *store.Tx) ([]store.Job, error) { return tx.RecordedJobs(own.SessionKey) })
	return err != nil || slices.ContainsFunc(midway, func(job store.Job) bool { return job.Message.Origin != own.Message.Origin })
}

// setApart opens the turn with a note if the history ends with another chat's unanswered question, which a model would take for a part of this one's.
func (t *Turn) setApart() {
	if !t.Jobs[0].Recorded && endsUnanswered(t.past) && t.followsAnotherChat() {
		// It is read by whoever reads the question after it.
		note := store.Message{Role: store.User, Text: apartNote}
		stamp(&note, t.Last())
		note.Role = store.Briefing
		t.unsaved, t.added = slices.Insert(t.unsaved, 0, note), slices.Insert(t.added, 0, note)
	}
}

func endsUnanswered(history []store.Message) bool {
	if len(history) == 0 {
		return false
	}
	last := &history[len(history)-1]
	return last.Role == store.User && !last.ByOwner || last.Role == store.ToolResult || len(last.Calls) > 0
}

// followsAnotherChat reports whether another chat was the last to write in the session, or has a job that was left midway.
func (t *Turn) followsAnotherChat() bool {
	own := t.Last()
	if own.Source == store.FromPause { // what it is to answer is in the history
		return false
	} else if last := t.Session.LastRoute; own.Source == store.FromChat && !own.KeepsRoute && last != nil && *last != own.Message.Origin {
		return true
	}
	midway, _ := store.Get(t.DB, func(tx *store.Tx) ([]store.Job, error) { return tx.RecordedJobs(own.SessionKey) }) // the commit meets the same fault
	return slices.ContainsFunc(midway, func(job store.Job) bool {
		return job.WorkPartition() == own.WorkPartition() && job.Audience.To != own.Audience.To
	})
}

// outageNotices returns a word for the chat that waits, and the cause for an owner who has not had it.
func (t *Turn) outageNotices(outage *outageError) (notices []*deliver.Delivery) {
	job, wait := t.Last(), &t.Jobs[0].Outage
	trouble, fresh := t.rt.runner.healthOf(outage.model).news(t.Agent.ID)
	fresh = fresh && !wait.Reported // the model's health forgets that at a restart
	wait.Told, wait.Reported = t.someoneWaits(), true
	cause := fmt.Sprintf("%s is failing: %.400s\nRemedy: %s.", outage.model, t.rt.describe(trouble.Cause), trouble.Remedy)

	var messages []deliver.Message
	switch {
	case wait.Told && job.Audience.Trust >= chat.Owner:
		messages, fresh = append(messages, Notice(job, waitingNotice+"\n\n"+cause)), false
	case wait.Told:
		messages = append(messages, Notice(job, waitingNotice))
	}
	if fresh {
		if owner, err := t.rt.Approvals.OwnerOf(&t.Work); err == nil {
			messages = append(messages, deliver.Message{Audience: owner, Literal: true, Text: "⚠️ Agent " + t.Agent.ID + " cannot answer, and its messages wait. " + cause})
		}
	}
	for _, m := range messages {
		m.NoPreview = true
		if notice, err := t.rt.Outbox.Prepare(m); err == nil {
			notices = append(notices, notice)
		}
	}
	return notices
}

// someoneWaits reports whether a person expects an answer in the turn's chat, if only to a question that is queued behind the turn.
func (t *Turn) someoneWaits() bool {
	last := t.Last()
	if last.Source != store.FromChat {
		return last.Source.IsSequel()
	} else if !t.unaddressed() {
		return true
	}
	queued, _ := store.Get(t.DB, func(tx *store.Tx) ([]store.Job, error) { return tx.Jobs(last.SessionKey, -1) }) // the next try looks again
	return slices.ContainsFunc(queued, func(job store.Job) bool { return job.Message.Origin == last.Message.Origin && !job.Unaddressed })
}
