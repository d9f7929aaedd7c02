package e2e

import (
	"strings"
	"testing"
)

func TestEmptyAllowlistRefusesEveryone(t *testing.T) {
	for name, allowFrom := range map[string]any{"empty": list{}, "missing": nil} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			bot := h.addTelegram()
			h.set(object{"channels.telegram.allowFrom": allowFrom})
			gw := h.start()
			bot.DM(ada, "apples?")
			bot.Say(club, bob, "@crab_bot pears?")
			bot.Say(club, ada, "/status")
			bot.WaitAcknowledged()
			gw.stop()

			h.json("sessions").want(object{"count": 0})
			wantEqual(t, "model calls", len(h.model.Requests("")), 0)
			wantEqual(t, "messages sent", len(bot.AllSent()), 0)
		})
	}
}

func TestGroupAmongSendersIsPointedOutAndRefusalsAreLogged(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.set(object{"channels.telegram.groupAllowFrom": list{club.ID}})
	wantContains(t, h.run("config", "validate"), "channels.telegram.groupAllowFrom[0]", "channels.telegram.groups")

	gw := h.start()
	for range 5 {
		bot.Say(club, bob, "@crab_bot apples?")
	}
	bot.ask(bob, "barrier")
	gw.stop()
	gw.waitLog("message refused", "chat=-100500", "sender=222", "reason=", "groupAllowFrom")
	wantEqual(t, "lines about the refusal", strings.Count(gw.log(), "message refused"), 1)
}

// requestPairing has the stranger write, and returns the code that they are told.
func requestPairing(h *home, bot telegramBot) string {
	h.t.Helper()
	bot.DM(cyd, "knock knock")
	notice := bot.wantSent(cyd.DM(), "pincer pairing approve telegram")
	code := h.json("pairing", "list", "telegram").want(object{"channel": "telegram", "requests.#": 1, "requests.0.id": "333"}).at("requests.0.code").String()
	wantContains(h.t, notice.Text, code)
	return code
}

func TestPairingOpensDirectChatsOnlyUntilRevoked(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.set(object{"channels.telegram.dmPolicy": nil, "channels.telegram.groupAllowFrom": list{ada.ID}})
	h.start()
	code := requestPairing(h, bot)
	bot.DM(cyd, "knock again") // earns no second code
	bot.WaitAcknowledged()
	wantContains(t, h.run("pairing", "list"), code, "Cyd")

	h.json("pairing", "approve", "telegram", code, "--notify").want(object{"id": "333", "owner": false})
	bot.wantSent(cyd.DM(), "You are in")
	h.json("pairing", "list", "telegram").want(object{"requests": list{}})
	bot.ask(cyd, "apples")
	wantLacks(t, h.model.Await("apples?").Text(), "knock")

	bot.Say(club, cyd, "@crab_bot pears?")
	bot.Say(club, cyd, "/status@crab_bot")
	bot.askIn(club, ada, "barrier")
	wantLacks(t, h.model.Await("barrier?").Text(), "pears")

	h.json("pairing", "revoke", "telegram", "333").want(object{"channel": "telegram", "accountId": "default", "id": "333"})
	requestPairing(h, bot)
}

func TestASenderApprovedAsOwnerWhileTheGatewayIsDownBecomesOne(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.set(object{"commands": nil, "channels.telegram.dmPolicy": nil, "channels.telegram.allowFrom": nil})
	gw := h.start()
	gw.waitLog("no owner", "commands.ownerAllowFrom")
	code := requestPairing(h, bot)
	gw.stop()

	h.json("pairing", "list", "telegram").want(object{"requests.0.code": code})
	h.try("pairing", "approve", "telegram", code).wantError("--owner", "--guest")
	wantContains(t, h.run("pairing", "approve", "telegram", strings.ToLower(code), "--owner"), "333", "owner")
	h.try("pairing", "approve", "telegram", code).wantError("no open request", "pincer pairing list")

	h.start()
	bot.ask(cyd, "apples")
	h.json("sessions").want(object{"count": 1, "sessions.0.key": "agent:main:main"})
}
