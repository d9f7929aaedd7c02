package e2e

import (
	"fmt"
	"net/http"
	"strings"
	"testing"

	"pincer/internal/channel/telegram/telegramtest"
	"pincer/internal/model/modeltest"
)

const (
	contextMarker = "[Chat messages since your last reply - for context]"
	currentMarker = "[Current message - respond to this]"
)

func TestDirectChatIsAnsweredWithItsHistory(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	gw := h.start()
	bot.ask(ada, "apples")
	gw.restart()
	bot.ask(ada, "pears")

	first, second := h.model.Await("apples?"), h.model.Await("pears?")
	wantOnceInOrder(t, second.Text(), "apples?", "about apples", "pears?")
	wantEqual(t, "model", second.Model, "small")
	wantEqual(t, "authorization", second.Header.Get("Authorization"), "Bearer "+modelKey)
	wantEqual(t, "system prompt", second.Messages[0].Content, first.Messages[0].Content)
}

func TestGroupChatterIsContextOnceAndSurvivesAKill(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	gw := h.start()
	bot.Say(club, ada, "chapter one")
	bot.Say(club, bob, "chapter two")
	bot.Say(club, ada, "chapter three")
	bot.WaitAcknowledged()
	h.json("sessions").want(object{"count": 0})
	gw.kill()

	h.start()
	bot.askIn(club, bob, "ending")
	request := h.model.Await("ending?")
	wantOnceInOrder(t, request.Last(), contextMarker, "chapter one", "chapter two", "chapter three", currentMarker, "ending?", "[from: Bob")
	wantContains(t, request.Messages[0].Content, club.Title)

	bot.askIn(club, ada, "sequel")
	wantLacks(t, h.model.Await("sequel?").Last(), contextMarker, "chapter")
	wantEqual(t, "model calls", len(h.model.Requests("")), 2)
}

func TestEveryStoredGroupLineNamesItsSender(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.start()
	bot.Say(club, bob, "I keep bees")
	bot.askIn(club, ada, "honey")
	bot.askIn(club, bob, "wax")

	text := h.model.Await("wax?").Text()
	for said, sender := range map[string]string{"I keep bees": "Bob", "honey?": "Ada", "wax?": "Bob"} {
		before, _, _ := strings.Cut(text, said)
		wantContains(t, before[strings.LastIndex(before, "\n")+1:], sender)
	}
}

func TestReplyToTheBotWakesItAndCarriesTheQuote(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.start()
	bot.Say(club, ada, "@crab_bot apples?")
	answer := bot.wantSent(club, "about apples")
	bot.Post(telegramtest.Message{From: bob, Chat: club, Text: "cider?", ReplyTo: answer.ID})
	bot.wantSent(club, "about cider")
	wantOnceInOrder(t, h.model.Await("cider?").Last(), "cider?", "[Replying to ", "about apples")
}

func TestWebhookReceivesAcrossARestartAndNeedsItsSecret(t *testing.T) {
	h := newHome(t)
	bot, port := h.addTelegram(), freePort(t)
	url := "http://" + loopback(port) + "/telegram-webhook"
	h.set(object{"channels.telegram.webhookUrl": url, "channels.telegram.webhookPort": port, "channels.telegram.webhookSecret": "hook-secret"})
	gw := h.start()
	bot.ask(ada, "apples")

	update := `{"update_id":99,"message":{"message_id":99,"date":1,"from":{"id":111},"chat":{"id":111,"type":"private"},"text":"unsigned?"}}`
	response, err := http.Post(url, "application/json", strings.NewReader(update))
	must(t, err)
	must(t, response.Body.Close())
	wantEqual(t, "status without the secret", response.StatusCode, http.StatusUnauthorized)

	gw.stop()
	bot.DM(ada, "pears?")
	gw = h.start()
	bot.wantSent(ada.DM(), "about pears")
	wantLacks(t, h.model.Await("pears?").Text(), "unsigned")
	wantEqual(t, "polls", len(bot.Calls("getUpdates")), 0)

	gw.reload(object{"channels.telegram.webhookUrl": nil})
	bot.ask(ada, "plums")
	wantEqual(t, "webhook after going back to polling", bot.Webhook().URL, "")
}

func TestForumAnswersStayInTheirTopic(t *testing.T) {
	h := newHome(t)
	bot, forum := h.addTelegram(), telegramtest.Forum(-100600, "Garden")
	gw := h.start()
	h.model.On("roses?", modeltest.Reply{Text: strings.Repeat("rose ", 1000) + "end"})
	bot.Post(telegramtest.Message{From: ada, Chat: forum, Topic: 42, Text: "@crab_bot roses?"})
	wantEqual(t, "topic of the first part", bot.wantSent(forum, "rose").Topic, 42)
	wantEqual(t, "topic of the second part", bot.wantSent(forum, "end").Topic, 42)
	h.json("sessions", "show", "agent:main:telegram:group:-100600:topic:42").want(object{"lastRoute.threadId": "42"})

	bot.Say(forum, ada, "@crab_bot weeds?")
	wantEqual(t, "topic in General", bot.wantSent(forum, "about weeds").Topic, 0)

	bot.FailNext("sendMessage", telegramtest.BadRequest("message thread not found"))
	bot.Post(telegramtest.Message{From: ada, Chat: forum, Topic: 43, Text: "@crab_bot tulips?"})
	gw.waitLog("delivery failed")
	bot.ask(ada, "barrier")
}

func TestLongAnswerArrivesWholeAndInOrder(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	var prose, code strings.Builder
	for i := range 150 {
		fmt.Fprintf(&prose, "Step %d: a < b & c 🦀🦀 holds.\n\n", i)
		fmt.Fprintf(&code, "if x%d < y && z { crab(\"🦀\") }\n", i)
	}
	h.model.On("", modeltest.Reply{Text: prose.String() + "```go\n" + code.String() + "```\n\n**Finis**"})
	h.start()
	bot.DM(ada, "everything?")

	var whole string
	for !strings.Contains(whole, "Finis") {
		part := bot.wantSent(ada.DM())
		if whole += part.Text + "\n"; strings.Contains(part.Text, "crab(") {
			wantContains(t, part.HTML, "<pre>")
		}
	}
	words := func(text string) string { return strings.Join(strings.Fields(text), " ") }
	wantEqual(t, "text", words(whole), words(prose.String()+code.String()+"Finis"))
	wantEqual(t, "calls, refused ones included", len(bot.Calls("sendMessage")), len(bot.AllSent()))
}

func TestRejectedMarkupIsResentOnceAsPlainText(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.model.On("", modeltest.Reply{Text: "**a** < b"})
	bot.FailNext("sendMessage", telegramtest.BadMarkup)
	h.start()
	bot.DM(ada, "order?")
	sent := bot.wantSent(ada.DM(), "a < b")
	wantEqual(t, "HTML", sent.HTML, "")
	bot.ask(ada, "barrier")
	wantEqual(t, "calls", len(bot.Calls("sendMessage")), 3)
}

func TestPollingConflictShowsInStatusAndPassesByItself(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	gw := h.start()
	bot.WaitPolling()
	restore := bot.Fail("getUpdates", telegramtest.Conflict)
	bot.EndPoll(telegramtest.Conflict)
	gw.waitLog("account disconnected", "409")
	h.json("status").want(object{"running": true, "accounts.0.state": "reconnecting"})
	wantContains(t, h.run("status"), "telegram/default", "Conflict", "Another program")

	restore()
	bot.ask(ada, "apples")
	h.json("status").want(object{"accounts.0.state": "connected"})

	for seconds := 30; seconds < 33; seconds++ {
		bot.WaitPolling()
		gw.reload(object{"channels.telegram.timeoutSeconds": seconds})
	}
	bot.ask(ada, "pears")
	wantEqual(t, "polls open at once", bot.MaxConcurrentPolls(), 1)
}

func TestRevokedTokenStopsItsAccountOnly(t *testing.T) {
	h := newHome(t)
	bot, sales := h.addTelegram(), newTelegramBot(t, "sales_bot")
	h.set(object{"channels.telegram.accounts.sales": sales.account()})
	sales.Revoke()
	h.start().waitLog("account stopped", "sales")
	wantContains(t, h.run("status"), "telegram/sales: stopped", "@BotFather")
	bot.ask(ada, "apples")
}

func TestGroupKeepsItsSettingsWhenItBecomesASupergroup(t *testing.T) {
	h := newHome(t)
	bot, group := h.addTelegram(), telegramtest.Chat{ID: -5001, Type: "group", Title: "Family"}
	h.set(object{"channels.telegram.groups.-5001.requireMention": false})
	gw := h.start()
	bot.Say(group, ada, "apples?")
	bot.wantSent(group, "about apples")

	supergroup := bot.Migrate(group, -1005001, ada)
	gw.waitLog("=-5001", "=-1005001")
	gw.restart()
	bot.Say(supergroup, ada, "pears?")
	bot.wantSent(supergroup, "about pears")
	wantContains(t, h.model.Await("pears?").Text(), "about apples")
}

func TestCommandInAGroupRunsOnlyForTheBotItNames(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.start()
	bot.Say(club, bob, "/status@other_bot")
	bot.Say(club, bob, "/STATUS@Crab_Bot")
	bot.wantSent(club, "Activation: mention")
	bot.askIn(club, bob, "barrier")
}

func TestTypingEndsWithItsTurn(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	typingFor := func(user telegramtest.User) (n int) {
		for _, call := range bot.Calls("sendChatAction") {
			if call.Int("chat_id") == user.ID {
				n++
			}
		}
		return n
	}
	h.start()
	h.model.On("pears?", modeltest.Reply{Text: " "}, modeltest.Reply{Text: " "})
	for _, topic := range []string{"apples?", "pears?"} {
		release, before := h.model.Hold(topic), typingFor(ada)
		bot.DM(ada, topic)
		bot.WaitCalls("sendChatAction", before+1)
		release()
		bot.wantSent(ada.DM())
	}

	// By the time that a later turn renews its signal, Ada's would have too.
	before := typingFor(ada)
	h.model.Hold("plums?")
	bot.DM(bob, "plums?")
	bot.WaitCalls("sendChatAction", before+2)
	wantEqual(t, "typing calls for the turns that ended", typingFor(ada), before)
}

func TestFailingTypingHoldsNothingUpAndStopsWhenUnauthorized(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	gw := h.start("--verbose")
	bot.FailNext("sendChatAction", telegramtest.Hang)
	bot.Fail("sendChatAction", telegramtest.Unauthorized)
	for i := range 4 {
		release := h.model.Hold("")
		bot.DM(ada, fmt.Sprintf("round%d?", i))
		if bot.WaitCalls("sendChatAction", i+1); i > 0 {
			gw.waitLog("indicator failed", "401")
		}
		release()
		bot.wantSent(ada.DM(), "about round")
	}
	before := len(bot.Calls("sendChatAction"))
	bot.ask(ada, "apples")
	bot.ask(ada, "pears")
	wantEqual(t, "typing calls", len(bot.Calls("sendChatAction")), before)
}
