package e2e

import (
	"net/http"
	"testing"
	"time"

	"pincer/internal/model/modeltest"
)

func TestStopEndsAHungTurnWhileOtherChatsCarryOn(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.model.On("apples?", modeltest.Reply{Text: "Well,", End: modeltest.Hang})
	h.start()
	bot.DM(ada, "apples?")
	h.model.Await("apples?")
	bot.ask(bob, "pears")

	bot.DM(ada, "/stop")
	bot.wantSent(ada.DM(), "aborted")
	h.model.WaitIdle()
	bot.ask(ada, "plums")
}

func TestHungTurnTimesOutWithANotice(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.set(object{"agents.defaults.timeoutSeconds": 1})
	release := h.model.Hold("apples?")
	gw := h.start()
	bot.DM(ada, "apples?")
	bot.wantSent(ada.DM(), "could not answer")
	gw.waitLog("turn failed", "timeoutSeconds")

	release()
	gw.reload(object{"agents.defaults.timeoutSeconds": nil})
	bot.ask(ada, "pears")
}

func TestShortOutageCostsNoAnswer(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.model.On("apples?",
		modeltest.Reply{Status: http.StatusServiceUnavailable, RetryAfter: time.Second},
		modeltest.Reply{Text: "half a thought", End: modeltest.Break},
	)
	h.start()
	bot.DM(ada, "apples?")
	wantEqual(t, "answer", bot.wantSent(ada.DM()).Text, "about apples")
	bot.ask(ada, "barrier")
	wantLacks(t, h.model.Await("barrier?").Text(), "half a thought")
}

func TestMalformedStreamIsReportedAndTriedAgain(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.model.Respond(func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Text: "half a thought", End: modeltest.Garble}
	})
	gw := h.start()
	bot.DM(ada, "apples?")
	gw.waitLog("waits for its model", "baseUrl")
	wantContains(t, h.try("health").wantStatus(1).stdout, "model test/small: failing", "baseUrl")
	h.model.Respond(answerLastQuestion)
	gw.reload(object{"agents.defaults.userTimezone": "UTC"}) // any reload has it try again at once
	bot.wantSent(ada.DM(), "about apples")
	h.run("health")
}

func TestGatewayWithoutAModelSaysHowToSetOne(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.set(object{"agents": nil, "models": nil})
	gw := h.start()
	gw.waitLog("no model is set", "agents.defaults.model")
	bot.DM(ada, "apples?")
	bot.wantSent(ada.DM(), "agents.defaults.model")

	gw.reload(object{"agents.defaults.model": "echo/echo"})
	bot.DM(ada, "pears?")
	bot.wantSent(ada.DM(), "wiring check", "pears?")
}
