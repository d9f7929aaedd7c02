package importer

import (
	"cmp"
	"sort"
	"strconv"
	"strings"
	"time"

	"pincer/internal/agent/prompt"
	"pincer/internal/chat"
	"pincer/internal/model"
	"pincer/internal/store"
)

// A messageFormat holds what is needed to convert a session's messages.
type messageFormat struct {
	writer             prompt.Writer
	channel, partition string
	group, main        bool
	// updated stands in for a missing time.
	updated time.Time
}

// A sink takes a branch, which resets divide into parts.
type sink struct {
	// begin starts the part with an id. The last part has the transcript's own.
	begin func(id string) error
	// add takes a message. A summary's Covers counts the part's messages that it replaces.
	add func(store.Message) error
}

// replay turns a branch into pincer's messages.
func (s *messageFormat) replay(b *branch, to sink) error {
	starts, part := b.restarts(), 0
	var added []int // the event number of each message in the part
	var lastText string
	var hasPrivate bool
	begin := func() error {
		added, lastText, hasPrivate = added[:0], "", false
		part++
		if part <= len(starts) {
			return to.begin(b.id + "-" + strconv.Itoa(part))
		}
		return to.begin(b.id)
	}
	if err := begin(); err != nil {
		return err
	}
	closing := 0 // resets whose part has begun, but which are themselves still to come
	return b.walk(func(n int, e *event) error {
		for ; part <= len(starts) && n >= starts[part-1]; closing++ {
			if err := begin(); err != nil {
				return err
			}
		}
		if e.Type == "reset" {
			closing--
		}
		m := s.message(e)
		if m.Text == "" && len(m.Calls) == 0 && m.Role != store.ToolResult || m.Role == store.Summary && closing > 0 ||
			e.Message.Model == "delivery-mirror" && m.Text == lastText {
			return nil
		}
		if m.Role == store.Summary {
			m.Covers, m.Private = int64(sort.SearchInts(added, b.steps[n].kept)), s.main && hasPrivate
		}
		added, lastText, hasPrivate = append(added, n), m.Text, hasPrivate || m.Private
		return to.add(m)
	})
}

// message returns an empty message for an event that is no part of the conversation.
func (s *messageFormat) message(e *event) store.Message {
	m := store.Message{At: s.updated, Channel: s.channel, Partition: s.partition}
	if at, err := time.Parse(time.RFC3339, e.Timestamp); err == nil {
		m.At = at
	}
	switch role := e.Message.Role; {
	case e.Type == "compaction":
		m.Role, m.Text, m.Prompt = store.Summary, e.Summary, prompt.Summary(e.Summary)
	case e.Type == "branch_summary":
		m.Role, m.Text, m.Prompt, m.Private = store.Briefing, e.Summary, prompt.Summary(e.Summary), s.main
	case e.Type == "custom_message" && e.Display:
		m.Role, m.Text, m.Private = store.Briefing, textOf(e.Content), s.main
		m.Prompt = prompt.Writer{Zone: s.writer.Zone}.Message(&chat.Inbound{Time: m.At, Text: m.Text}, nil)
	case e.Type != "message" || e.Message.Excluded:
	case role == "user":
		m.Role, m.Text = store.User, textOf(e.Message.Content)
		m.Prompt = s.userPrompt(&m, chat.Person{ID: string(e.Message.Sender.ID), Name: e.Message.Sender.Name})
		if s.group {
			m.Speaker = cmp.Or(e.Message.Sender.Name, string(e.Message.Sender.ID))
		}
	case role == "assistant":
		m.Role, m.Text, m.Calls = store.Assistant, textOf(e.Message.Content), callsOf(e.Message.Content)
		m.Private = !s.group && len(m.Calls) > 0
	case role == "toolResult":
		m.Role, m.Text, m.CallID, m.Failed = store.ToolResult, textOf(e.Message.Content), e.Message.ToolCallID, e.Message.IsError
		m.Private = !s.group
	}
	return m
}

// userPrompt formats a user's message for the model, as a new message would be.
func (s *messageFormat) userPrompt(m *store.Message, sender chat.Person) string {
	writer, msg := s.writer, chat.Inbound{Time: m.At, Sender: sender, Text: m.Text}
	if s.group {
		msg.Peer.Kind, msg.Sender.ID = chat.Group, cmp.Or(sender.ID, "unknown")
	} else if sender.ID == "" {
		writer.Channel = ""
	}
	return writer.Message(&msg, nil)
}

// textOf joins the text of content. Reasoning is dropped, and a picture leaves a placeholder.
func textOf(content []block) string {
	var texts []string
	var pictures []chat.Attachment
	for _, b := range content {
		if b.Type == "text" && b.Text != "" {
			texts = append(texts, b.Text)
		} else if b.Type == "image" {
			pictures = append(pictures, chat.Attachment{Kind: chat.Image})
		}
	}
	return prompt.WithMedia(strings.Join(texts, "\n"), pictures)
}

func callsOf(content []block) (calls []model.ToolCall) {
	for _, b := range content {
		if b.Type == "toolCall" && b.ID != "" && b.Name != "" {
			calls = append(calls, model.ToolCall{ID: b.ID, Name: b.Name, Arguments: cmp.Or(string(b.Arguments), "{}")})
		}
	}
	return calls
}
