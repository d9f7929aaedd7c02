package e2e

import (
	"fmt"
	"strings"
	"testing"

	"pincer/internal/channel/irc/irctest"
	"pincer/internal/model/modeltest"
)

// wantHeard waits for a person's next message, which must be from crab.
func wantHeard(t *testing.T, person *irctest.Client, to, text string) {
	t.Helper()
	wantEqual(t, "message", person.Next(), irctest.Message{From: "crab", To: to, Text: text})
}

func TestIRCRoomAnswersAMentionWithContext(t *testing.T) {
	h := newHome(t)
	server := h.addIRC()
	asker, other := server.Connect("ada", "#den"), server.Connect("bob", "#den")
	h.start()
	asker.Await("crab", "JOIN")
	other.Say("#den", "crabapples are ripe")
	asker.Next()
	asker.Say("#den", "crab: jelly?")
	wantHeard(t, asker, "#den", "about jelly")

	wantOnceInOrder(t, h.model.Await("").Last(), contextMarker, "crabapples are ripe", currentMarker, "jelly?", "[from: ada")
	h.json("sessions").want(object{"count": 1, "sessions.0.key": "agent:main:irc:group:#den"})
}

func TestIRCDirectChatIsForTheAllowedOnly(t *testing.T) {
	h := newHome(t)
	server := h.addIRC()
	allowed, stranger := server.Connect("ada"), server.Connect("cyd")
	gw := h.start()
	gw.waitLog("account connected")
	stranger.Say("crab", "pears?")
	allowed.Say("crab", "apples?")
	wantHeard(t, allowed, "ada", "about apples")
	gw.waitLog("message refused", "cyd")
	wantEqual(t, "messages to the stranger", len(stranger.Unread()), 0)
}

func TestIRCLongChineseAnswerArrivesUncutUnderASpareNick(t *testing.T) {
	h := newHome(t)
	server := h.addIRC()
	server.Connect("crab")
	server.Connect("crab_")
	person := server.Connect("ada", "#den")
	answer := strings.Repeat("小螃蟹在沙滩上横着走", 60)
	h.model.On("", modeltest.Reply{Text: answer})
	h.set(object{"channels.irc.groups.#den.requireMention": false})
	h.start().waitLog("account connected")
	person.Say("#den", "story?")

	for rest := answer; rest != ""; {
		m := person.Next()
		line := fmt.Sprintf(":%s PRIVMSG %s :%s\r\n", irctest.Mask(m.From), m.To, m.Text)
		var next bool
		if rest, next = strings.CutPrefix(rest, m.Text); !next || len(line) > 512 || strings.ToValidUTF8(line, "") != line {
			t.Fatalf("this line of %d bytes is too long, cut or out of order: %q", len(line), line)
		}
	}
}

func TestIRCAnswerOutlastsAServerRestart(t *testing.T) {
	h := newHome(t)
	server := h.addIRC()
	release := h.model.Hold("apples?")
	gw := h.start()
	gw.waitLog("account connected")
	server.Connect("ada", "#den").Say("#den", "crab: apples?")
	h.model.Await("apples?")
	server.Stop()
	gw.waitLog("account disconnected")
	h.json("status").want(object{"accounts.0.channel": "irc", "accounts.0.state": "reconnecting"})

	server.Restart()
	person := server.Connect("ada", "#den")
	release()
	wantHeard(t, person, "#den", "about apples")
	person.Say("#den", "crab: pears?")
	wantHeard(t, person, "#den", "about pears")
}

func TestIRCSendWorksWithAndWithoutAGateway(t *testing.T) {
	h := newHome(t)
	person := h.addIRC().Connect("ada", "#den")
	h.run("message", "send", "--channel", "irc", "--target", "#den", "--message", "on my own")
	wantHeard(t, person, "#den", "on my own")
	person.Await("crab", "QUIT")

	h.start()
	h.run("message", "send", "--target", "irc:#den", "--message", "through the gateway")
	wantHeard(t, person, "#den", "through the gateway")
	h.run("message", "send", "--target", "irc:ada", "--message", "just for you")
	wantHeard(t, person, "ada", "just for you")
}

func TestChannelsThatShareASessionGetOnlyTheirOwnAnswers(t *testing.T) {
	h := newHome(t)
	bot, person := h.addTelegram(), h.addIRC().Connect("ada")
	release := h.model.Hold("apples?")
	h.start().waitLog("account connected", "irc")
	bot.DM(ada, "apples?")
	h.model.Await("apples?")
	person.Say("crab", "pears?")
	// A command does not queue, so its answer shows that the question before it is waiting.
	person.Say("crab", "/verbose")
	wantContains(t, person.Next().Text, "off")
	bot.DM(ada, "plums?")
	bot.WaitAcknowledged()

	release()
	bot.wantSent(ada.DM(), "about apples")
	wantHeard(t, person, "ada", "about pears")
	bot.wantSent(ada.DM(), "about plums")
	wantLacks(t, h.model.Await("pears?").Last(), "apples?", "plums?")
	wantContains(t, h.model.Await("plums?").Text(), "about pears")
	wantEqual(t, "further messages on IRC", len(person.Unread()), 0)
	h.json("sessions").want(object{"count": 1, "sessions.0.key": "agent:main:main"})
}
