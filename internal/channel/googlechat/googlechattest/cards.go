package googlechattest

import (
	"cmp"
	"time"
)

type card struct {
	CardID string
	Card   struct {
		Sections []struct {
			Widgets []struct{ ButtonList struct{ Buttons []button } }
		}
	}
}

type button struct {
	Text    string
	OnClick struct {
		Action struct {
			Function   string
			Parameters []struct{ Key, Value string }
		}
	}
}

func (s *Server) buttons(message string) map[string]button {
	s.Mu.Lock()
	defer s.Mu.Unlock()
	byLabel := map[string]button{}
	for _, c := range s.cards[message] {
		for _, section := range c.Card.Sections {
			for _, widget := range section.Widgets {
				for _, b := range widget.ButtonList.Buttons {
					byLabel[b.Text] = b
				}
			}
		}
	}
	return byLabel
}

// Press makes Ada click a button, and reports whether the click reaches the app.
// An add-on's goes to the URL that the button names as its function.
func (s *Server) Press(under Sent, label string) bool {
	action := s.buttons(under.Name)[label].OnClick.Action
	_, endpoint := s.Style.Audience()
	if action.Function == "" || s.Style == AddOn && action.Function != endpoint {
		return false
	}
	parameters := object{}
	for _, p := range action.Parameters {
		parameters[p.Key] = p.Value
	}
	common, space, now := object{"hostApp": "CHAT", "parameters": parameters}, describe(under.Space), time.Now().UTC()
	message := object{
		"name": under.Name, "sender": app, "text": under.Text,
		"thread": object{"name": cmp.Or(under.Thread, under.Space+"/threads/Own")}, "threadReply": under.Thread != "",
	}
	event := object{"type": "CARD_CLICKED", "eventTime": now, "user": ada, "space": space, "message": message, "common": common}
	if s.Style == AddOn {
		event = object{"commonEventObject": common, "chat": object{"user": ada, "eventTime": now, "buttonClickedPayload": object{"space": space, "message": message}}}
	}
	s.emit(event)
	return true
}
