package model

import (
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"slices"
	"strconv"
	"strings"
)

const (
	// shortID is the length of a call id that every provider takes.
	shortID = 9
	// Blank stands in for a text that is empty, which some providers refuse.
	Blank = "(empty)"
)

// History returns the messages in a form that any provider accepts, whichever model wrote them.
// No message is blank and every Thought is the model's own. Each call has an
// object for arguments, a valid name, and a unique id that fits accepts. The
// request is not changed. Adding messages never alters earlier ones, so caches stay valid.
func (r Request) History(fits func(id string) bool) []Message {
	messages, shared := r.Messages, true
	if r.Model.NoTools {
		messages, shared = CallsAsText(messages), false
	}
	edit := func(i int) *Message {
		if shared {
			messages, shared = slices.Clone(messages), false
		}
		return &messages[i]
	}
	ref, seen := r.Model.Ref(), map[string]bool{}
	var unanswered []ToolCall
	for i := range messages {
		m := &messages[i]
		if blank := strings.TrimSpace(m.Text) == ""; blank && len(m.Calls)+len(m.Images) == 0 {
			edit(i).Text = Blank
		} else if blank {
			edit(i).Text = ""
		}
		if m.Thought != nil && m.Thought.Model != ref {
			edit(i).Thought = nil
		}
		if len(m.Calls) > 0 {
			unanswered = make([]ToolCall, len(m.Calls))
			for j, call := range m.Calls {
				unanswered[j] = call.repaired(fits, seen)
			}
			edit(i).Calls = unanswered
		} else if m.Role == ToolResult && len(unanswered) > 0 {
			edit(i).Answers, unanswered = &unanswered[0], unanswered[1:]
		}
	}
	return messages
}

// Offered returns the tools that the model can be given.
func (r Request) Offered() []Tool {
	if r.Model.NoTools {
		return nil
	}
	return r.Tools
}

// Recall decodes what a client kept with m's calls. What it cannot read counts as absent.
func Recall[T any](m *Message) (none T) {
	if m.Thought == nil {
		return none
	}
	var thought T
	if json.Unmarshal(m.Thought.Data, &thought) != nil {
		return none
	}
	return thought
}

// PlainName reports whether s matches ^[a-zA-Z0-9_-]{1,64}$.
func PlainName(s string) bool {
	return s != "" && len(s) <= 64 && !strings.ContainsFunc(s, func(r rune) bool {
		return (r < 'a' || r > 'z') && (r < 'A' || r > 'Z') && (r < '0' || r > '9') && r != '_' && r != '-'
	})
}

func (c ToolCall) repaired(fits func(id string) bool, seen map[string]bool) ToolCall {
	for !fits(c.ID) || seen[c.ID] {
		sum := sha256.Sum256([]byte(c.ID + strconv.Itoa(len(seen))))
		c.ID = hex.EncodeToString(sum[:])[:shortID]
	}
	seen[c.ID] = true
	if !PlainName(c.Name) {
		c.Name = "invalid_name"
	}
	if !strings.HasPrefix(strings.TrimSpace(c.Arguments), "{") || !json.Valid([]byte(c.Arguments)) {
		c.Arguments = "{}" // the call's result says what was wrong
	}
	return c
}

// CallsAsText rewrites calls and results as text in the assistant's and the user's messages.
func CallsAsText(messages []Message) []Message {
	var rewritten []Message
	var texts [][]string
	for _, m := range messages {
		if m.Role == ToolResult {
			m.Role, m.Text = User, "[Result of the tool "+m.Answers.Name+"]\n"+m.Text
		}
		if len(rewritten) == 0 || rewritten[len(rewritten)-1].Role != m.Role {
			rewritten, texts = append(rewritten, Message{Role: m.Role}), append(texts, nil)
		}
		last := len(rewritten) - 1
		rewritten[last].Images = append(rewritten[last].Images, m.Images...)
		if m.Text != "" {
			texts[last] = append(texts[last], m.Text)
		}
		for _, call := range m.Calls {
			texts[last] = append(texts[last], "[Called the tool "+call.Name+" with "+call.Arguments+"]")
		}
	}
	for i := range rewritten {
		rewritten[i].Text = strings.Join(texts[i], "\n\n")
	}
	return rewritten
}
