package discord

import (
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pincer/internal/channel/channeltest"
	"pincer/internal/channel/discord/discordtest"
	"pincer/internal/chat"
)

// ask sends more buttons than fit in a row, under a text of the greatest length.
func (f *fixture) ask(a *adapter, to chat.Address) discordtest.Sent {
	f.t.Helper()
	msg := chat.Outbound{To: to, Text: strings.Repeat("a", Descriptor.Format.Limit)}
	for i := range 6 {
		msg.Buttons = append(msg.Buttons, chat.Button{Label: fmt.Sprint(i), Reply: fmt.Sprint("/pick ", i)})
	}
	channeltest.Must(f.t, a.Send(f.t.Context(), msg))
	sent := f.NextSent()
	if diff := cmp.Diff([]any{msg.Text, msg.Buttons}, []any{sent.Text, sent.Buttons}); diff != "" {
		f.t.Fatal(diff)
	}
	return sent
}

func TestPressIsAMessageFromWhoeverPressed(t *testing.T) {
	f := newFixture(t)
	a, _ := f.connect()
	for _, in := range []*discordtest.Channel{f.DirectChat(ada), f.general, f.thread} {
		f.Say(in, ada, f.Mention())
		typed := f.host.Next()
		sent := f.ask(a, typed.Origin)
		seen := map[string]bool{"": true, typed.EventID: true}
		for range 2 {
			f.Press(sent, ada, "5")
			got, want := f.host.Next(), typed
			want.ID, want.EventID, want.Time, want.Text = "", got.EventID, got.Time, "/pick 5"
			if diff := cmp.Diff(want, got); diff != "" || seen[got.EventID] {
				t.Fatalf("event %q: %s", got.EventID, diff)
			}
			seen[got.EventID] = true
		}
	}
	f.WaitResponded()
}

func TestPressIsAcknowledgedOnlyOnceStored(t *testing.T) {
	f := newFixture(t)
	a, conn := f.connect()
	sent := f.ask(a, chat.Address{Chat: userChat + ada.ID})
	refused := f.host.RefuseNext()
	f.Press(sent, ada, "0")
	first := refused.Wait()
	if conn.Wait() == nil || len(f.Calls(discordtest.Respond)) > 0 {
		t.Fatal("a press that was not stored was acknowledged")
	}
	f.connect()
	if again := f.wantNext("/pick 0"); again.EventID != first[0].EventID {
		t.Errorf("%q came again as %q", first[0].EventID, again.EventID)
	}
	f.WaitResponded()
}

func TestOnlyOurOwnButtonsCount(t *testing.T) {
	f := newFixture(t)
	a, _ := f.connect()
	sent := f.ask(a, chat.Address{Chat: channelChat + f.general.ID})
	f.PressData(sent.Channel, sent.ID, ada, "/pick 9")
	f.PressData(sent.Channel, sent.ID, ada, "")
	f.Dispatch("INTERACTION_CREATE", object{
		"id": "5", "type": 3, "guild_id": guildID, "channel": object{"id": f.general.ID}, "member": object{"user": object{"id": ada.ID}},
		"data": object{"custom_id": "/pick 0"}, "message": object{"author": object{"id": "222"}, "components": rowsOf(sent.Buttons)},
	})
	f.DM(ada, "end")
	f.wantNext("end")
}
