package gateway

import (
	"strings"

	"pincer/internal/agent"
	"pincer/internal/config"
	"pincer/internal/store"
)

// startSignals starts whatever shows that the turn is under way, and returns
// the function that follows the model's progress.
func (t *turn) startSignals() func(agent.Stage, string) {
	job := t.last()
	mode := t.agent.Typing
	switch {
	case job.Local:
		mode = config.TypingNever
	case mode == "" && job.Unaddressed:
		mode = config.TypingMessage
	case mode == "" || mode == config.TypingInstant:
		t.stopTyping = t.g.courier.StartTyping(job.Message.Origin)
	}
	if account := t.snap.Account(job.Message.Origin.Channel, job.Message.Origin.Account); account != nil && account.Streams {
		t.startDraft(account)
	}
	return func(stage agent.Stage, text string) {
		if t.stopTyping == nil && (mode == config.TypingThinking || mode == config.TypingMessage && stage == agent.Writing) {
			t.stopTyping = t.g.courier.StartTyping(job.Message.Origin)
		}
		if stage == agent.Writing && t.draft != nil {
			t.draft.Update(func() string { return t.g.Showable(text) })
		}
		if stage == agent.Writing && !job.Heartbeat {
			t.tell(Writing, text, false)
		}
	}
}

// Showable returns as much of an unfinished answer as can be shown. Its last
// word is held back, since that may be the start of a control token or a credential.
func (g *Gateway) Showable(text string) string {
	text = strings.TrimRightFunc(text, func(r rune) bool { return r > ' ' && r < 0x7f })
	return g.credentials.Redact(agent.Shown(text))
}

func (t *turn) startDraft(account *config.Account) {
	head := t.jobs[0]
	t.draft = t.g.courier.StartDraft(head.Message.Origin, quoteFor(account, t.last(), agent.Speech{}), head.Draft, func(id string) {
		if err := t.db.Write(func(tx *store.Tx) error { return tx.NoteDraft(&head, id) }); err != nil {
			t.g.log.Warn("a draft could not be recorded", "session", head.SessionKey, "error", err)
		}
	})
}

// stopSignals ends what startSignals began.
func (t *turn) stopSignals() {
	if t.stopTyping != nil {
		t.stopTyping()
	}
	if t.draft != nil {
		t.jobs[0].Draft = t.draft.End()
	}
}

// dropDraft removes the turn's draft from its chat, if it has one.
func (t *turn) dropDraft() {
	if head := &t.jobs[0]; head.Draft != "" {
		t.g.courier.DropDraft(head.Message.Origin, head.Draft)
	}
}
