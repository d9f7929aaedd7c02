package agent_test

import (
	"fmt"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pincer/internal/agent"
	"pincer/internal/model"
	"pincer/internal/store"
	"pincer/internal/support/property"
)

// anyTranscript draws messages in any order, as crashes, stops and imports may leave them.
func anyTranscript(t *rapid.T) []store.Message {
	id := rapid.SampledFrom([]string{"a", "b", "c"})
	roles := rapid.SliceOf(rapid.SampledFrom([]store.Role{store.User, store.Assistant, store.ToolResult, store.Briefing})).Draw(t, "roles")
	transcript := make([]store.Message, len(roles))
	for i, role := range roles {
		transcript[i] = store.Message{Role: role, Text: fmt.Sprintf("<%d>", i), Details: store.Details{CallID: id.Draw(t, "answers")}}
		if role == store.Assistant {
			for _, call := range rapid.SliceOfN(id, 0, 3).Draw(t, "calls") {
				transcript[i].Calls = append(transcript[i].Calls, model.ToolCall{ID: call})
			}
		}
	}
	return transcript
}

func TestAnyTranscriptGivesAValidConversationWithAllThatWasSaid(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		transcript := anyTranscript(t)
		var open []model.ToolCall
		var all strings.Builder
		previous := model.Assistant
		for _, m := range agent.Conversation(transcript, nil) {
			switch {
			case m.Role == model.ToolResult && len(open) > 0 && m.Answers.ID == open[0].ID:
				open = open[1:]
			case m.Role == model.ToolResult || len(open) > 0 || m.Role == previous:
				t.Fatalf("%+v is out of place", m)
			default:
				open = m.Calls
			}
			previous = m.Role
			all.WriteString(m.Text)
		}
		if len(open) > 0 {
			t.Fatalf("calls have no result: %v", open)
		}
		for _, m := range transcript {
			if count := strings.Count(all.String(), m.Text); count > 1 || count == 0 && m.Role != store.ToolResult {
				t.Fatalf("%s appears %d times", m.Text, count)
			}
		}
	})
}

func TestCompactionNeverKeepsAResultWithoutItsCall(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		transcript, keep := anyTranscript(t), rapid.IntRange(0, 400).Draw(t, "keep")
		kept := transcript[len(agent.Older(transcript, keep)):]
		if agent.Size(kept) > keep {
			t.Fatalf("%d bytes are kept", agent.Size(kept))
		}
		for _, m := range kept {
			if m.Role == store.Assistant {
				break
			} else if m.Role == store.ToolResult {
				t.Fatalf("%s is cut from its call", m.Text)
			}
		}
	})
}
