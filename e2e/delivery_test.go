package e2e

import (
	"io"
	"net/http"
	"net/http/httptest"
	"net/http/httputil"
	"net/url"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pincer/internal/channel/telegram/telegramtest"
	"pincer/internal/model/modeltest"
)

func TestRetryAfterIsHonouredAcrossARestart(t *testing.T) {
	const pause = 3 * time.Second
	h := newHome(t)
	bot := h.addTelegram()
	bot.FailNext("sendMessage", telegramtest.TooManyRequests(pause))
	gw := h.start()
	asked := time.Now()
	bot.DM(ada, "apples?")
	gw.waitLog("delivery delayed")
	gw.restart()

	bot.wantSent(ada.DM(), "about apples")
	if waited := time.Since(asked); waited < pause {
		t.Errorf("the reply was sent after %v, within the pause of %v", waited, pause)
	}
	bot.ask(ada, "barrier")
	wantEqual(t, "calls", len(bot.Calls("sendMessage")), 3)
	wantEqual(t, "model calls", len(h.model.Requests("apples?")), 1)
}

// swallowSecondSend returns an API root that passes every call on to the bot's,
// except that the second sendMessage never arrives.
func swallowSecondSend(t *testing.T, bot telegramBot) (apiRoot string, swallowed <-chan struct{}) {
	target, err := url.Parse(bot.APIRoot)
	must(t, err)
	proxy := httputil.NewSingleHostReverseProxy(target)
	proxy.ErrorHandler = func(w http.ResponseWriter, _ *http.Request, _ error) { w.WriteHeader(http.StatusBadGateway) }
	var sends atomic.Int32
	signal := make(chan struct{})
	server := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if !strings.HasSuffix(r.URL.Path, "/sendMessage") || sends.Add(1) != 2 {
			proxy.ServeHTTP(w, r)
			return
		}
		_, _ = io.Copy(io.Discard, r.Body) // or the client's leaving would go unnoticed
		close(signal)
		<-r.Context().Done()
	}))
	t.Cleanup(server.Close)
	return server.URL, signal
}

func TestKillBetweenPartsSendsOnlyTheRest(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	apiRoot, swallowed := swallowSecondSend(t, bot)
	h.set(object{"channels.telegram.apiRoot": apiRoot, "channels.telegram.textChunkLimit": 24})
	h.model.On("story?", modeltest.Reply{Text: "This is part one.\n\nThis is part two.\n\nThis is part three."})
	gw := h.start()
	bot.DM(ada, "story?")
	bot.wantSent(ada.DM(), "part one")
	<-swallowed
	gw.kill()
	h.json("deliveries").want(object{"#": 1, "0.state": "queued", "0.parts": 3, "0.partsSent": 1})

	h.start()
	bot.wantSent(ada.DM(), "part two")
	bot.wantSent(ada.DM(), "part three")
	bot.ask(ada, "barrier")
	wantEqual(t, "model calls", len(h.model.Requests("story?")), 1)
}

func TestFailedReplyIsListedAndWaitsForTheOperator(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	bot.FailNext("sendMessage", telegramtest.Blocked)
	gw := h.start()
	bot.DM(ada, "apples?")
	gw.waitLog("delivery failed", "blocked")
	bot.ask(ada, "pears")

	gw.restart().waitLog("account connected")
	bot.ask(ada, "plums")
	wantEqual(t, "calls", len(bot.Calls("sendMessage")), 3)
	// The last reply may be listed too, until its success is recorded.
	id := h.json("deliveries").want(object{"0.state": "failed", "0.text": "about apples", "0.to.chat": "111"}).at("0.id").String()
	wantContains(t, h.run("deliveries"), id, "failed", "blocked")

	h.json("deliveries", "retry", id).want(object{"id": id, "state": "sent"})
	bot.wantSent(ada.DM(), "about apples")
	wantContains(t, h.run("deliveries"), "Everything has been delivered")
	h.try("deliveries", "retry", id).wantError("no failed delivery")
}

func TestFailedSendIsRetriedOrDiscardedWithoutAGateway(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	fail := func(text string) string {
		failed := h.try("message", "send", "-t", "telegram:111", "-m", text, "--json").wantError("chat not found", "pincer deliveries retry")
		return failed.json().want(object{"state": "failed"}).at("id").String()
	}
	dropped, kept := fail("dropped"), fail("kept")
	bot.Join(ada.DM())
	h.json("deliveries", "discard", dropped).want(object{"id": dropped, "state": "discarded"})
	h.run("deliveries", "retry", kept)
	bot.wantSent(ada.DM(), "kept")
	h.json("deliveries").want(object{"#": 0})
}
