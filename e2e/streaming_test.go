package e2e

import (
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

// A dictation is an answer that the model writes piece by piece, and ends once it is closed.
type dictation chan string

// dictate replaces the model by one that gives each cue its dictation.
func (h *home) dictate(answers map[string]dictation) {
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		body, _ := io.ReadAll(r.Body)
		var pieces dictation
		latest := -1
		for cue, answer := range answers {
			if at := strings.LastIndex(string(body), cue); at > latest {
				latest, pieces = at, answer
			}
		}
		w.Header().Set("Content-Type", "text/event-stream")
		write := func(choice object) {
			event, _ := json.Marshal(object{"choices": list{choice}})
			_, _ = fmt.Fprintf(w, "data: %s\n\n", event)
			_ = http.NewResponseController(w).Flush()
		}
		for {
			select {
			case <-r.Context().Done():
				return
			case piece, more := <-pieces:
				if !more {
					write(object{"delta": object{}, "finish_reason": "stop"})
					_, _ = io.WriteString(w, "data: [DONE]\n\n")
					return
				}
				write(object{"delta": object{"content": piece}})
			}
		}
	}))
	h.t.Cleanup(server.Close)
	h.set(object{"models.providers.test.baseUrl": server.URL})
}

func TestStreamedDraftBecomesTheReplyAndSilenceShowsNothing(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	slow, silent := make(dictation), make(dictation)
	h.dictate(map[string]dictation{"apples?": slow, "pears?": silent})
	h.set(object{"channels.telegram.streaming.mode": "partial", "channels.telegram.groups": object{"*": object{"requireMention": false}}})
	h.start()

	// The group's turn is the older, so a draft for it would be due before Ada's.
	bot.Say(club, bob, "pears?")
	silent <- "NO_REPLY\n"
	bot.DM(ada, "apples?")
	slow <- "Apples are "
	draft := bot.wantSent(ada.DM(), "Apples are")
	close(silent)
	slow <- "**red**."
	close(slow)
	bot.WaitEdited(draft, "Apples are red.")

	// These queue behind each turn and whatever it sent.
	bot.DM(ada, "/reset")
	bot.wantSent(ada.DM(), "reset")
	bot.Say(club, ada, "/reset")
	bot.wantSent(club, "reset")
	wantEqual(t, "reply", bot.AllSent()[0].HTML, "Apples are <b>red</b>.")
}
