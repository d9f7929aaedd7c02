package slack

import (
	"strings"
	"testing"

	"pincer/internal/channel/slack/slacktest"
	"pincer/internal/chat"
)

var choices = []chat.Button{{Label: "Allow once", Reply: "/approve 1 allow-once"}, {Label: "Deny", Reply: "/approve 1 deny"}}

// ask sends buttons under a text of the greatest length.
func (f *fixture) ask(to chat.Address) slacktest.Sent {
	f.t.Helper()
	text := strings.Repeat("a", Descriptor.Format.Limit)
	must(f.t, f.Send(f.t.Context(), chat.Outbound{To: to, Text: text, Buttons: choices}))
	sent := f.slack.NextSent()
	// With blocks of its own, a message would not show its text.
	want(f.t, []any{sent.Text, sent.Buttons, sent.Params.Has("blocks"), f.host.Next().Echo}, []any{text, choices, false, true})
	return sent
}

func TestPressIsAMessageFromWhoeverPressed(t *testing.T) {
	for _, f := range []*fixture{newFixture(t).start(), newFixture(t).overHTTP().start()} {
		root := f.unheard(general, "", "root")
		for _, m := range []slacktest.Message{{In: ada.DM()}, {In: general}, {In: general, Thread: root}, {In: slacktest.Room{ID: "C0FEW", Group: true}}} {
			m.From, m.Text = ada, slacktest.Mention
			message, _ := f.slack.Write(m)
			f.slack.Emit(message)
			typed := f.host.Next()
			sent := f.ask(typed.Origin)
			seen := map[string]bool{"": true, typed.EventID: true}
			for range 2 {
				f.slack.WaitAck(f.slack.Press(sent, ada, "Deny"))
				got, wanted := f.host.Next(), typed
				wanted.ID, wanted.EventID, wanted.Time, wanted.Text = "", got.EventID, got.Time, "/approve 1 deny"
				want(t, got, wanted)
				want(t, seen[got.EventID], false)
				seen[got.EventID] = true
			}
		}
	}
}

func TestPressIsAcknowledgedOnlyOnceStored(t *testing.T) {
	for _, f := range []*fixture{newFixture(t).start(), newFixture(t).overHTTP().start()} {
		sent := f.ask(chat.Address{Chat: ada.ID})
		refused := f.host.RefuseNext()
		f.slack.Press(sent, ada, "Deny")
		first := refused.Wait()
		if f.settings.Mode != httpMode {
			_ = f.conn.Wait()
			f.start()
		}
		want(t, f.host.Next(), first[0])
	}
}

func TestOnlyOurOwnButtonsCount(t *testing.T) {
	for _, f := range []*fixture{newFixture(t).start(), newFixture(t).overHTTP().start()} {
		sent := f.ask(chat.Address{Chat: ada.ID})
		for _, change := range []func(payload object){
			func(p object) { p["actions"] = []object{{"value": "/approve 2 allow-always"}} },
			func(p object) { p["actions"] = nil },
			func(p object) { p["message"].(object)["user"], p["message"].(object)["bot_id"] = "U0OTHER", "B0OTHER" },
			func(p object) { p["message"] = nil },
			func(p object) { p["user"] = 7 },
			func(p object) { p["channel"] = object{"id": "C0UNKNOWN"} },
			func(p object) { p["type"] = "view_submission" },
		} {
			payload := f.slack.BlockActions(sent, ada, choices[0].Reply)
			change(payload)
			f.slack.WaitAck(f.slack.Envelope("interactive", payload))
		}
		f.wantNothingMore()
	}
}
