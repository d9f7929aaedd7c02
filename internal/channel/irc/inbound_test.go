package irc

import (
	"log/slog"
	"strings"
	"testing"
	"time"
	"unicode/utf8"

	"github.com/google/go-cmp/cmp"

	"pincer/internal/chat"
)

const solanum = ":srv 005 Juniper CASEMAPPING=rfc1459 CHANTYPES=#& STATUSMSG=@+ :are supported\n"

// convert returns what a new session makes of lines.
func convert(settings Settings, lines string) []chat.Inbound {
	s := newSession(nil, &settings, slog.New(slog.DiscardHandler))
	s.self, _ = parseMask("Juniper!j@bot")
	for line := range strings.Lines(lines) {
		if m, err := parseLine([]byte(line)); err == nil {
			s.handle(m)
		}
	}
	batch, _ := s.inbox.take()
	return batch
}

func convertOne(t *testing.T, settings Settings, lines string) chat.Inbound {
	t.Helper()
	msgs := convert(settings, lines)
	if len(msgs) != 1 {
		t.Fatalf("%q gave %+v, want one message", lines, msgs)
	}
	return msgs[0]
}

func check[T any](t *testing.T, input string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%q (-want +got):\n%s", input, diff)
	}
}

func TestTaggedMessage(t *testing.T) {
	const line = "@account=Rowan;bot;msgid=Ab1;time=2026-03-04T05:06:07.089Z :Ann!~A@Host PRIVMSG JUNIPER :hi"
	check(t, line, convertOne(t, Settings{}, line), chat.Inbound{
		Origin:  chat.Address{Chat: "Ann!~A@Host"},
		ID:      "Ab1",
		EventID: "Ab1",
		Time:    time.Date(2026, 3, 4, 5, 6, 7, 89e6, time.UTC),
		Peer:    chat.Peer{Kind: chat.Direct, ID: "Ann"},
		Sender:  chat.Person{ID: "ann!~a@host", Aliases: []string{"ann@host", "account:rowan"}, Name: "Ann", Bot: true},
		Text:    "hi",
	})
}

func TestAllowlistEntries(t *testing.T) {
	const line = "@account=Rowan;+account=root :Ann[m]!~a@2001:db8::1 PRIVMSG #room :hi"
	for _, c := range []struct {
		entry, features string
		matchNames      bool
		want            bool
	}{
		{entry: "Ann[m]!~a@2001:DB8::1", want: true},
		{entry: "user:ann[m]@2001:db8::1", want: true},
		{entry: "Account:ROWAN", want: true},
		{entry: "account:root"},
		{entry: "ann[m]"},
		{entry: "ann[m]!~a"},
		{entry: "ann[m]", matchNames: true, want: true},
		{entry: "ann[m]!~a", matchNames: true, want: true},
		{entry: "ann[m]!a@2001:db8::1", matchNames: true},
		{entry: "ann{m}!~a@2001:db8::1"},
		{entry: "ann{m}!~a@2001:db8::1", features: solanum, want: true},
		{entry: "ann[m]!~a@2001:db8::1", features: solanum, want: true},
	} {
		id, ok := senderID(c.entry)
		sender := convertOne(t, Settings{MatchNames: c.matchNames}, c.features+line).Sender
		if !ok || sender.Is(id) != c.want {
			t.Errorf("%+v: read as %q, %v for %+v", c, id, ok, sender)
		}
	}
}

func TestRooms(t *testing.T) {
	type place struct {
		Chat, Peer string
		Aliases    []string
	}
	for target, want := range map[string]place{
		"#plain":      {"#plain", "#plain", nil},
		"#GreenHouse": {"#GreenHouse", "#greenhouse", []string{"#GreenHouse", "#Greenhouse"}},
		"#A{b}":       {"#A{b}", "#a{b}", []string{"#A{b}", "#a[B]", "#a[b]"}},
		"#ŻÓŁW":       {"#ŻÓŁW", "#ŻÓŁw", []string{"#ŻÓŁW"}},
		"@#plain":     {"@#plain", "#plain", nil},
		"+&local":     {"+&local", "&local", nil},
	} {
		msg := convertOne(t, Settings{Rooms: []string{"#Greenhouse key", "#a[B]"}}, solanum+":ann!a@h PRIVMSG "+target+" :hi")
		check(t, target, place{msg.Origin.Chat, msg.Peer.ID, msg.PeerAliases}, want)
		check(t, target, msg.Peer.Kind, chat.Group)
	}
}

func TestText(t *testing.T) {
	for text, want := range map[string]string{
		"\x02bold\x0f \x0304,12red\x03 \x04FF0000hex\x04 bell\x07": "bold red hex bell",
		"\x01ACTION waves\x01": "* Ann waves",
		"\x01ACTION waves":     "* Ann waves",
		"caf\xe9\tau lait":     "caf\uFFFD\tau lait",
		"ACTION stations":      "ACTION stations",
	} {
		check(t, text, convertOne(t, Settings{}, ":Ann!a@h PRIVMSG #room :"+text).Text, want)
	}
}

func TestMentions(t *testing.T) {
	for text, want := range map[string]bool{
		"juniper: hi": true, "hi @JUNIPER!": true, "\x02juniper\x02, hi": true, "请juniper回答": true,
		"junipers and juniper's": true, "\x01ACTION pokes juniper\x01": true,
		"junipers": false, "juniper_: hi": false, "juniper|away": false, "juniper2": false,
		"ex-juniper": false, "join #juniper": false, "juniperów": false,
	} {
		mentions := convertOne(t, Settings{}, ":ann!a@h PRIVMSG #room :"+text).Mentions
		check(t, text, len(mentions) == 1 && mentions[0] == "juniper!j@bot", want)
	}
}

func TestEcho(t *testing.T) {
	for target, peer := range map[string]chat.Peer{
		"#room": {Kind: chat.Group, ID: "#room"},
		"Ann":   {Kind: chat.Direct, ID: "Ann"},
	} {
		msg := convertOne(t, Settings{}, ":juniper!j@cloak PRIVMSG "+target+" :hi")
		check(t, target, []any{msg.Echo, msg.Peer}, []any{true, peer})
	}
}

var notMessages = []string{
	":ann!a@h NOTICE juniper :hi",
	":ann!a@h NOTICE #room :hi",
	":ann!a@h PRIVMSG juniper :\x01VERSION\x01",
	":ann!a@h PRIVMSG juniper :\x01DCC SEND file 1 1\x01",
	":ann!a@h PRIVMSG juniper :\x02 \x02",
	":ann!a@h PRIVMSG juniper",
	":ann!a@h PRIVMSG",
	":ann!a@h PRIVMSG +room :not a room here",
	":oper!o@h PRIVMSG $*.test :to everyone",
	":irc.test PRIVMSG juniper :hi",
	":*status!znc@znc.in PRIVMSG juniper :hi",
	":account:root!a@h PRIVMSG juniper :hi",
	"PRIVMSG juniper :hi",
}

func TestNotMessages(t *testing.T) {
	for _, line := range notMessages {
		check(t, line, convert(Settings{}, line), nil)
	}
}

func FuzzInbound(f *testing.F) {
	for _, line := range notMessages {
		f.Add(line)
	}
	f.Add(solanum + "@account=a;msgid=1;time=2026-03-04T05:06:07Z :A[n]!a@h PRIVMSG @#Room :\x01ACTION \x034juniper\xff\x01")
	f.Add(":Juniper!j@bot NICK x\n:x!j@bot JOIN #room\n:a!a@h KICK #room x\n:a!a@h PRIVMSG x :x\n:a!a@h CHGHOST b c")
	f.Add(":s BATCH +a chathistory\n@batch=a :a!a@h PRIVMSG #r :x\n:s BATCH -a\n:s 900 x\n:s MODE juniper +r")
	f.Fuzz(func(t *testing.T, lines string) {
		for _, msg := range convert(Settings{Rooms: []string{"#Room"}}, lines) {
			if msg.Deleted && msg.ID != "" && msg.Peer.ID != "" {
				continue
			}
			ids := append([]string{msg.Sender.ID}, msg.Sender.Aliases...)
			for _, id := range ids {
				if !strings.Contains(id, "@") && !strings.HasPrefix(id, accountPrefix) {
					t.Errorf("%q would match an entry without a host", id)
				}
			}
			if all := strings.Join(append(ids, msg.Text, msg.ID, msg.Peer.ID, msg.Origin.Chat), " "); !utf8.ValidString(all) {
				t.Errorf("not UTF-8: %q", all)
			}
			if strings.TrimSpace(msg.Text) == "" || strings.ContainsFunc(msg.Text, func(r rune) bool { return r < ' ' && r != '\t' }) {
				t.Errorf("Text = %q", msg.Text)
			}
			if !isWord(msg.Origin.Chat) || msg.Peer.ID == "" {
				t.Errorf("cannot be answered: %+v", msg)
			}
		}
	})
}
