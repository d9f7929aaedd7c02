package e2e

import (
	"io/fs"
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pincer/internal/channel/telegram/telegramtest"
	"pincer/internal/model/modeltest"
)

func TestOnePersonsSecretStaysOutOfAnothersRequest(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.start()
	bot.ask(ada, "swordfish")
	bot.ask(bob, "marlin")
	bot.ask(ada, "barrier")
	wantLacks(t, h.model.Await("marlin?").Text(), "swordfish")
	wantLacks(t, h.model.Await("barrier?").Text(), "marlin")

	wantLacks(t, h.run("config", "validate"), "session.dmScope")
	h.set(object{"session.dmScope": "main"})
	wantContains(t, h.run("config", "validate"), "warning", "session.dmScope")
}

func TestOnlyTheOwnerIsToldWhyAModelFails(t *testing.T) {
	const detail = "req_4711 in /srv/models"
	for name, failure := range map[string]modeltest.Reply{
		"server error": {Status: http.StatusInternalServerError, Text: detail, RetryAfter: time.Hour},
		"quota":        {Status: http.StatusTooManyRequests, Text: "insufficient_quota " + detail},
		"bad key":      {Status: http.StatusUnauthorized, Text: modelKey + " is wrong: " + detail},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			bot := h.addTelegram()
			h.model.On("apples?", failure)
			gw := h.start()
			bot.ask(ada, "pears") // Telegram lets a bot write only to those who have written to it
			bot.DM(bob, "apples?")
			sent := map[int64]string{}
			for range 2 {
				next := bot.NextSent()
				sent[next.Chat] = next.Text
			}
			wantLacks(t, sent[bob.ID], "req_", "/srv", "quota", "test/small")
			wantContains(t, sent[bob.ID], "kept your message")
			wantContains(t, sent[ada.ID], detail)
			wantLacks(t, sent[ada.ID], modelKey)
			gw.waitLog("waits for its model", detail)
			wantLacks(t, gw.log()+h.run("why"), modelKey)
		})
	}
}

func TestBotTokenAppearsInNoOutput(t *testing.T) {
	for name, failure := range map[string]telegramtest.Failure{
		"timeout":           telegramtest.Hang,
		"cut connection":    telegramtest.HangUp,
		"page with the URL": telegramtest.BadGateway,
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			bot := h.addTelegram()
			h.set(object{"channels.telegram.timeoutSeconds": 1})
			restore := bot.Fail("getMe", failure)
			gw := h.start("--verbose")
			gw.waitLog("account disconnected")
			output := h.run("status") + h.run("status", "--json")

			restore()
			bot.Fail("sendMessage", failure)
			bot.DM(ada, "apples?")
			gw.waitLog("delivery delayed")
			gw.stop()
			output += h.run("deliveries") + h.run("deliveries", "--json") + h.run("why") + h.run("config", "validate")
			wantLacks(t, output+gw.log(), bot.secret())
		})
	}
	t.Run("unreachable", func(t *testing.T) {
		h := newHome(t)
		bot := h.addTelegram()
		h.set(object{"channels.telegram.apiRoot": "http://" + loopback(freePort(t))})
		gw := h.start("--verbose")
		gw.waitLog("account disconnected", "refused")
		wantLacks(t, h.run("status")+gw.log(), bot.secret())
	})
}

func TestStateIsReadableByItsUserAlone(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.set(object{"logging.file": filepath.Join(h.state, "logs", "gateway.log")})
	h.start()
	bot.ask(ada, "apples")
	h.run("sessions")
	h.run("why")

	must(t, filepath.Walk(h.state, func(path string, info fs.FileInfo, err error) error {
		if err != nil {
			return err
		}
		if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
		return nil
	}))
	_, err := os.Stat(filepath.Join(h.state, "agents", "main", "agent", "pincer-agent.sqlite"))
	must(t, err)
}

func TestEveryCommandThatShowsASessionMasksAKeyInIt(t *testing.T) {
	h := newHome(t)
	h.model.On("recite", modeltest.Reply{Text: "it is " + modelKey})
	wantContains(t, h.run("agent", "-m", "recite "+modelKey), "it is [redacted]")
	for _, args := range []string{"show main", "show main --json", "export main", "export main --format json", "search recite", "search it is --json"} {
		output := h.run(append([]string{"sessions"}, strings.Fields(args)...)...)
		wantContains(t, output, "[redacted]")
		wantLacks(t, output, modelKey)
	}
}
