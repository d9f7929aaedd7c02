package e2e

import (
	"os"
	"syscall"
	"testing"
)

func TestReloadKeepsAnUnchangedConnection(t *testing.T) {
	h := newHome(t)
	bot, sales := h.addTelegram(), newTelegramBot(t, "sales_bot")
	gw := h.start()
	bot.ask(ada, "apples")

	gw.reload(object{"channels.telegram.allowFrom": list{cyd.ID}, "channels.telegram.accounts.sales": sales.account()})
	bot.DM(bob, "refused?")
	bot.ask(cyd, "pears")
	sales.ask(ada, "prices")
	gw.signal(syscall.SIGHUP)
	gw.waitLog("config reloaded")
	bot.ask(cyd, "plums")
	wantEqual(t, "connections", len(bot.Calls("getMe")), 1)
	wantEqual(t, "model calls for the sender who was removed", len(h.model.Requests("refused?")), 0)
}

func TestKeyThatIsNotActedOnIsNamedAtStart(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.set(object{"channels.telegram.retiredOption": true})
	h.start().waitLog("WARN", "channels.telegram.retiredOption")
	bot.ask(ada, "apples")
}

func TestBrokenEditLeavesTheLastGoodConfigInForce(t *testing.T) {
	const broken = "{\n  channels: {\n    telegram: oops\n"
	h := newHome(t)
	bot := h.addTelegram()
	gw := h.start()
	h.write(h.configPath(), broken)
	gw.waitLog("not reloaded", "openclaw.json:3")
	bot.ask(ada, "apples")
	h.json("status").want(object{"running": true, "accounts.0.state": "connected"})
	text, err := os.ReadFile(h.configPath())
	must(t, err)
	wantEqual(t, "the file", string(text), broken)

	gw.reload(object{"agents.defaults.model": "test/large"})
	bot.ask(ada, "pears")
	wantEqual(t, "model", h.model.Await("pears?").Model, "large")
}
