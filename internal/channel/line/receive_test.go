package line

import (
	"encoding/json"
	"io"
	"net/http"
	"strings"
	"testing"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/channeltest"
	"pincer/internal/channel/line/linetest"
	"pincer/internal/chat"
)

const hello = `{"type":"message","mode":"active","source":{"type":"user","userId":"U1"},"message":{"id":"1","type":"text","text":"hello"}}`

func (f *fixture) postEvents(events ...string) {
	f.Helper()
	body := []byte(`{"events":[` + strings.Join(events, ",") + `]}`)
	if status, _ := f.line.Try(linetest.Sign(linetest.Secret, body), body); status != http.StatusOK {
		f.Fatalf("status %d for %s", status, body)
	}
}

func TestBadSignatureReachesNoAgent(t *testing.T) {
	f := connect(t)
	body := []byte(`{"events":[` + hello + `]}`)
	for _, header := range []http.Header{{}, linetest.Sign("", body), linetest.Sign("other", body), linetest.Sign(linetest.Secret, body[1:])} {
		if status, _ := f.line.Try(header, body); status != http.StatusUnauthorized || len(f.host.Batches()) > 0 {
			t.Errorf("status %d with %v", status, header)
		}
	}
	huge := []byte(string(body) + strings.Repeat(" ", 1<<20))
	if status, _ := f.line.Try(linetest.Sign(linetest.Secret, huge), huge); status == http.StatusOK || len(f.host.Batches()) > 0 {
		t.Errorf("status %d for a huge body", status)
	}
}

func TestBlankSecretIsRefused(t *testing.T) {
	s := defaultSettings()
	s.Token, s.Secret = "token", " \n"
	if err := s.Validate(); err == nil || !strings.Contains(err.Error(), "channelSecret") {
		t.Errorf("Validate = %v", err)
	}
}

func TestOtherEventsAreAcknowledgedAndSkipped(t *testing.T) {
	f := connect(t)
	f.postEvents()
	f.postEvents(`{"type":"follow"}`, `{"type":"novel","message":7}`, strings.Replace(hello, "active", "standby", 1),
		strings.Replace(hello, `"user"`, `"square"`, 1), hello, hello)
	if got := f.host.Batches(); len(got) != 1 || len(got[0]) != 2 {
		t.Errorf("received %+v, want one batch of two", got)
	}
}

func TestEditNamesTheMessageThatItChanges(t *testing.T) {
	f := connect(t)
	f.postEvents(strings.Replace(hello, `"type":"message"`, `"type":"messageEdited","webhookEventId":"E2"`, 1))
	if msg := f.host.Next(); !msg.Edited || msg.ID != "1" || msg.EventID != "E2" || msg.Text != "hello" {
		t.Errorf("got %+v", msg)
	}
}

func TestEventTooOldToBeRecognisedReachesNoAgent(t *testing.T) {
	f := connect(t)
	f.line.Server.Post(linetest.Message{From: linetest.Ada, Text: "replayed", Age: 7 * 24 * time.Hour})
	if msg := f.hear(linetest.Message{From: linetest.Ada, Text: "late", Age: 24 * time.Hour}); msg.Text != "late" {
		t.Errorf("got %+v", msg)
	}
}

func TestSwitchedOffWebhookIsNotHealthy(t *testing.T) {
	f := connect(t)
	f.line.SwitchWebhookOff()
	f.start()
	if failure := channel.Classify(f.conn.Wait()); f.host.WasConnected() || failure.Kind != channel.Temporary || !strings.Contains(failure.Remedy, "Use webhook") {
		t.Errorf("Run = %+v", failure)
	}
}

func TestNamesAreLookedUpOnce(t *testing.T) {
	f := connect(t)
	for range 2 {
		if msg := f.hear(linetest.Message{From: linetest.Bob, In: linetest.Club, Text: "hi"}); msg.Sender.Name != "Bob" || msg.Subject != "Book club" {
			t.Errorf("got %+v", msg)
		}
	}
	if n := f.line.Calls("group/" + linetest.Club + "/member/" + linetest.Bob); n != 1 {
		t.Errorf("%d lookups", n)
	}
	if msg := f.hear(linetest.Message{From: linetest.Ada, In: linetest.Room, Text: "hi"}); msg.Sender.Name != "Ada" || msg.Peer != (chat.Peer{Kind: chat.Group, ID: linetest.Room}) {
		t.Errorf("got %+v", msg)
	}
}

func TestQuotedTextIsKnownOnlyInItsChatAndUntilUnsent(t *testing.T) {
	f := connect(t)
	id := f.hear(linetest.Message{From: linetest.Bob, In: linetest.Club, Text: "psst"}).ID
	quote := func(in string) *chat.Quote {
		return f.hear(linetest.Message{From: linetest.Ada, In: in, Text: "eh?", Quotes: id}).Quote
	}
	if q := quote(linetest.Club); q.Text != "psst" || q.Sender.Name != "Bob" || q.Ours {
		t.Errorf("in its chat: %+v", q)
	}
	if q := quote(linetest.Room); q.Text != "" || q.ID != id {
		t.Errorf("in another chat: %+v", q)
	}
	f.postEvents(`{"type":"unsend","source":{"type":"group","groupId":"` + linetest.Club + `"},"unsend":{"messageId":"` + id + `"}}`)
	f.host.Next() // the deletion
	if q := quote(linetest.Club); q.Text != "" {
		t.Errorf("once unsent: %+v", q)
	}
}

func TestUnsendIsADeletion(t *testing.T) {
	f := connect(t)
	for _, in := range []string{linetest.Ada, linetest.Club, linetest.Room} {
		original := f.hear(linetest.Message{From: linetest.Ada, In: in, Text: "oops"})
		f.line.Unsend(linetest.Ada, original.ID)
		channeltest.WantDeletion(t, f.host.Next(), original)
	}
}

func TestReplyToOurMessageIsKnownAfterARestart(t *testing.T) {
	f := connect(t)
	if err := f.send("news"); err != nil {
		t.Fatal(err)
	}
	f.start()
	if q := f.hear(linetest.Message{From: linetest.Ada, Text: "eh?", Quotes: f.line.NextSent().ID}).Quote; !q.Ours {
		t.Errorf("got %+v", q)
	}
}

func TestFileIsFetched(t *testing.T) {
	f := connect(t)
	file := f.hear(linetest.Message{From: linetest.Ada, FileName: "a.txt", Text: "inside"}).Attachments[0]
	body, err := f.adapter.Fetch(t.Context(), file)
	if err != nil {
		t.Fatal(err)
	}
	defer body.Close()
	if data, _ := io.ReadAll(body); string(data) != "inside" || file.Name != "a.txt" {
		t.Errorf("%+v holds %q", file, data)
	}
}

func TestMessagesWithoutAFileBecomeText(t *testing.T) {
	for want, m := range map[string]message{
		"<media:sticker> happy, wave":    {Type: "sticker", Keywords: []string{"happy", "wave"}},
		"📍 35.500000, 139.000000 Office": {Type: "location", Title: "Office", Latitude: 35.5, Longitude: 139},
	} {
		if got, files := m.content(); got != want || files != nil {
			t.Errorf("got %q and %v, want %q", got, files, want)
		}
	}
}

func TestIDsInAnyCase(t *testing.T) {
	for target, want := range map[string]string{"uAB1": "Uab1", "user:Uab1": "Uab1", "group:Cab1": "Cab1", "room:Rab1": "Rab1", "user:Cab1": "", "U": "", "rowan": ""} {
		if to, err := parseTarget(target); to.Chat != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v", target, to.Chat, err)
		}
	}
}

func FuzzEvent(f *testing.F) {
	f.Add(hello)
	f.Add(`{"type":"message","source":{"type":"room","roomId":"R1"},"message":{"id":"2","type":"image","contentProvider":{"type":"external"}}}`)
	f.Fuzz(func(t *testing.T, body string) {
		var e event
		_ = json.Unmarshal([]byte(body), &e)
		msg, ok := e.inbound("u0")
		if ok && (msg.EventID == "" || msg.Deleted != (msg.Sender.ID == "") || msg.Origin.Chat != msg.Peer.ID || !msg.InGroup() && msg.Origin.Chat != e.Source.UserID) {
			t.Errorf("got %+v", msg)
		}
	})
}
