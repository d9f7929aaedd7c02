package agent

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pincer/internal/agent/tool"
	"pincer/internal/chat"
	"pincer/internal/deliver"
	"pincer/internal/model"
	"pincer/internal/store"
)

const (
	askedNote = "Not done yet: this needs the owner's approval, and waits for it, in their chat or under `pincer approvals`. If they allow it, it is done then and you are told. " +
		"Do not try again, or another way. Say that you are waiting for their approval."
	allowedNote = "[The owner has allowed the call that was waiting for approval, so it is made now. Carry on from there.]"
	deniedNote  = "[The owner has denied your request to %s It was not done. Do not try another way. Say so briefly, and carry on without it if you can.]"
	expiredNote = "[Nobody answered your request to %s It has expired, and was not done.]"
)

// A consent is what a turn knows about the owner's say in the tool call that is running.
type consent struct {
	call model.ToolCall
	// allowed is what an owner has allowed this very call, which may have asked several times.
	allowed []store.Action
	// announced is set while the call does just what they have been shown.
	announced bool
	// requests are the words of those that the turn has made.
	requests []string
}

var errDenied = errors.New("the owner has denied this, so they are not asked again; do without it")

// Consent implements tool.Turn.
func (t *Turn) Consent(ctx context.Context, action store.Action) error {
	if slices.ContainsFunc(t.consent.allowed, t.masked(action).Same) {
		return nil
	}
	t.consent.announced = false // what it would do has changed since
	granted, err := t.granted(action)
	if granted || err != nil {
		return err
	}
	return t.Ask(ctx, t.consent.call, action)
}

// granted reports whether standing grants cover an action.
func (t *Turn) granted(action store.Action) (bool, error) {
	return store.Get(t.DB, func(tx *store.Tx) (bool, error) { return tx.Granted(action.Scopes...) })
}

func (t *Turn) masked(action store.Action) store.Action {
	action.Summary, action.Content = t.rt.Redactor.RedactProse(action.Summary), t.rt.Redactor.RedactProse(action.Content)
	return action
}

// Permits implements tool.Turn.
func (t *Turn) Permits() func(scope string) bool {
	db, once := t.DB, t.consent.allowed
	return func(scope string) bool {
		if slices.ContainsFunc(once, func(a store.Action) bool { return slices.Contains(a.Scopes, scope) }) {
			return true
		}
		granted, _ := store.Get(db, func(tx *store.Tx) (bool, error) { return tx.Granted(scope) }) // then asking fails too, and says why
		return granted
	}
}

func (t *Turn) earlierRequests() ([]store.Approval, error) {
	return store.Get(t.DB, func(tx *store.Tx) ([]store.Approval, error) { return tx.ApprovalsOf(t.Last()) })
}

// Ask implements tool.Turn.
func (t *Turn) Ask(ctx context.Context, call model.ToolCall, action store.Action) error {
	action = t.masked(action)
	earlier, err := t.earlierRequests()
	if err != nil {
		return err
	}
	for _, a := range earlier {
		if a.Decision == store.Deny && (a.Same(action) || len(a.Scopes) > 0 && slices.Equal(a.Scopes, action.Scopes)) {
			return errDenied
		}
	}
	request, err := t.rt.Approvals.Request(ctx, &t.Work, call, action)
	if request != "" {
		t.consent.requests = append(t.consent.requests, request)
	}
	return cmp.Or(err, tool.ErrAsked)
}

// TellOwner implements tool.Turn.
func (t *Turn) TellOwner(ctx context.Context, about chat.Address, text string) error {
	owner, err := t.rt.Approvals.OwnerOf(&t.Work)
	if err != nil || t.consent.announced || !owner.InChat() || owner.To == about {
		return err
	}
	_, err = t.rt.Outbox.Send(ctx, t.DB, deliver.Message{Audience: owner, From: t.Last().Ref(), Text: text, Literal: true, NoPreview: true, Silent: true})
	if _, muted := errors.AsType[*deliver.MutedError](err); muted {
		return nil // the log and the trail still have it
	}
	return err
}

// approval returns the approval whose work the turn is. Its ID is empty in any other turn.
func (t *Turn) approval() (store.Approval, error) {
	id := t.Last().Approval
	if id == "" {
		return store.Approval{}, nil
	}
	a, err := store.Get(t.DB, func(tx *store.Tx) (store.Approval, error) { return tx.Approval(id) })
	if a.ID == "" && err == nil {
		err = fmt.Errorf("the approval %s is missing", id)
	}
	return a, err
}

// noteDecision words the job's message, and reports whether a model is to be asked.
func (t *Turn) noteDecision(a *store.Approval) bool {
	job, summary := t.Last(), strings.TrimSuffix(a.Summary, ":")+"."
	job.Message.Time = time.Now()
	switch {
	case a.Decision.Allows():
		job.Message.Text = allowedNote
	case a.Decision == store.Deny:
		job.Message.Text = fmt.Sprintf(deniedNote, summary)
	default:
		job.Message.Text = fmt.Sprintf(expiredNote, summary)
		return false
	}
	return true
}

// expire ends the work of a request that nobody answered. Its owner is told, and the model reads it in its history.
func (t *Turn) expire(a *store.Approval) {
	owner, err := t.rt.Approvals.OwnerOf(&t.Work)
	text := fmt.Sprintf("⚙️ Request %s has expired, so nothing was done.", a.ID)
	t.finish(Outcome{Text: text, Err: err}, deliver.Message{Audience: owner, From: t.Last().Ref(), Text: text, Literal: true, Silent: true}, "",
		func(tx *store.Tx, session *store.Session) error {
			return RecordUnanswered(tx, t.Config.Config, t.Agent, session, t.Jobs)
		})
}

// makeStoredCall makes the job's own call, or the one that an owner has allowed. Like any other it is committed first, so it is never made twice.
func (t *Turn) makeStoredCall(ctx context.Context, allowed *store.Approval) (err error) {
	// No model has been asked yet, and the call must still be judged by what the session has read.
	if t.past, err = t.history(); err != nil {
		return err
	}
	t.setApart()
	call := *cmp.Or(t.Last().Call, &allowed.Call)
	if allowed.ID != "" {
		earlier, err := t.earlierRequests()
		if err != nil {
			return err
		}
		action := allowed.Action
		if allowed.Decision != store.AllowOnce {
			action.Scopes = nil // they are grants now, so revoking them also reaches what the call leaves running
		}
		t.consent.allowed = []store.Action{action}
		for _, a := range earlier {
			if a.Decision == store.AllowOnce && a.Call.Name == call.Name && a.Call.Arguments == call.Arguments {
				t.consent.allowed = append(t.consent.allowed, a.Action)
			}
		}
		call.ID, t.consent.announced = "approved"+allowed.ID, true
		defer func() { t.consent.allowed, t.consent.announced = nil, false }()
	}
	return t.callTools(ctx, Answer{Response: model.Response{Calls: []model.ToolCall{call}}, Model: t.model()})
}
