package e2e

import (
	"strings"
	"testing"

	google "pincer/internal/channel/googlechat/googlechattest"
	"pincer/internal/channel/line/linetest"
	"pincer/internal/model/modeltest"
)

// An errand is one chat on one channel: a way to ask there, and to check that the next message arrives there.
type errand struct {
	ask  func(text string)
	want func(text string)
}

func (h *home) addEveryChannel() (groups, directs map[string]errand) {
	t := h.t
	wa := h.dedicatedWhatsApp()
	telegram, discord, slack, signal := h.addTelegram(), h.addDiscord(), h.addSlack(), h.addSignal()
	mac, line, gchat, irc := h.addIMessage(), h.addLINE(), h.addGoogleChat(), h.addIRC()
	h.set(object{"channels.telegram.groupPolicy": "open", "messages.groupChat.mentionPatterns": list{"pinch"}})
	nick := irc.Connect("ada", "#den")
	discordDM := discord.DirectChat(discordAda)

	wantIRC := func(to string) func(string) {
		return func(text string) {
			heard := nick.Next()
			wantEqual(t, "IRC", heard.To+" "+heard.Text, to+" "+text)
		}
	}
	wantLINE := func(to string) func(string) {
		return func(text string) {
			sent := line.NextSent()
			wantEqual(t, "LINE", sent.To+" "+sent.Text, to+" "+text)
		}
	}
	wantGoogle := func(space string) func(string) {
		return func(text string) {
			sent := gchat.NextSent()
			wantEqual(t, "Google Chat", sent.Space+" "+sent.Text, space+" "+text)
		}
	}
	wantSignal := func(group, to string) func(string) {
		return func(text string) {
			sent := signal.NextSent()
			wantEqual(t, "Signal", [3]string{sent.Group, sent.To.UUID, sent.Message}, [3]string{group, to, text})
		}
	}
	groups = map[string]errand{
		"whatsapp":   {func(s string) { wa.ada.Say(wa.family, s) }, func(s string) { wa.wantHeard(wa.ada, wa.family, s) }},
		"telegram":   {func(s string) { telegram.Say(club, ada, s) }, func(s string) { telegram.wantSent(club, s) }},
		"discord":    {func(s string) { discord.Say(discord.general, discordAda, s) }, func(s string) { discord.wantSent(discord.general, s) }},
		"slack":      {func(s string) { slack.Say(slackOps, slackAda, s) }, func(s string) { slack.wantSent(slackOps, "", s) }},
		"signal":     {func(s string) { signal.Say(signalClub, signalAda, s) }, wantSignal(signalClub.ID, "")},
		"imessage":   {func(s string) { mac.Say(imessageClub, "bob@example.com", s) }, func(s string) { wantIMessage(t, mac, imessageClub, s) }},
		"irc":        {func(s string) { nick.Say("#den", s) }, wantIRC("#den")},
		"line":       {func(s string) { line.Post(linetest.Message{From: linetest.Ada, In: linetest.Club, Text: s}) }, wantLINE(linetest.Club)},
		"googlechat": {func(s string) { gchat.Post(google.Message{In: google.Club, Text: s, Mention: true}) }, wantGoogle(google.Club)},
	}
	directs = map[string]errand{
		"whatsapp":   {func(s string) { wa.ada.Say(wa.phone, s) }, func(s string) { wa.wantHeard(wa.ada, wa.phone, s) }},
		"telegram":   {func(s string) { telegram.DM(ada, s) }, func(s string) { telegram.wantSent(ada.DM(), s) }},
		"discord":    {func(s string) { discord.Say(discordDM, discordAda, s) }, func(s string) { discord.wantSent(discordDM, s) }},
		"slack":      {func(s string) { slack.Say(slackAda.DM(), slackAda, s) }, func(s string) { slack.wantSent(slackAda.DM(), "", s) }},
		"signal":     {func(s string) { signal.DM(signalAda, s) }, wantSignal("", signalAda.UUID)},
		"imessage":   {func(s string) { mac.DM(imessageAda, s) }, func(s string) { wantIMessage(t, mac, imessageAda, s) }},
		"irc":        {func(s string) { nick.Say("crab", s) }, wantIRC("ada")},
		"line":       {func(s string) { line.Post(linetest.Message{From: linetest.Ada, Text: s}) }, wantLINE(linetest.Ada)},
		"googlechat": {func(s string) { gchat.Post(google.Message{In: google.AdaDM, Text: s}) }, wantGoogle(google.AdaDM)},
	}
	return groups, directs
}

func TestNineChannelsAndThreeAgentsAtOnceAnswerInTheRightPlaces(t *testing.T) {
	h := newHome(t)
	groups, directs := h.addEveryChannel()
	agentOf := map[string]string{
		"whatsapp": "home", "signal": "home", "imessage": "home",
		"slack": "work", "discord": "work", "googlechat": "work",
		"telegram": "main", "irc": "main", "line": "main",
	}
	var bindings list
	for channel, agent := range agentOf {
		bindings = append(bindings, object{"agentId": agent, "match": object{"channel": channel}})
	}
	h.set(object{"bindings": bindings, "session.dmScope": "per-channel-peer", "agents.defaults.maxConcurrent": 20, "agents.entries": object{
		"main": object{"model": "test/main"}, "home": object{"model": "test/home"}, "work": object{"model": "test/work"},
	}})
	h.model.Respond(func(r modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: r.Model + " " + answerLastQuestion(r).Text}
	})
	gw := h.start()
	for channel := range agentOf {
		gw.waitLog("account connected", "channel="+channel)
	}

	// Every channel is in the middle of a turn before any is answered.
	for kind, chats := range map[string]map[string]errand{"group": groups, "direct": directs} {
		release := h.model.Hold(kind + "?")
		for channel, c := range chats {
			c.ask("pinch " + channel + kind + "?")
		}
		for channel := range chats {
			h.model.Await(channel + kind + "?")
		}
		release()
		for channel, c := range chats {
			c.want(agentOf[channel] + " about " + channel + kind)
		}
	}
	for _, request := range h.model.Requests("group?") {
		wantEqual(t, "questions in a group's request", strings.Count(request.Text(), "pinch "), 1)
	}
	wantEqual(t, "model calls", len(h.model.Requests("")), 18)
	h.run("health")
}
