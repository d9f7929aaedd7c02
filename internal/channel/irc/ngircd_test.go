package irc_test

import (
	"net"
	"os"
	"slices"
	"strings"
	"testing"

	"pincer/internal/channel"
	"pincer/internal/channel/irc"
	"pincer/internal/channel/irc/irctest"
	"pincer/internal/chat"
)

func settingsFor(server *irctest.Server, rooms ...string) *irc.Settings {
	settings := newSettings(rooms...)
	settings.Host, settings.Port, settings.TLS = irctest.Host, server.Port, false
	return settings
}

func TestTLS(t *testing.T) {
	server := irctest.Start(t, irctest.Options{TLS: true})
	ann := server.Connect("ann")
	settings := settingsFor(server)
	settings.TLS, settings.Port = true, server.TLSPort
	wantRemedy(t, start(t, settings).run.Wait(), channel.Temporary, "tlsCaFile")

	ca, err := os.ReadFile(server.CAFile)
	wantNoError(t, err)
	settings.CA = string(ca)
	b := connect(t, settings)
	wantNoError(t, b.send("ann", "secret"))
	wantEqual(t, ann.Next(), irctest.Message{From: "juniper", To: "ann", Text: "secret"})
}

func TestTLSOnAPlainPort(t *testing.T) {
	listener, err := net.Listen("tcp", irctest.Host+":0")
	wantNoError(t, err)
	defer listener.Close()
	settings := newSettings()
	settings.Host, settings.Port = irctest.Host, listener.Addr().(*net.TCPAddr).Port
	b := start(t, settings)
	conn, err := listener.Accept()
	wantNoError(t, err)
	defer conn.Close()
	_, err = conn.Write([]byte(":irc.test NOTICE * :Looking up your hostname\r\n"))
	wantNoError(t, err)
	wantRemedy(t, b.run.Wait(), channel.Temporary, "TLS port")
}

func TestChineseReplyArrivesWhole(t *testing.T) {
	server := irctest.Start(t, irctest.Options{})
	room := "#" + strings.Repeat("r", 49)
	ann := server.Connect("ann", room)
	settings := settingsFor(server, room)
	settings.Nick = strings.Repeat("n", 30)
	b := connect(t, settings)

	reply := strings.Repeat("小蟹会说中文", 100)
	wantFailure(t, b.send(room, reply), channel.Permanent)
	for part := range slices.Chunk([]rune(reply), irc.Descriptor.Format.Limit/len("蟹")) {
		wantNoError(t, b.send(room, string(part)))
	}
	var got strings.Builder
	for _, msg := range ann.Unread() {
		got.WriteString(msg.Text)
	}
	wantEqual(t, got.String(), reply)
}

func TestTakenNicks(t *testing.T) {
	for _, c := range []struct {
		name, nick string
		nickLen    int
		taken      []string
		want       string
	}{
		{"three taken", "juniper", 30, []string{"juniper", "Juniper_", "juniper2"}, "juniper3"},
		{"at the length limit", "juniper-bot", 11, []string{"juniper-bot", "juniper-bo2"}, "juniper-bo3"},
		{"over the length limit", "juniper-bot", 9, nil, "juniper-_"},
	} {
		t.Run(c.name, func(t *testing.T) {
			server := irctest.Start(t, irctest.Options{NickLen: c.nickLen})
			for _, nick := range c.taken {
				server.Connect(nick)
			}
			ann := server.Connect("ann", "#room")
			settings := settingsFor(server, "#room")
			settings.Nick = c.nick
			b := connect(t, settings)
			self := b.host.WaitConnected()
			wantEqual(t, self.Handles, []string{c.want})

			ann.Say("#room", c.nick+": not you")
			wantEqual(t, b.host.Next().Mentions, nil)
			ann.Say("#room", c.want+": you")
			wantEqual(t, b.host.Next().Mentions, []string{self.ID})
		})
	}
}

func TestIllegalNick(t *testing.T) {
	settings := settingsFor(irctest.Start(t, irctest.Options{}))
	settings.Nick = "9lives"
	wantRemedy(t, start(t, settings).run.Wait(), channel.Permanent, "channels.irc.nick")
}

func TestRoomKeys(t *testing.T) {
	server := irctest.Start(t, irctest.Options{})
	ann := server.Connect("ann", "#locked", "#barred")
	ann.Do("MODE #locked +nk sesame")
	ann.Do("MODE #barred +k sesame")
	b := connect(t, settingsFor(server, "#barred wrong-key", "#locked sesame"))
	b.wantLogged("could not join a room", "#barred", "Wrong channel key")
	b.wantNotLogged("wrong-key")

	wantFailure(t, b.send("#barred", "hello"), channel.Permanent)
	wantNoError(t, b.send("#locked", "hello"))
	wantEqual(t, ann.Unread(), []irctest.Message{{From: "juniper", To: "#locked", Text: "hello"}})
}

func TestSendAfterKick(t *testing.T) {
	server := irctest.Start(t, irctest.Options{})
	ann := server.Connect("ann", "#room")
	ann.Do("MODE #room +n")
	b := connect(t, settingsFor(server, "#room"))
	ann.Do("KICK #room juniper :too chatty")
	ann.Say("juniper", "did you notice?")
	b.host.Next()
	b.wantLogged("kicked", "#room", "ann", "too chatty")

	ann.Do("MODE #room +l 1")
	wantFailure(t, b.send("#room", "full"), channel.Temporary)
	ann.Do("MODE #room -l+b juniper!*@*")
	wantFailure(t, b.send("#room", "banned"), channel.Permanent)
	ann.Do("MODE #room -b juniper!*@*")
	wantNoError(t, b.send("#room", "back"))
	wantEqual(t, ann.Unread(), []irctest.Message{{From: "juniper", To: "#room", Text: "back"}})
}

func TestRefusedSends(t *testing.T) {
	server := irctest.Start(t, irctest.Options{})
	ann := server.Connect("ann", "#room", "#quiet", "#elsewhere")
	ann.Do("MODE #quiet +m")
	ann.Do("MODE #elsewhere +n")
	b := connect(t, settingsFor(server, "#room", "#quiet"))
	for _, to := range []string{
		"nobody", "#quiet", "#elsewhere", "#nowhere",
		"", "#room,ann", "ann,#room", "#room :x", "ann\r\nQUIT", "#room\x00", ":ann", "$*.test", "a*", "ann@irc.test",
		"ann!~ann@127.0.0.1 x", strings.Repeat("#", 600), strings.Repeat("a", 600) + "!a@b",
	} {
		wantFailure(t, b.send(to, "hello"), channel.Permanent)
	}
	for _, text := range []string{"", "a\nb", "a\rb", "a\x00b", "\x01DCC SEND x 1 1 1\x01"} {
		wantFailure(t, b.send("#room", text), channel.Permanent)
	}
	wantNoError(t, b.send("#room", "still here"))
	wantEqual(t, ann.Unread(), []irctest.Message{{From: "juniper", To: "#room", Text: "still here"}})
}

func TestPrivateReplySkipsTheNicksNewHolder(t *testing.T) {
	server := irctest.Start(t, irctest.Options{})
	ann, bob := server.Connect("ann"), server.Connect("bob")
	b := connect(t, settingsFor(server))
	ann.Say("juniper", "hello")
	wantNoError(t, b.send(b.host.Next().Origin.Chat, "hello, ann"))
	ann.Say("juniper", "what is my PIN?")
	to := b.host.Next().Origin.Chat
	wantEqual(t, to, irctest.Mask("ann"))

	ann.Quit()
	wantFailure(t, b.send(to, "1234"), channel.Permanent)
	bob.Do("NICK ann")
	wantFailure(t, b.send(to, "1234"), channel.Permanent)
	wantNoError(t, b.send("ann", "for whoever has the nick"))
	wantEqual(t, bob.Unread(), []irctest.Message{{From: "juniper", To: "ann", Text: "for whoever has the nick"}})

	bob.Quit()
	ann = server.Connect("ann")
	wantNoError(t, b.send(to, "1234"))
	wantEqual(t, ann.Next().Text, "1234")
}

func TestPrivateReplyFollowsANickChange(t *testing.T) {
	server := irctest.Start(t, irctest.Options{})
	ann, bob := server.Connect("ann", "#room"), server.Connect("bob")
	b := connect(t, settingsFor(server, "#room"))
	ann.Say("juniper", "hello")
	to := b.host.Next().Origin.Chat
	wantNoError(t, b.send(to, "first"))

	ann.Do("NICK ann-away")
	ann.Do("NICK ann-lunch")
	bob.Do("NICK ann")
	ann.Say("#room", "back soon")
	b.host.Next()
	wantNoError(t, b.send(to, "second"))
	wantEqual(t, ann.Unread(), []irctest.Message{
		{From: "juniper", To: "ann", Text: "first"},
		{From: "juniper", To: "ann-lunch", Text: "second"},
	})
	wantEqual(t, bob.Unread(), nil)
}

func TestGroupInfo(t *testing.T) {
	server := irctest.Start(t, irctest.Options{})
	server.Connect("Ann", "#Room").Do("TOPIC #Room :\x02Seeds\x02 and soil")
	b := connect(t, settingsFor(server, "#room"))
	info, err := b.adapter.(channel.GroupInformer).GroupInfo(t.Context(), chat.Address{Chat: "#room"})
	wantNoError(t, err)
	wantEqual(t, info, chat.GroupInfo{
		Subject: "Seeds and soil",
		Members: []chat.Person{{ID: "juniper", Name: "juniper"}, {ID: "ann", Name: "Ann"}},
	})
}

func TestStopFreesTheNick(t *testing.T) {
	server := irctest.Start(t, irctest.Options{})
	ann := server.Connect("ann", "#room")
	_ = connect(t, settingsFor(server, "#room")).run.Stop()
	server.Connect("juniper")
	ann.Await("juniper", "QUIT")
}
