package slacktest

import (
	"encoding/json"
	"maps"
	"slices"
	"unicode/utf8"

	"pincer/internal/chat"
)

// readButtons returns false for attachments that Slack refuses.
func readButtons(attachments string) (buttons []chat.Button, valid bool) {
	var cards []struct {
		Blocks []struct {
			Type     string
			Elements []struct {
				Type, Value string
				Text        struct{ Type, Text string }
			}
		}
	}
	if attachments != "" && json.Unmarshal([]byte(attachments), &cards) != nil {
		return nil, false
	}
	for _, card := range cards {
		for _, block := range card.Blocks {
			if block.Type != "actions" || len(block.Elements) == 0 || len(block.Elements) > 25 {
				return nil, false
			}
			for _, e := range block.Elements {
				label := utf8.RuneCountInString(e.Text.Text)
				if e.Type != "button" || e.Text.Type != "plain_text" || label == 0 || label > 75 || utf8.RuneCountInString(e.Value) > 2000 {
					return nil, false
				}
				buttons = append(buttons, chat.Button{Label: e.Text.Text, Reply: e.Value})
			}
		}
	}
	return buttons, true
}

// Press presses the button that has a label, on a message from the app, and returns the envelope's id.
func (s *Server) Press(on Sent, by User, label string) string {
	s.t.Helper()
	i := slices.IndexFunc(on.Buttons, func(button chat.Button) bool { return button.Label == label })
	if i < 0 {
		s.t.Fatalf("%q has no button %q", on.Text, label)
	}
	return s.Envelope("interactive", s.BlockActions(on, by, on.Buttons[i].Reply))
}

// BlockActions returns the payload of a press with any value.
func (s *Server) BlockActions(on Sent, by User, value string) (payload Object) {
	s.mu.Update(func() {
		s.users[by.ID] = by
		payload = Object{
			"type": "block_actions", "team": Object{"id": Team}, "user": Object{"id": by.ID, "team_id": Team}, "channel": Object{"id": on.Room},
			"container": Object{"type": "message_attachment", "message_ts": on.TS, "attachment_id": 1, "channel_id": on.Room},
			"message":   maps.Clone(s.findLocked(on.Room, on.TS)),
			"actions":   []Object{{"type": "button", "block_id": "b", "action_id": "a", "value": value, "action_ts": s.nextTSLocked()}},
		}
	})
	return payload
}
