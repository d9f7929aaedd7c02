package e2e

import (
	"net/http"
	"os"
	"path/filepath"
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

func TestAReloadThatFailsKeepsTheOldToken(t *testing.T) {
	const oldToken, newToken = "the-old-gateway-token", "the-new-gateway-token"
	h := newHome(t)
	h.set(object{"gateway.auth.token": oldToken})
	gw := h.start()
	status := func(token string) int {
		req, err := http.NewRequestWithContext(t.Context(), http.MethodGet, "http://"+loopback(h.config["gateway"].(object)["port"].(int))+"/metrics", nil)
		must(t, err)
		req.Header.Set("Authorization", "Bearer "+token)
		response, err := http.DefaultClient.Do(req)
		must(t, err)
		defer response.Body.Close()
		return response.StatusCode
	}
	damaged := filepath.Join(h.dir, "damaged")
	h.write(filepath.Join(damaged, "pincer-agent.sqlite"), "This is not a database, and it is long enough to be read as one.")

	h.set(object{"gateway.auth.token": newToken, "agents.list": list{object{"id": "main", "agentDir": damaged}}})
	gw.waitLog("not reloaded")
	wantEqual(t, "the answers to the old and the new token", [2]int{status(oldToken), status(newToken)}, [2]int{200, 401})

	gw.reload(object{"agents.list": nil})
	wantEqual(t, "the answers to the old and the new token", [2]int{status(oldToken), status(newToken)}, [2]int{401, 200})
}

func TestWhatsAppThatWasLinkedBeforeItWasAddedStartsWithoutARestart(t *testing.T) {
	h := newHome(t)
	w := h.addWhatsApp()
	gw := h.start()
	h.try("channels", "logout", "--channel", "whatsapp")
	w.device = w.login(w.phone)
	gw.reload(object{"channels.whatsapp.allowFrom": list{w.ada.Number()}})
	w.ask(w.ada, "apples")
}
