package e2e

import (
	"encoding/json"
	"fmt"
	"net/url"
	"strings"

	"pincer/internal/channel/discord/discordtest"
	"pincer/internal/channel/slack/slacktest"
	"pincer/internal/channel/telegram/telegramtest"
	"pincer/internal/channel/whatsapp/whatsapptest"
)

func placeOf(accountChatAndThread ...any) string {
	return strings.TrimSpace(fmt.Sprintln(accountChatAndThread...))
}

// addTelegramAccount adds a bot with the owner, guests, groups and a forum. Every
// bot has the same owner and group ids, so that a mix-up of accounts would go unrefused.
func (s *storm) addTelegramAccount(name string, webhook bool) {
	bot := newTelegramBot(s.t, name+"_bot")
	api := s.newRelay(bot.APIRoot, "/sendMessage$", func(_ string, _, response []byte) (string, string) {
		var answer struct {
			Result struct {
				Chat  struct{ ID int64 }
				Topic int64 `json:"message_thread_id"`
				Text  string
			}
		}
		_ = json.Unmarshal(response, &answer) // a message that is not understood counts as lost
		return placeOf(name, answer.Result.Chat.ID, answer.Result.Topic), answer.Result.Text
	})
	account := object{"botToken": bot.Token, "apiRoot": api.URL, "dmPolicy": "open", "allowFrom": list{"*"}, "groupPolicy": "open"}
	if webhook {
		port := freePort(s.t)
		hook := s.newRelay("http://"+loopback(port)+"/telegram-webhook", "", nil)
		hook.inbound = true
		account["webhookUrl"], account["webhookPort"], account["webhookSecret"] = hook.URL, port, "hook-secret"
	} else {
		s.redeliver = append(s.redeliver, func() { api.forgetful.Store(true) })
		s.drops = append(s.drops, api.drop)
	}
	s.set(object{"channels.telegram.accounts." + name: account})

	add := func(from telegramtest.User, in telegramtest.Chat, topic int64) {
		c := &conversation{place: placeOf(name, in.ID, topic), owners: in.ID == ada.ID}
		if in.ID < 0 {
			c.mention = "@" + bot.Username + " "
		}
		c.post = func(text string) { bot.Post(telegramtest.Message{From: from, Chat: in, Topic: topic, Text: text}) }
		s.add(c)
	}
	add(ada, ada.DM(), 0)
	for i := range int64(10) {
		guest := telegramtest.User{ID: 1000 + i + int64(len(s.relays))*100, Name: "Guest"}
		add(guest, guest.DM(), 0)
	}
	for i, from := range []telegramtest.User{ada, bob, cyd} {
		add(from, telegramtest.Group(-100100-int64(i), "Group"), 0)
		add(from, telegramtest.Forum(-100200, "Forum"), 10+int64(i))
	}
}

func (s *storm) addSlackWorkspace() {
	app := slacktest.NewServer(s.t)
	api := s.newRelay(app.APIRoot, "/chat.postMessage$", func(_ string, request, response []byte) (string, string) {
		form, _ := url.ParseQuery(string(request))
		if !strings.Contains(string(response), `"ok":true`) {
			return "", ""
		}
		return placeOf("slack", form.Get("channel"), form.Get("thread_ts")), form.Get("text")
	})
	s.set(object{"channels.slack": object{
		"botToken": slacktest.BotToken, "appToken": slacktest.AppToken, "apiRoot": api.URL,
		"dmPolicy": "open", "allowFrom": list{"*"}, "groupPolicy": "open", "streaming": object{"mode": "off"},
	}})
	var latest slacktest.Object
	s.drops = append(s.drops, api.drop)
	s.redeliver = append(s.redeliver, func() {
		if latest != nil {
			s.count("redeliveries")
			app.Emit(latest)
		}
	})

	add := func(from slacktest.User, in slacktest.Room, thread string) {
		c := &conversation{place: placeOf("slack", in.ID, thread), owners: in == slackAda.DM()}
		if in != from.DM() {
			c.mention = slacktest.Mention + " "
		}
		c.post = func(text string) {
			message, mention := app.Write(slacktest.Message{From: from, In: in, Thread: thread, Text: text})
			if app.Emit(message); strings.HasPrefix(text, slacktest.Mention) {
				app.Emit(mention)
			}
			latest = message
		}
		s.add(c)
	}
	guest := slacktest.User{ID: "U0BOB", Name: "Bob"}
	add(slackAda, slackAda.DM(), "")
	add(guest, guest.DM(), "")
	add(guest, slacktest.Room{ID: "C0LOBBY", Name: "lobby"}, "")
	for range 2 {
		root, _ := app.Write(slacktest.Message{From: slackAda, In: slackOps, Text: "a new subject"})
		add(slackAda, slackOps, root["ts"].(string))
	}
}

func (s *storm) addDiscordGuild() {
	bot := discordtest.NewBot(s.t)
	api := s.newRelay(bot.APIRoot, `/messages$`, func(_ string, _, response []byte) (string, string) {
		var message struct { // only its id, if the nonce is known
			Channel string `json:"channel_id"`
			Content string
		}
		_ = json.Unmarshal(response, &message) // a message that is not understood counts as lost
		return placeOf("discord", message.Channel), message.Content
	})
	s.set(object{"channels.discord": object{"token": bot.Token, "apiRoot": api.URL, "dmPolicy": "open", "allowFrom": list{"*"}, "groupPolicy": "open"}})
	s.drops = append(s.drops, api.drop)

	add := func(from discordtest.User, in *discordtest.Channel) {
		c := &conversation{place: placeOf("discord", in.ID), post: func(text string) { bot.Say(in, from, text) }}
		if c.owners = in.Guild == "" && from.ID == discordAda.ID; in.Guild != "" {
			c.mention = bot.Mention() + " "
		}
		s.add(c)
	}
	general := bot.AddChannel(discordGuild, "general")
	add(discordAda, bot.DirectChat(discordAda))
	add(discordCyd, bot.DirectChat(discordCyd))
	add(discordCyd, general)
	add(discordAda, bot.AddThread(general, "", "aside"))
}

// addWhatsAppNumber links a number. Phones hide a repeated id, so nothing excuses a repeat that shows.
func (s *storm) addWhatsAppNumber() {
	w := s.addWhatsApp()
	owner, guest := w.server.Person("Dee", "+15550100004"), w.server.Person("Eve", "+15550100005")
	s.set(object{
		"channels.whatsapp":       object{"dmPolicy": "open", "allowFrom": list{"*"}, "groupPolicy": "open"},
		"commands.ownerAllowFrom": list{"whatsapp:" + owner.Number()},
	})
	w.device = w.login(w.phone)
	s.drops = append(s.drops, w.device.Drop)

	people := []*whatsapptest.Person{owner, guest, w.ada}
	for _, from := range people {
		c, in := &conversation{owners: from == owner}, whatsapptest.Chat(w.phone)
		if from == w.ada {
			c.mention, in = w.phone.Number()+" ", w.family
		}
		c.place, c.post = placeOf(from.Number(), in.JID()), func(text string) { from.Say(in, text) }
		s.add(c)
	}
	s.listen = func() {
		for i, person := range people {
			for s.owes(s.conversations[i]) {
				if heard := person.Next(); heard.Text() != "" {
					s.deliver(delivery{place: placeOf(person.Number(), heard.Chat), text: heard.Text()})
				}
			}
		}
	}
}
