package signal

import (
	"io"
	"log/slog"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pincer/internal/channel"
	"pincer/internal/channel/channeltest"
	"pincer/internal/channel/markup"
	"pincer/internal/channel/signal/signaltest"
	"pincer/internal/chat"
)

type object = signaltest.Object

type fixture struct {
	platform
	t       *testing.T
	account channel.Account
	host    *channeltest.Host
	adapter *adapter
	conn    *channeltest.Conn
}

func newFixture(t *testing.T) *fixture {
	return &fixture{platform: newPlatform(t), t: t, host: channeltest.NewHost(t), account: channel.Account{Dir: t.TempDir(), Log: slog.New(slog.DiscardHandler)}}
}

func (f *fixture) start() *fixture {
	opened, err := f.settings.Open(f.account)
	channeltest.Must(f.t, err)
	f.adapter, f.conn = opened.(*adapter), f.host.Start(opened)
	return f
}

func (f *fixture) managed() *fixture {
	f.settings.Transport.URL, f.settings.Transport.CLIPath = "", f.Program()
	return f
}

func (f *fixture) send(to, text string) error {
	return f.adapter.Send(f.t.Context(), chat.Outbound{To: chat.Address{Chat: to}, Text: text})
}

func TestNumberAndUUIDAreOnePersonInOneChat(t *testing.T) {
	f := newFixture(t).start()
	f.DM(ada, "with")
	f.DM(signaltest.User{UUID: ada.UUID}, "without")
	with, without := f.host.Next(), f.host.Next()
	channeltest.WantEqual(t, with.Sender, chat.Person{ID: ada.Number, Aliases: []string{"uuid:" + ada.UUID}, Name: "Ada"})
	channeltest.WantEqual(t, with.PeerIDs(), []string{without.Peer.ID, ada.Number})
	channeltest.WantEqual(t, with.Origin, without.Origin)
}

func TestMentionsAreShownByProfileName(t *testing.T) {
	f := newFixture(t).start()
	stranger := signaltest.User{Number: "+15555550333"}
	f.Daemon.Post(ada, object{"message": "🦀 \uFFFC \uFFFC, \uFFFC", "groupInfo": club.Info(), "mentions": []object{stranger.MentionAt(8), hidden.MentionAt(3), f.Self.MentionAt(5)}})
	msg := f.host.Next()
	channeltest.WantEqual(t, msg.Text, `🦀 @"Bob" @+15555550100, @+15555550333`)
	channeltest.WantEqual(t, msg.Mentions, []string{"uuid:" + hidden.UUID, f.Self.Number, stranger.Number})
}

func TestOwnersMessagesAreToldFromOursByID(t *testing.T) {
	f := newFixture(t).start()
	f.host.WaitConnected()
	channeltest.Must(t, f.send(f.Self.Number, "same"))
	ours := f.NextSent().Timestamp
	_ = f.conn.Stop()
	f.start().host.WaitConnected()

	for id, want := range map[int64]bool{ours: true, ours - 1: false} {
		f.Sync(f.Self, object{"message": "same", "quote": object{"id": id, "authorNumber": f.Self.Number}})
		note := f.host.Next()
		channeltest.WantEqual(t, []any{note.Peer.ID, note.Sender.ID, note.Echo, note.Quote.Ours}, []any{f.Self.Number, f.Self.Number, false, want})
	}
	f.Sync(ada, object{"message": "to another"})
	channeltest.WantEqual(t, f.host.Next().Peer.ID, ada.Number)
	f.Sync(signaltest.User{}, object{"message": "to all", "groupInfo": club.Info()})
	channeltest.WantEqual(t, f.host.Next().Peer.ID, club.ID)
}

func TestEditNamesTheMessageThatItChanges(t *testing.T) {
	f := newFixture(t).start()
	const edit = `"editMessage":{"targetSentTimestamp":7,"dataMessage":{"timestamp":9,"message":"new"}}`
	f.Emit(`{"envelope":{"sourceNumber":"+15555550111",` + edit + `}}`)
	f.Emit(`{"envelope":{"sourceNumber":"+15555550100","syncMessage":{"sentMessage":{"destinationNumber":"+15555550100",` + edit + `}}}}`)
	for _, sender := range []string{ada.Number, f.Self.Number} {
		msg := f.host.Next()
		channeltest.WantEqual(t, []any{msg.Edited, msg.ID, msg.EventID, msg.Text}, []any{true, "7", "9 " + sender, "new"})
	}
}

func TestDeletionNamesTheMessageThatItWithdraws(t *testing.T) {
	f := newFixture(t).start()
	f.DM(ada, "oops")
	original := f.host.Next()
	f.Daemon.Post(ada, signaltest.RemoteDelete(original.Time.UnixMilli()))
	channeltest.WantDeletion(t, f.host.Next(), original)

	f.Sync(f.Self, object{"message": "oops"})
	original = f.host.Next()
	f.Sync(f.Self, signaltest.RemoteDelete(original.Time.UnixMilli()))
	channeltest.WantDeletion(t, f.host.Next(), original)

	f.Say(club, ada, "spam")
	original = f.host.Next()
	f.Daemon.Post(hidden, club.AdminDelete(ada, original.Time.UnixMilli()))
	channeltest.WantDeletion(t, f.host.Next(), original)

	f.Say(club, hidden, "the rules")
	original = f.host.Next()
	f.Daemon.Post(ada, club.AdminDelete(hidden, original.Time.UnixMilli()))
	forged := f.host.Next()
	channeltest.WantEqual(t, forged.Withdraws(&original), false)
}

func TestEditedMessageKeepsItsFirstIDOverRestarts(t *testing.T) {
	f := newFixture(t).start()
	f.DM(ada, "at 5")
	original := f.host.Next()
	latest := original.Time.UnixMilli()
	for _, text := range []string{"at 6", "at 7"} {
		latest = f.Edit(ada, latest, object{"message": text})
		edit := f.host.Next()
		channeltest.WantEqual(t, []any{edit.Edited, edit.ID, edit.Peer, edit.Sender, edit.Text}, []any{true, original.ID, original.Peer, original.Sender, text})
		_ = f.conn.Stop()
		f.start().host.WaitConnected()
	}
	f.Daemon.Post(ada, object{"message": "agreed?", "quote": object{"id": latest, "authorNumber": ada.Number}})
	channeltest.WantEqual(t, f.host.Next().Quote.ID, original.ID)
	f.Daemon.Post(ada, signaltest.RemoteDelete(latest))
	channeltest.WantDeletion(t, f.host.Next(), original)
}

// The daemon fails the test at a parameter that it does not know, as those of a preview are.
func TestLinkGoesWholeAndWithoutAPreview(t *testing.T) {
	f := newFixture(t).start()
	f.host.WaitConnected()
	msg := chat.Outbound{To: chat.Address{Chat: ada.Number}, Text: "https://example.com/a", NoPreview: true, Buttons: []chat.Button{{Label: "Deny", Reply: "no"}}}
	channeltest.Must(t, f.adapter.Send(t.Context(), msg))
	channeltest.WantEqual(t, f.NextSent().Message, msg.Text)
}

var uselessEvents = []string{
	`not json`, `null`, `{"envelope":7}`,
	`{"exception":{"type":"UntrustedIdentityException"},"envelope":{"sourceNumber":"+15555550111"}}`,
	`{"envelope":{"sourceNumber":"+15555550111","receiptMessage":{"isRead":true}}}`,
	`{"envelope":{"sourceNumber":"+15555550111","dataMessage":{"message":null,"reaction":{"emoji":"x"}}}}`,
	`{"envelope":{"sourceNumber":"+15555550111","dataMessage":{"message":"which group?","groupInfo":{}}}}`,
	`{"envelope":{"sourceNumber":"+15555550111","syncMessage":{"sentMessage":{"destinationNumber":"+15555550100","message":"not the owner"}}}}`,
	`{"envelope":{"sourceNumber":"nobody","dataMessage":{"message":"who?"}}}`,
}

func TestUselessEventsDoNotStopTheStream(t *testing.T) {
	f := newFixture(t).start()
	for _, event := range append(uselessEvents, strings.Repeat("x", 2*maxEvent)) {
		f.Emit(event)
	}
	f.DM(ada, "next")
	channeltest.WantEqual(t, f.host.Next().Text, "next")
}

func TestAnotherAccountsDaemonIsRefused(t *testing.T) {
	f := newFixture(t).start()
	f.Emit(`{"account":"+15555550999","envelope":{"sourceNumber":"+15555550111","dataMessage":{"message":"private"}}}`)
	channeltest.WantFailure(t, f.conn.Wait(), channel.Unauthorized, "+15555550999")
	channeltest.WantEqual(t, len(f.host.Batches()), 0)
}

func TestDaemonForOneAccountIsUsedOnlyByThatAccount(t *testing.T) {
	for _, sendOnly := range []bool{false, true} {
		f := newFixture(t)
		f.ServeOneAccount()
		f.account.SendOnly = sendOnly
		for _, f.settings.Account = range []string{ada.Number, "+15555550999"} { // a contact of its own, and a stranger
			channeltest.WantFailure(t, f.start().conn.Wait(), channel.Unauthorized, "without -a")
			channeltest.WantFailure(t, f.send(ada.Number, "from the wrong number"), channel.Offline, "not connected")
		}
		channeltest.WantEqual(t, f.Streams(), 0)

		f.settings.Account = f.Self.Number
		f.start().host.WaitConnected()
		channeltest.Must(t, f.send(ada.Number, "hello"))
		channeltest.WantEqual(t, f.NextSent().Message, "hello")
	}
}

func TestFileTooLargeForTheDaemonIsNotRetried(t *testing.T) {
	f := newFixture(t).start()
	f.host.WaitConnected()
	err := f.adapter.Send(t.Context(), chat.Outbound{To: chat.Address{Chat: ada.Number}, File: &chat.File{Data: make([]byte, 15_000_000)}})
	channeltest.WantFailure(t, err, channel.Permanent, "14 MiB")
}

func TestFilesComeFromTheDaemon(t *testing.T) {
	f := newFixture(t).start()
	f.Store("a.png", []byte("image"))
	f.Store("beef", []byte("sticker"))
	f.Daemon.Post(ada, object{"attachments": []object{{"id": "a.png", "contentType": "image/png"}}, "sticker": object{"packId": "beef", "stickerId": 2}})
	files := f.host.Next().Attachments
	channeltest.WantEqual(t, len(files), 2)
	for _, file := range files {
		body, err := f.adapter.Fetch(t.Context(), file)
		channeltest.Must(t, err)
		data, _ := io.ReadAll(body)
		channeltest.WantEqual(t, string(data), string(file.Kind))
	}
}

func TestStylesAndMentionsGoAsRanges(t *testing.T) {
	f := newFixture(t).start()
	f.host.WaitConnected()
	part := markup.Render("🦀 **a *b*** @15555550111 `@+15555550111` @+15555550999 ~~@uuid:"+hidden.UUID+"~~ &#2;x", Descriptor.Format)[0]
	channeltest.Must(t, f.send("group:"+club.ID, part.Text))
	sent := f.NextSent()
	channeltest.WantEqual(t, strings.HasPrefix(sent.Message, "🦀 a b \uFFFC @+15555550111 @+15555550999 \uFFFC "), true)
	slices.Sort(sent.TextStyle)
	channeltest.WantEqual(t, sent.TextStyle, []string{"37:1:STRIKETHROUGH", "3:3:BOLD", "5:1:ITALIC", "9:13:MONOSPACE"})
	channeltest.WantEqual(t, sent.Mention, []string{"7:1:" + ada.Number, "37:1:" + hidden.UUID})
}

func TestIndicatorsNameTheMessageAndItsAuthor(t *testing.T) {
	f := newFixture(t).start()
	f.Say(club, ada, "hello")
	msg := f.host.Next()
	channeltest.Must(t, f.adapter.Typing(t.Context(), msg.Origin))
	channeltest.Must(t, f.adapter.React(t.Context(), msg, "👀"))
	channeltest.Must(t, f.adapter.MarkRead(t.Context(), msg))
	reaction, read := f.NextCall("sendReaction"), f.NextCall("sendReceipt")
	channeltest.WantEqual(t, []string{f.NextCall("sendTyping").Group, reaction.Group, reaction.Emoji, reaction.TargetAuthor}, []string{club.ID, club.ID, "👀", ada.UUID})
	channeltest.WantEqual(t, read.To, ada)
	channeltest.WantEqual(t, []int64{reaction.TargetTimestamp[0], read.TargetTimestamp[0]}, []int64{msg.Time.UnixMilli(), msg.Time.UnixMilli()})

	info, err := f.adapter.GroupInfo(t.Context(), msg.Origin)
	channeltest.Must(t, err)
	channeltest.WantEqual(t, info.Subject, club.Name)
	channeltest.WantEqual(t, info.Members[2], chat.Person{ID: "uuid:" + hidden.UUID, Name: "Bob"})
}

func TestFailedSendsAreClassified(t *testing.T) {
	f := newFixture(t).start()
	f.host.WaitConnected()
	for _, c := range []struct {
		failure signaltest.Failure
		kind    channel.Failure
		words   string
	}{
		{signaltest.Undelivered(-1, "NETWORK_FAILURE", 0), channel.Temporary, "network"},
		{signaltest.Undelivered(-1, "UNREGISTERED_FAILURE", 0), channel.Permanent, "UNREGISTERED"},
		{signaltest.Undelivered(-4, "IDENTITY_FAILURE", 0), channel.Permanent, "signal-cli trust"},
		{signaltest.Refusal(-32603, "timeout"), channel.Uncertain, "timeout"},
	} {
		f.FailNextSend(c.failure)
		channeltest.WantFailure(t, f.send(ada.Number, "hello"), c.kind, c.words)
	}
}

func TestOneOffSendTakesNoMessages(t *testing.T) {
	f := newFixture(t).managed()
	f.account.SendOnly = true
	f.start().host.WaitConnected()
	channeltest.Must(t, f.send(ada.Number, "hello"))
	channeltest.WantEqual(t, f.NextSent().To, ada)
	channeltest.WantEqual(t, f.Streams(), 0)
}

func TestStartedDaemonLastsAsLongAsRun(t *testing.T) {
	f := newFixture(t).managed()
	f.DM(ada, "while down")
	channeltest.WantEqual(t, f.start().host.Next().Text, "while down")
	root := *f.adapter.root.Load()
	_ = f.conn.Stop()
	f.conn.WaitNoGoroutines()
	channeltest.WantFailure(t, f.send(ada.Number, "hello"), channel.Offline, "not running")
	f.settings.Transport.URL = root
	channeltest.WantFailure(t, f.start().conn.Wait(), channel.Temporary, "transport.url")
}

func TestDaemonThatCannotStartSaysWhy(t *testing.T) {
	f := newFixture(t).managed()
	f.settings.Account = ada.Number
	channeltest.WantFailure(t, f.start().conn.Wait(), channel.Unauthorized, "is not registered")
	f.settings.Transport.CLIPath = filepath.Join(t.TempDir(), "absent")
	channeltest.WantFailure(t, f.start().conn.Wait(), channel.Permanent, "install signal-cli")
	f.settings.Transport.URL, f.settings.AutoStart = f.URL, new(true)
	channeltest.WantFailure(t, f.start().conn.Wait(), channel.Temporary, "another transport.httpPort")
}

func TestBadSettingsNameTheirKey(t *testing.T) {
	for key, spoil := range map[string]func(*Settings){
		"account":              func(s *Settings) { s.Account = "" },
		"accountUuid":          func(s *Settings) { s.AccountUUID = "x" },
		"transport.kind":       func(s *Settings) { s.Transport.Kind = "container" },
		"transport.socketPath": func(s *Settings) { s.Transport.SocketPath = "/s" },
		"transport.url":        func(s *Settings) { s.Transport.URL = "ftp://daemon.example" },
		"transport.httpPort":   func(s *Settings) { s.Transport.HTTPPort = 70000 },
	} {
		s := defaultSettings()
		s.Account = ada.Number
		spoil(s)
		channeltest.WantFailure(t, s.Validate(), channel.Temporary, key+" ")
	}
}
