package e2e

import (
	"net/http"
	"testing"

	"pincer/internal/channel/line/linetest"
	"pincer/internal/channel/wire/wiretest"
)

// addLINE sets up an account that only Ada may write to, directly or in groups.
func (h *home) addLINE() *linetest.Server {
	line := linetest.NewServer(h.t, h.portURL()+"/line/webhook")
	h.set(object{"channels.line": object{
		"channelAccessToken": linetest.Token, "channelSecret": linetest.Secret, "apiRoot": line.URL,
		"dmPolicy": "allowlist", "allowFrom": list{linetest.Ada}, "groupAllowFrom": list{linetest.Ada},
	}})
	return line
}

func TestLINEAnswersOnceByReplyOrPush(t *testing.T) {
	h := newHome(t)
	line := h.addLINE()
	gw := h.start()
	gw.waitLog("account connected")
	want := func(to, text string, pushed bool) string {
		t.Helper()
		sent := line.NextSent()
		wantEqual(t, "message", sent, linetest.Sent{ID: sent.ID, To: to, Text: text, Pushed: pushed})
		return sent.ID
	}

	// The first answer arrives unconfirmed, its repeat is refused, and the second answer's token has expired.
	invalid := wiretest.Fault{Status: http.StatusBadRequest, Message: "Invalid reply token"}
	for _, fault := range []wiretest.Fault{{Late: true}, invalid, invalid} {
		line.FailNextSend(fault)
	}
	line.Post(linetest.Message{From: linetest.Bob, Text: "secrets?"})
	line.Post(linetest.Message{From: linetest.Ada, Text: "apples?"})
	want(linetest.Ada, "about apples", false)
	line.Post(linetest.Message{From: linetest.Ada, Text: "pears?"})
	want(linetest.Ada, "about pears", true)

	line.Post(linetest.Message{From: linetest.Ada, In: linetest.Club, Text: "plums?", Mention: true})
	answer := want(linetest.Club, "about plums", false)
	// The server shows an answer before the gateway has learnt its id, which it has by the next one.
	line.Post(linetest.Message{From: linetest.Ada, In: linetest.Club, Text: "dates?", Mention: true})
	want(linetest.Club, "about dates", false)
	line.Post(linetest.Message{From: linetest.Ada, In: linetest.Club, Text: "figs?", Quotes: answer})
	want(linetest.Club, "about figs", false)
	wantLacks(t, gw.log(), linetest.Token, linetest.Secret)
}
