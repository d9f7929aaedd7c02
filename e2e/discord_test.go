package e2e

import (
	"testing"

	"pincer/internal/channel/discord/discordtest"
)

const discordGuild, discordStaff = "500", "77"

// The people on Discord.
var (
	discordAda = discordtest.User{ID: "111", Name: "ada", Roles: []string{discordStaff}}
	discordCyd = discordtest.User{ID: "333", Name: "cyd"}
)

// A discordBot is a bot on a loopback Discord of its own.
type discordBot struct {
	*discordtest.Bot
	general *discordtest.Channel
	t       testing.TB
}

// addDiscord sets up a bot that answers staff in #general, and Ada directly. Cyd is a stranger.
func (h *home) addDiscord() discordBot {
	bot := discordtest.NewBot(h.t)
	general := bot.AddChannel(discordGuild, "general")
	h.set(object{"channels.discord": object{
		"token": bot.Token, "apiRoot": bot.APIRoot, "dmPolicy": "allowlist", "allowFrom": list{discordAda.ID},
		"guilds": object{discordGuild: object{"roles": list{discordStaff}, "channels": object{general.ID: object{"enabled": true}}}},
	}})
	return discordBot{bot, general, h.t}
}

// wantSent waits for the bot's next public message, which must be in the channel and have all the parts.
func (b discordBot) wantSent(in *discordtest.Channel, parts ...string) {
	b.t.Helper()
	sent := b.NextSent()
	for sent.Ephemeral {
		sent = b.NextSent()
	}
	if sent.Channel != in.ID || !containsAll(sent.Text, parts) {
		b.t.Fatalf("the bot sent %q to %s, want %q to %s", sent.Text, sent.Channel, parts, in.ID)
	}
}

func TestDiscordThreadHasItsParentsAgentAndPermissionsInAFreshSession(t *testing.T) {
	h := newHome(t)
	bot := h.addDiscord()
	unlisted := bot.AddChannel(discordGuild, "unlisted")
	h.set(object{
		"agents.list": list{object{"id": "main", "default": true}, object{"id": "desk"}},
		"bindings":    list{object{"agentId": "desk", "match": object{"channel": "discord", "peer": object{"kind": "channel", "id": bot.general.ID}}}},
	})
	h.start()
	bot.WaitCommand("help")
	bot.Say(bot.general, discordAda, bot.Mention()+" apples?")
	bot.wantSent(bot.general, "about apples")

	thread := bot.AddThread(bot.general, bot.Say(bot.general, discordAda, "orchard plans"), "plans")
	bot.Say(thread, discordCyd, bot.Mention()+" intruder?")
	bot.Say(bot.AddThread(unlisted, "", "aside"), discordAda, bot.Mention()+" elsewhere?")
	bot.Say(thread, discordAda, bot.Mention()+" pears?")
	bot.wantSent(thread, "about pears")
	seen := h.model.Await("pears?").Text()
	wantContains(t, seen, "orchard plans")
	wantLacks(t, seen, "apples", "intruder", "elsewhere")

	key := "agent:desk:discord:channel:" + bot.general.ID + ":thread:" + thread.ID
	bot.Slash(thread, discordCyd, "/think low")
	bot.Slash(thread, discordAda, "/status")
	bot.wantSent(thread, key, "Thinking: default")
	bot.Say(thread, discordAda, bot.Mention()+" /status")
	bot.wantSent(thread, key)
	wantEqual(t, "model calls", len(h.model.Requests("")), 2)
}

func TestDiscordAnswersOnceWhatCameWhileItWasDead(t *testing.T) {
	h := newHome(t)
	bot := h.addDiscord()
	h.set(object{"commands.native": false})
	direct := bot.DirectChat(discordAda)
	gw := h.start()
	gw.waitLog("account connected")
	bot.DM(discordAda, "apples?")
	bot.wantSent(direct, "about apples")

	gw.kill()
	bot.DM(discordAda, "pears?")
	gw = h.start()
	bot.wantSent(direct, "about pears")

	gw.stop()
	bot.ExpireSession()
	bot.Say(bot.general, discordAda, bot.Mention()+" plums?")
	h.start()
	bot.wantSent(bot.general, "about plums")
	wantEqual(t, "model calls", len(h.model.Requests("")), 3)
	for _, call := range bot.Calls("") {
		wantLacks(t, call.Path, "commands")
	}
}
