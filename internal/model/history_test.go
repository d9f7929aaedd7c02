package model_test

import (
	"encoding/json"
	"fmt"
	"reflect"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pincer/internal/config"
	"pincer/internal/model"
	"pincer/internal/support/property"
)

func TestAnyHistoryIsMadeValidAndKeepsItsPrefix(t *testing.T) {
	text := rapid.SampledFrom([]string{"", " \n", "a", "call:0", "{}", `{"a"`, "null"})
	property.Check(t, func(t *rapid.T) {
		req := model.Request{Model: config.Model{Provider: &config.Provider{}}, Messages: []model.Message{{Role: model.User}}}
		for range rapid.IntRange(0, 5).Draw(t, "steps") {
			calls := make([]model.ToolCall, rapid.IntRange(1, 3).Draw(t, "calls"))
			req.Messages = append(req.Messages, model.Message{Role: model.Assistant, Text: text.Draw(t, "text"), Calls: calls})
			for i := range calls {
				calls[i] = model.ToolCall{ID: text.Draw(t, "id"), Name: text.Draw(t, "name"), Arguments: text.Draw(t, "arguments")}
				req.Messages = append(req.Messages, model.Message{Role: model.ToolResult, Text: text.Draw(t, "result"), Answers: &calls[i]})
			}
		}
		before := fmt.Sprint(req.Messages)
		history, seen := req.History(model.PlainName), map[string]bool{}
		for i, m := range history {
			if m.Calls == nil && strings.TrimSpace(m.Text) == "" {
				t.Fatalf("message %d is blank", i)
			}
			for j, call := range m.Calls {
				var object map[string]any
				if seen[call.ID] || !model.PlainName(call.ID) || !model.PlainName(call.Name) || *history[i+1+j].Answers != call ||
					json.Unmarshal([]byte(call.Arguments), &object) != nil || object == nil {
					t.Fatalf("message %d has %+v", i, call)
				}
				seen[call.ID] = true
			}
		}
		if fmt.Sprint(req.Messages) != before {
			t.Fatal("the request was changed")
		}
		req.Messages = req.Messages[:rapid.IntRange(1, len(history)).Draw(t, "prefix")]
		if prefix := req.History(model.PlainName); !reflect.DeepEqual(prefix, history[:len(prefix)]) {
			t.Fatal("a shorter history starts differently")
		}
	})
}
