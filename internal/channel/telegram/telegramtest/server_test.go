package telegramtest_test

import (
	"encoding/json"
	"net/http"
	"net/url"
	"strings"
	"testing"

	"pincer/internal/channel/telegram/telegramtest"
)

var ada = telegramtest.User{ID: 111, Name: "Ada"}

type answer struct {
	Description string
	Result      json.RawMessage
}

func call(t *testing.T, bot *telegramtest.Bot, method, query string) (a answer) {
	t.Helper()
	resp, err := http.Post(bot.APIRoot+"/bot"+bot.Token+"/"+method, "application/x-www-form-urlencoded", strings.NewReader(query))
	if err != nil {
		t.Fatal(err)
	}
	defer resp.Body.Close()
	if err := json.NewDecoder(resp.Body).Decode(&a); err != nil {
		t.Fatal(err)
	}
	return a
}

func TestRefusals(t *testing.T) {
	bot := telegramtest.NewServer(t).AddBot("crab_bot")
	bot.Join(ada.DM(), telegramtest.Forum(-1, "Forum"), telegramtest.Group(-2, "Group"))
	for query, want := range map[string]string{
		"chat_id=222&text=hi":                                    "chat not found",
		"chat_id=111&text=+":                                     "text is empty",
		"chat_id=111&text=a<b&parse_mode=HTML":                   "can't parse entities",
		"chat_id=-1&text=hi&message_thread_id=1":                 "thread not found",
		"chat_id=-2&text=hi&message_thread_id=5":                 "thread not found",
		`chat_id=111&text=hi&reply_parameters={"message_id":9}`:  "to be replied not found",
		"chat_id=111&text=" + strings.Repeat("\U0001F980", 2049): "too long",
	} {
		if got := call(t, bot, "sendMessage", query).Description; !strings.Contains(got, want) {
			t.Errorf("%.60s: got %q, want %q", query, got, want)
		}
	}
	if got := call(t, bot, "setWebhook", "url="+url.QueryEscape("https://example.test/")).Description; got == "" {
		t.Error("a webhook beyond loopback was accepted")
	}
	if sent := bot.AllSent(); len(sent) > 0 {
		t.Errorf("accepted %+v", sent)
	}
}

func TestUpdatesStayWithTheirBotUntilAcknowledged(t *testing.T) {
	server := telegramtest.NewServer(t)
	bot, other := server.AddBot("crab_bot"), server.AddBot("other_bot")
	bot.Edit(ada.DM(), bot.DM(ada, "at 5"), "at 6")
	for _, c := range []struct {
		bot         *telegramtest.Bot
		query       string
		at5, edited bool
	}{
		{other, "", false, false},
		{bot, "", true, true},
		{bot, "limit=1", true, false},
		{bot, "offset=2", false, true},
		{bot, "", false, true},
	} {
		got := string(call(t, c.bot, "getUpdates", c.query).Result)
		if strings.Contains(got, "at 5") != c.at5 || strings.Contains(got, "edited_message") != c.edited {
			t.Errorf("@%s with %q got %s", c.bot.Username, c.query, got)
		}
	}
}

func TestParseHTML(t *testing.T) {
	const valid = `<a href="https://example.test/?a=1&amp;b">x</a><pre><code class="language-go">&lt;&#38;</code></pre><blockquote expandable>🦀</blockquote>`
	if got, err := telegramtest.ParseHTML(valid); got != "x<&🦀" || err != nil {
		t.Errorf("got %q, %v", got, err)
	}
	for _, invalid := range []string{"a < b", "a > b", "a & b", "&nbsp;", "<p>x</p>", "<b>x", "x</b>", "<b><i>x</b></i>", "<span>x</span>"} {
		if got, err := telegramtest.ParseHTML(invalid); err == nil {
			t.Errorf("%q was read as %q", invalid, got)
		}
	}
}
