package message

import (
	"context"
	"crypto/sha256"
	"errors"
	"fmt"
	"strings"

	"pincer/internal/agent/tool"
	"pincer/internal/chat"
	"pincer/internal/deliver"
	"pincer/internal/store"
	"pincer/internal/support/clip"
)

// maxShown is how many characters of a message that went elsewhere an owner is shown.
const maxShown = 500

// checkElsewhere returns the audience of a message to another chat, once it may
// go there. The owner hears of it first, so that not even a crash can hide it from them.
func (s sender) checkElsewhere(ctx context.Context, caller *tool.Caller, to chat.Address, m deliver.Message) (chat.Audience, error) {
	audience, err := s.Locate(to)
	if err != nil {
		return audience, err
	}
	m.Audience = audience
	if _, err := s.DryRun(m); errors.Is(err, deliver.ErrEmpty) {
		return audience, nil // sending it says so
	} else if err != nil {
		return audience, err
	}
	admitted, err := s.admitted(to)
	if err != nil {
		return audience, err
	}
	action, own := describe(to, m), caller.Job.Audience.To
	switch other := audience.Session.Agent(); {
	case other != caller.Agent.ID && other != "" && (to.Channel != own.Channel || to.Account != own.Account):
		action.Reason = "on that account, the chat belongs to agent " + other
	case !admitted:
		action.Reason = "that chat has never been let in"
	}
	if action.Reason != "" {
		if err := caller.Turn.Consent(ctx, action); err != nil {
			return audience, err
		}
	}
	s.Log.Info("an agent writes to another chat", "session", caller.SessionKey, "channel", to.Channel, "account", to.Account, "chat", to.Chat, "file", m.File != nil)
	s.Trail.Step(caller.Job.Event, "tool", "message to "+place(to), "")
	notice := fmt.Sprintf("📤 Agent %s sends %s\n%s", caller.Agent.ID, strings.TrimPrefix(action.Summary, "send "), clip.Ellipsis(s.Redactor.RedactProse(m.Text), maxShown))
	return audience, caller.Turn.TellOwner(ctx, to, strings.TrimSpace(notice))
}

// describe words a send for the owner. A file's digest makes a changed file a different action.
func describe(to chat.Address, m deliver.Message) store.Action {
	action := store.Action{Summary: "send this to " + place(to) + ":", Content: m.Text, Scope: "send text to " + place(to)}
	if file := m.File; file != nil {
		action.Summary = fmt.Sprintf("send the file %q (%d bytes, SHA-256 %.12x) to %s", file.Name, len(file.Data), sha256.Sum256(file.Data), place(to))
		action.Scope = "send files to " + place(to)
		if m.Text != "" {
			action.Summary += ", with this text:"
		}
	}
	return action
}

func place(at chat.Address) string {
	text := at.Channel + "/" + at.Account + " " + at.Chat
	if at.Thread != "" {
		text += " thread " + at.Thread
	}
	return text
}
