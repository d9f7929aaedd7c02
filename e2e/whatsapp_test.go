package e2e

import (
	"bytes"
	"encoding/base64"
	"image"
	"image/png"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
	"time"

	"go.mau.fi/whatsmeow/proto/waE2E"

	"pincer/internal/channel/channeltest"
	"pincer/internal/channel/whatsapp/whatsapptest"
	"pincer/internal/model/modeltest"
)

// openClawGroupSample is from OpenClaw's page on group messages, with one allowed sender added.
const openClawGroupSample = `{
  channels: {
    whatsapp: {
      allowFrom: ["+15550100002"],
      groups: {
        "*": { requireMention: true },
      },
    },
  },
  agents: {
    list: [
      {
        id: "main",
        groupChat: {
          historyLimit: 50,
          mentionPatterns: ["@?openclaw", "\\+?15555550123"],
        },
      },
    ],
  },
}`

func TestWhatsAppFollowsOpenClawsGroupGuide(t *testing.T) {
	const (
		history = "[Chat messages since your last reply - for context]"
		current = "[Current message - respond to this]"
		fromAda = "[from: Ada (+15550100002)]"
	)
	h := newHome(t)
	w := h.addWhatsApp()
	// The model and the port go beside the sample, so that it stays as written.
	h.write(filepath.Join(h.state, "pincer.json"), toJSON(h.config))
	h.write(h.configPath(), openClawGroupSample)
	h.model.Respond(func(r modeltest.Request) modeltest.Reply {
		reply := answerLastQuestion(r)
		if sender := regexp.MustCompile(`\[from: (\w+)`).FindStringSubmatch(r.Last()); sender != nil {
			reply.Text += ", " + sender[1]
		}
		return reply
	})
	w.device = w.login(w.phone)
	gw := h.start("--verbose")
	groupKey := "agent:main:whatsapp:group:" + w.family.ID()
	ping := func(text, topic string) modeltest.Request {
		t.Helper()
		w.ada.Say(w.family, text)
		w.wantHeard(w.ada, w.family, "about "+topic+", Ada")
		return h.model.Await(topic + "?")
	}

	w.ask(w.ada, "secrets")
	first := ping("@openclaw ping?", "ping")
	wantContains(t, first.Messages[0].Content, `You are replying inside the WhatsApp group "Family"`, "Ada (+15550100002)", "+15550100003", "trigger-only")
	wantContains(t, first.Last(), fromAda)
	wantLacks(t, first.Text(), history, "secrets")
	gw.waitLog("inbound web message", "from: "+w.family.ID(), fromAda)

	w.ada.Say(w.family, "lunch is at noon")
	w.device.WaitDrained()
	gw.kill()
	w.ada.Say(w.family, "bring pears")
	h.start("--verbose")
	wantOnceInOrder(t, ping("+15555550123 lunch?", "lunch").Last(), history, "lunch is at noon", "bring pears", current, "lunch?", fromAda)
	wantLacks(t, ping("OpenClaw again?", "again").Last(), history, "noon")

	w.bob.Say(w.family, "/activation always")
	w.bob.Say(w.family, "@openclaw strangers?")
	w.ada.Say(w.family, "/status")
	w.wantHeard(w.ada, w.family, "mention")
	w.ada.Say(w.family, "/activation always")
	w.wantHeard(w.ada, w.family, "always")
	wantLacks(t, ping("unprompted?", "unprompted").Text(), "trigger-only", "strangers")
	w.ada.Say(w.family, "/activation mention")
	w.wantHeard(w.ada, w.family, "mention")
	w.ada.Say(w.family, "ignored?")
	w.ada.Say(w.family, "/new")
	w.wantHeard(w.ada, w.family, "session")

	w.ask(w.ada, "private")
	private := h.model.Await("private?").Text()
	wantContains(t, private, "about secrets")
	wantLacks(t, private, "lunch", "Family")
	wantEqual(t, "turns for an unaddressed message", len(h.model.Requests("ignored?")), 0)
	wantContains(t, h.json("sessions").want(object{"count": 2}).String(), groupKey, "agent:main:main")
	h.json("sessions", "show", "agent:main:main").want(object{"messages.#": 4})
}

func TestWhatsAppLinksAndUnlinksSeveralAccountsWhileTheGatewayRuns(t *testing.T) {
	h := newHome(t)
	w := h.addWhatsApp()
	shop := w.server.Person("Shop", "+15550100004")
	// On a slow machine the owner would be told of the unlinked account ahead of an answer.
	h.set(object{"channels.whatsapp": object{"alerts": false, "allowFrom": list{w.ada.Number()}, "accounts": object{"home": object{}, "shop": object{}}}})
	gw := h.start()
	gw.waitLog("account stopped", "pincer channels login --channel whatsapp --account shop")
	w.login(w.phone, "--account", "home")
	device := w.login(shop, "--account", "shop", "--phone", shop.Number())
	w.ask(w.ada, "apples")
	w.ada.Say(shop, "pears?")
	w.wantHeard(w.ada, shop, "about pears")
	h.run("health")

	h.run("channels", "logout", "--channel", "whatsapp", "--account", "shop")
	wantEqual(t, "linked", device.Linked(), false)
	gw.waitLog("account stopped", "--account shop")
	wantContains(t, h.run("channels", "status"), "whatsapp/home: connected", "not linked")
	w.ask(w.ada, "plums")
}

func TestWhatsAppOnItsDefaultsWritesToNobodyUnasked(t *testing.T) {
	h := newHome(t)
	w := h.addWhatsApp()
	h.set(object{"channels.whatsapp": object{}})
	w.device = w.login(w.phone)
	w.phone.Send(w.phone, whatsapptest.History(w.bob, "history?"))
	gw := h.start()
	w.ada.Say(w.phone, "friend?")
	w.ask(w.phone, "barrier")
	h.json("pairing", "list", "whatsapp").want(object{"requests.#": 1, "requests.0.id": w.ada.Number()})
	w.wantSentOnlyTo(w.phone)
	wantEqual(t, "model calls", len(h.model.Requests("")), 1)
	wantEqual(t, "presence stanzas", len(w.device.Sent("presence", "type", "available")), 0)
	wantEqual(t, "read receipts", len(w.device.Sent("receipt", "type", "read")), 0)

	gw.reload(object{"channels.whatsapp.dmPolicy": "pairing", "channels.whatsapp.selfChatMode": false})
	w.bob.Say(w.phone, "let me in")
	w.wantHeard(w.bob, w.phone, "pincer pairing approve whatsapp")
}

func TestWhatsAppWakesForItsLIDAndForRepliesToIt(t *testing.T) {
	h := newHome(t)
	w := h.dedicatedWhatsApp()
	// Listing the number does not make it the owner's own.
	h.set(object{"channels.whatsapp.allowFrom": list{w.ada.Number(), w.phone.Number()}})
	h.start()
	w.ada.Say(w.family, "my name is Ada, ask @"+w.bob.JID().User)
	answer := w.askFamily(w.bob, "apples")
	wantOnceInOrder(t, h.model.Await("apples?").Last(), "Ada (+15550100002): my name is Ada, ask @15550100003", "Bob (+15550100003): @15555550123 apples?")

	w.bob.Send(w.family, whatsapptest.Reply(w.phone, answer, "pears?"))
	w.wantHeard(w.bob, w.family, "about pears")
	wantContains(t, h.model.Await("pears?").Last(), "[Replying to you", "about apples")
	w.bob.Send(w.family, whatsapptest.Mention(w.phone, "/status"))
	w.wantHeard(w.bob, w.family, "mention")
}

func TestWhatsAppAllowsANumberBehindItsLIDButNoLIDAsANumber(t *testing.T) {
	h := newHome(t)
	w := h.dedicatedWhatsApp()
	h.set(object{"channels.whatsapp.dmPolicy": "allowlist", "channels.whatsapp.allowFrom": list{w.ada.Number(), "+" + w.bob.JID().User}})
	laptop, tablet := w.ada.OnDevice(1), w.ada.OnDevice(7)
	gw := h.start()
	w.ask(laptop, "apples")
	w.ada.HideNumber(true)
	w.bob.HideNumber(true)
	w.bob.Say(w.phone, "hidden?")
	tablet.Say(w.phone, "pears?")
	w.wantHeard(laptop, w.phone, "about pears")
	wantContains(t, h.model.Await("pears?").Text(), "about apples")
	gw.waitLog("message refused", "sender="+w.bob.LID(), "not on the allowlist")
	w.wantSentOnlyTo(w.ada)
}

func TestWhatsAppOnTheOwnersNumber(t *testing.T) {
	h := newHome(t)
	w := h.ownWhatsApp()
	h.start()
	answer := w.ask(w.phone, "apples")
	w.phone.SendWithID(w.phone, answer.ID, whatsapptest.Text("echo?", nil))
	w.phone.Say(w.ada, "friend?")
	w.bob.Send(w.family, whatsapptest.Mention(w.phone, "owner?"))
	w.ask(w.phone, "barrier")
	w.wantSentOnlyTo(w.phone)

	w.bob.Say(w.family, "Pinch, pears?")
	w.wantHeard(w.bob, w.family, "about pears")
	wantEqual(t, "model calls", len(h.model.Requests("")), 3)
}

func TestWhatsAppAnswersEqualWordsEachTime(t *testing.T) {
	h := newHome(t)
	w := h.dedicatedWhatsApp()
	h.model.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: "Done."} })
	h.start()
	for range 2 {
		w.ada.Say(w.phone, "Done.")
		w.wantHeard(w.ada, w.phone, "Done.")
	}
}

func TestWhatsAppAnswersTheBacklogOnceAfterAnOutage(t *testing.T) {
	h := newHome(t)
	w := h.dedicatedWhatsApp()
	gw := h.start()
	w.ask(w.ada, "apples")
	w.device.RefuseLogins(whatsapptest.Unavailable)
	w.device.Drop()
	gw.waitLog("account disconnected")
	id := w.ada.Say(w.phone, "pears?")
	w.device.RefuseLogins(0)
	w.wantHeard(w.ada, w.phone, "about pears")

	w.ada.SendWithID(w.phone, id, whatsapptest.Text("pears?", nil))
	w.ask(w.ada, "barrier")
	wantEqual(t, "turns", len(h.model.Requests("pears?")), 1)
}

func TestWhatsAppStopsForGoodWhenDismissed(t *testing.T) {
	t.Parallel()
	outdated := func(d *whatsapptest.Device) {
		d.RefuseLogins(whatsapptest.Outdated)
		d.Drop()
	}
	for cause, c := range map[string]struct {
		dismiss func(*whatsapptest.Device)
		remedy  string
	}{
		"logged this device out": {(*whatsapptest.Device).Unlink, "pincer channels login"},
		"replaced":               {(*whatsapptest.Device).Replace, "stop the other gateway"},
		"outdated":               {outdated, "update pincer"},
	} {
		t.Run(cause, func(t *testing.T) {
			h := newHome(t)
			bot, w := h.addTelegram(), h.dedicatedWhatsApp()
			h.try("health").wantStatus(1) // stored keys are not health
			gw := h.start()
			gw.waitLog("account connected", "whatsapp")
			c.dismiss(w.device)
			gw.waitLog("account stopped", cause)
			logins := w.device.Logins()
			wantContains(t, h.try("health").wantStatus(1).stdout, "whatsapp/default: stopped", cause, c.remedy)
			bot.ask(ada, "apples")
			wantEqual(t, "logins", w.device.Logins(), logins)
		})
	}
}

func TestWhatsAppShowsPhotosToTheModel(t *testing.T) {
	h := newHome(t)
	w := h.dedicatedWhatsApp()
	h.set(object{"models.providers.test.models": list{object{"id": "small", "input": list{"text", "image"}}}})
	h.start()
	picture := func(width int) []byte {
		var file bytes.Buffer
		must(t, png.Encode(&file, image.NewGray(image.Rect(0, 0, width, 1))))
		return file.Bytes()
	}
	wantPicture := func(r modeltest.Request, width int) {
		t.Helper()
		wantContains(t, strings.Join(r.Messages[len(r.Messages)-1].Images, " "), base64.StdEncoding.EncodeToString(picture(width)))
	}

	mention := whatsapptest.Mention(w.phone, "").GetExtendedTextMessage()
	photo := w.bob.Photo("image/png", picture(1), mention.GetText())
	photo.ImageMessage.ContextInfo = mention.GetContextInfo()
	w.bob.Send(w.family, photo)
	w.wantHeard(w.bob, w.family, "about nothing")
	wantPicture(h.model.Await("<media:image>"), 1)

	w.ada.Send(w.family, w.ada.Photo("image/png", picture(2), ""))
	w.askFamily(w.bob, "that")
	wantPicture(h.model.Await("that?"), 2)
}

func TestWhatsAppKeepsTheTimerAndSeesEdits(t *testing.T) {
	const week = 7 * 24 * time.Hour
	h := newHome(t)
	w := h.dedicatedWhatsApp()
	h.start()
	id := w.ada.Send(w.phone, whatsapptest.Disappearing(week, "meet at 5?"))
	wantEqual(t, "timer", w.wantHeard(w.ada, w.phone, "about 5").Context().GetExpiration(), uint32(week.Seconds()))
	w.ada.Send(w.phone, whatsapptest.Edit(id, "meet at 6"))
	w.ask(w.ada, "when")
	wantOnceInOrder(t, h.model.Await("when?").Last(), "edited", "meet at 6", "when?")
}

func TestWhatsAppOneOffSendLeavesMessagesToTheGateway(t *testing.T) {
	h := newHome(t)
	w := h.dedicatedWhatsApp()
	w.ada.Say(w.phone, "apples?")
	h.run("message", "send", "-t", "whatsapp:"+w.family.ID(), "-m", "**six** sharp, @15550100002")
	wantEqual(t, "text", w.wantHeard(w.ada, w.family).Text(), "*six* sharp, @"+w.ada.JID().User)
	wantEqual(t, "waiting messages", w.device.Waiting(), 1)
	h.start()
	w.wantHeard(w.ada, w.phone, "about apples")
}

func TestWhatsAppLinksAndReconnectsAfterItsVersionHasAged(t *testing.T) {
	h := newHome(t)
	w := h.addWhatsApp()
	h.set(object{"channels.whatsapp": object{"allowFrom": list{w.ada.Number()}, "groupPolicy": "open"}})
	w.server.Release()
	w.device = w.login(w.phone)
	h.start()
	w.askFamily(w.ada, "apples")
	wantContains(t, h.run("sessions", "--json"), `"Family"`)
	w.server.Release()
	w.device.Drop()
	w.ask(w.ada, "pears")
}

func TestWhatsAppTakesNoForwardOrPressedLabelForACommand(t *testing.T) {
	h := newHome(t)
	w := h.dedicatedWhatsApp()
	h.start()
	w.ada.Send(w.phone, whatsapptest.Forward("/new"))
	h.model.Await("someone else's words")
	w.ada.Send(w.phone, whatsapptest.Press("/reset"))
	h.model.Await("/reset")
}

func TestWhatsAppAlbumWithOneMentionIsOneQuestion(t *testing.T) {
	h := newHome(t)
	w := h.dedicatedWhatsApp()
	h.set(object{"models.providers.test.models": list{object{"id": "small", "input": list{"text", "image"}}}})
	h.start()
	mention := whatsapptest.Mention(w.phone, "which one?").GetExtendedTextMessage()
	photo := func(n int, caption string) *waE2E.Message {
		return w.ada.Photo("image/png", channeltest.Picture(n).Data, caption)
	}
	second := photo(1, mention.GetText())
	second.ImageMessage.ContextInfo = mention.GetContextInfo()
	w.ada.SendAlbum(w.family, photo(0, ""), second, photo(2, ""))
	pictures := 0
	for _, message := range h.model.Await("which one?").Messages {
		pictures += len(message.Images)
	}
	wantEqual(t, "pictures in the first request", pictures, 3)
	w.wantHeard(w.ada, w.family, "about one")
	w.askFamily(w.ada, "pears")
}
