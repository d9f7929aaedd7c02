package e2e

import (
	"slices"
	"testing"

	"pincer/internal/channel/slack/slacktest"
)

// The people and rooms on Slack.
var (
	slackAda = slacktest.User{ID: "U0ADA", Name: "Ada"}
	slackOps = slacktest.Room{ID: "C0OPS", Name: "ops"}
)

type slackApp struct {
	*slacktest.Server
	t testing.TB
}

// addSlack sets up @crab in Socket Mode. Ada may write to it, and #ops is listed.
func (h *home) addSlack() slackApp {
	app := slackApp{slacktest.NewServer(h.t), h.t}
	h.set(object{"channels.slack": object{
		"botToken": slacktest.BotToken, "appToken": slacktest.AppToken, "apiRoot": app.APIRoot,
		"dmPolicy": "allowlist", "allowFrom": list{slackAda.ID}, "channels": object{slackOps.ID: object{"enabled": true}},
		"streaming": object{"mode": "off"},
	}})
	return app
}

// wantSent waits for the app's next message, passing over reactions.
func (a slackApp) wantSent(in slacktest.Room, thread, text string) {
	a.t.Helper()
	sent := a.NextSent()
	for sent.Method == "reactions.add" {
		sent = a.NextSent()
	}
	wantEqual(a.t, "message", [3]string{sent.Room, sent.Thread, sent.Shown()}, [3]string{in.ID, thread, text})
}

func TestSlackMentionInAThreadIsAnsweredThereOnce(t *testing.T) {
	h := newHome(t)
	app := h.addSlack()
	gw := h.start()
	root := app.Say(slackOps, slackAda, "the harvest is in")
	ask := func(topic string) []object {
		message, mention := app.Write(slacktest.Message{From: slackAda, In: slackOps, Thread: root, Text: slacktest.Mention + " " + topic + "?"})
		return []object{message, mention}
	}
	emit := func(events []object) {
		for _, event := range events {
			app.WaitAck(app.Emit(event))
		}
	}
	apples := ask("apples")
	emit(apples)
	app.wantSent(slackOps, root, "about apples")
	wantContains(t, h.model.Await("apples?").Text(), "the harvest is in")
	pears := ask("pears")
	slices.Reverse(pears)
	emit(pears)
	app.wantSent(slackOps, root, "about pears")

	gw.restart()
	emit(slices.Concat(apples, pears, ask("plums")))
	app.wantSent(slackOps, root, "about plums")
}

func TestSlackBroadcastOverHTTPGivesEachAgentItsOwnSession(t *testing.T) {
	h := newHome(t)
	app, port := h.addSlack(), freePort(t)
	h.set(object{
		"gateway.port": port, "channels.slack.mode": "http", "channels.slack.signingSecret": slacktest.SigningSecret,
		"agents.list": list{object{"id": "one", "default": true}, object{"id": "two"}},
		"broadcast":   object{"slack:" + slackOps.ID: list{"one", "two"}},
	})
	app.PostEventsTo("http://" + loopback(port) + "/slack/events")
	h.start()
	app.Say(slackOps, slackAda, slacktest.Mention+" apples?")
	app.wantSent(slackOps, "", "about apples")
	app.wantSent(slackOps, "", "about apples")
	app.DM(slackAda, "pears?")
	app.wantSent(slackAda.DM(), "", "about pears")
	for _, agent := range []string{"one", "two"} {
		wantContains(t, h.run("sessions", "--agent", agent), "agent:"+agent+":slack:channel:c0ops")
	}
}
