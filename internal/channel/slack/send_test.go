package slack

import (
	"io"
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pincer/internal/channel"
	"pincer/internal/channel/markup"
	"pincer/internal/channel/slack/slacktest"
	"pincer/internal/chat"
)

func TestReplyStartsAThreadButNeverLeavesOne(t *testing.T) {
	f := newFixture(t).start()
	root := f.unheard(general, "", "root")
	inside := f.unheard(general, root, "inside")
	for _, file := range []*chat.File{nil, {Name: "a.txt", Data: []byte("a")}} {
		for thread, quoted := range map[string]string{"": root, root: inside} {
			must(t, f.Send(t.Context(), chat.Outbound{To: chat.Address{Chat: general.ID, Thread: thread}, Text: "hi", File: file, ReplyTo: &chat.Quote{ID: quoted}}))
			want(t, f.slack.NextSent().Thread, root)
		}
	}
}

func TestPlainTextPingsNobodyWhenPostedOrEdited(t *testing.T) {
	f := newFixture(t).start()
	msg := chat.Outbound{To: chat.Address{Chat: ada.ID}, Text: "<!channel> @here", Plain: true}
	id, err := f.Post(t.Context(), msg)
	must(t, err)
	must(t, f.Edit(t.Context(), id, msg))
	for _, parse := range []string{"", "none"} {
		sent := f.slack.NextSent()
		want(t, []string{sent.TS, sent.Text, sent.Params.Get("link_names"), sent.Params.Get("parse")}, []string{id, "&lt;!channel&gt; @here", "false", parse})
	}
	must(t, f.Delete(t.Context(), msg.To, id))
	want(t, f.slack.NextSent().Method, "chat.delete")
	must(t, f.Delete(t.Context(), msg.To, "1.1"))
	want(t, f.slack.Calls("conversations.open"), 1)
}

func TestReactionsGoByName(t *testing.T) {
	f := newFixture(t).start()
	msg := chat.Inbound{Origin: chat.Address{Chat: general.ID}, ID: f.unheard(general, "", "hi")}
	for emoji, name := range map[string]string{"👀": "eyes", "❤️": "heart", "👍🏽": "+1", ":party_parrot:": "party_parrot", "eyes": "eyes"} {
		must(t, f.React(t.Context(), msg, emoji))
		want(t, f.slack.NextSent().Text, name)
	}
}

func TestErrorsAreClassified(t *testing.T) {
	f := newFixture(t).start()
	for code, kind := range map[string]channel.Failure{
		"token_revoked": channel.Unauthorized, "missing_scope": channel.Permanent, "is_archived": channel.Permanent,
		"service_unavailable": channel.Temporary, "ratelimited": channel.Temporary, "fatal_error": channel.Uncertain,
	} {
		f.slack.FailNext("chat.postMessage", slacktest.Failure{Code: code})
		err := f.Send(t.Context(), chat.Outbound{To: chat.Address{Chat: general.ID}, Text: "hi"})
		want(t, []any{err.Error(), channel.Classify(err).Kind}, []any{"chat.postMessage: " + code, kind})
	}
}

func TestThreadStart(t *testing.T) {
	f := newFixture(t).start()
	root := f.unheard(general, "", "a &amp; b")
	f.unheard(general, root, "inside")
	start, err := f.ThreadStart(t.Context(), chat.Inbound{Origin: chat.Address{Chat: general.ID, Thread: root}})
	must(t, err)
	want(t, start, &chat.Quote{ID: root, Sender: chat.Person{ID: "u0ada", Name: "Ada"}, Text: "a & b"})
}

func TestFilesAreFetchedFromSlackOnly(t *testing.T) {
	f := newFixture(t).start()
	elsewhere := httptest.NewServer(http.HandlerFunc(func(http.ResponseWriter, *http.Request) { t.Error("another host was asked") }))
	defer elsewhere.Close()
	fetch := func(file slacktest.File) (io.ReadCloser, error) {
		file.MIME = "image/png"
		f.slack.Post(slacktest.Message{From: ada, In: general, File: &file})
		attachment := f.host.Next().Attachments[0]
		want(t, attachment.Kind, chat.Image)
		return f.Fetch(t.Context(), attachment)
	}
	body, err := fetch(slacktest.File{Data: []byte("png")})
	must(t, err)
	defer body.Close()
	data, _ := io.ReadAll(body)
	want(t, string(data), "png")
	for _, file := range []slacktest.File{{URL: elsewhere.URL}, {MovedTo: elsewhere.URL}, {Data: []byte("<html>Sign in")}} {
		_, err = fetch(file)
		want(t, channel.Classify(err).Kind, channel.Permanent)
	}
}

func TestTrustedAddresses(t *testing.T) {
	api := newClient(defaultSettings())
	for address, trusted := range map[string]bool{
		"https://files.slack.com/a": true, "wss://wss-primary.slack.com/link": true, "http://files.slack.com/a": false,
		"https://slack.com.example/a": false, "https://notslack.com/a": false, "https://files.slack.com@x.example/": false, "": false,
	} {
		if api.trusts(address) != trusted {
			t.Errorf("trusts(%q) is %v", address, !trusted)
		}
	}
}

func TestGovSlackTrustsOnlyItsOwnHosts(t *testing.T) {
	gov, commercial := newClient(&Settings{APIRoot: "https://slack-gov.com/api"}), newClient(defaultSettings())
	const govFile, file = "https://files.slack-gov.com/a", "https://files.slack.com/a"
	want(t, []bool{gov.trusts(govFile), gov.trusts(file), commercial.trusts(govFile)}, []bool{true, false, false})
}

func TestEveryPartOfALongReplyFitsAnEdit(t *testing.T) {
	f := newFixture(t).start()
	to := chat.Address{Chat: ada.ID}
	id, err := f.Post(t.Context(), chat.Outbound{To: to, Text: "draft"})
	must(t, err)
	for _, part := range markup.Render(strings.Repeat("語", 3000), Descriptor.Format) {
		must(t, f.Edit(t.Context(), id, chat.Outbound{To: to, Text: part.Text}))
	}
}

func TestTargets(t *testing.T) {
	for target, address := range map[string]chat.Address{
		"C1": {Chat: "C1"}, "channel:c1:thread:1.5": {Chat: "C1", Thread: "1.5"}, "D1": {Chat: "D1"}, "user:u1": {Chat: "U1"}, "<@W1>": {Chat: "W1"},
		"#general": {}, "user:C1": {}, "channel:U1": {}, "C1:thread:x": {}, "channel:": {},
	} {
		got, err := parseTarget(target)
		want(t, []any{got, err != nil}, []any{address, address.Chat == ""})
	}
}

func TestSettingsNameTheKeyAtFault(t *testing.T) {
	for key, spoil := range map[string]func(*Settings){
		"signingSecret": func(s *Settings) { s.Mode, s.SigningSecret = httpMode, " \n" },
		"mode":          func(s *Settings) { s.Mode = "relay" },
		"botToken":      func(s *Settings) { s.BotToken = "" },
		"appToken":      func(s *Settings) { s.AppToken = " " },
		"webhookPath":   func(s *Settings) { s.WebhookPath = "events" },
		"apiRoot":       func(s *Settings) { s.APIRoot = "slack.com" },
	} {
		s := defaultSettings()
		s.BotToken, s.AppToken = "xoxb-1", "xapp-1"
		spoil(s)
		if err := s.Validate(); err == nil || !strings.HasPrefix(err.Error(), key) {
			t.Errorf("%s: got %v", key, err)
		}
	}
}

func TestNoPreviewOverridesTheSettingsAndKeepsLinksOutOfEdits(t *testing.T) {
	f := newFixture(t)
	f.settings.UnfurlLinks = true
	f.start()
	msg := chat.Outbound{To: chat.Address{Chat: ada.ID}, Text: "https://example.test", NoPreview: true}
	id, err := f.Post(t.Context(), msg)
	must(t, err)
	params := f.slack.NextSent().Params
	want(t, []string{params.Get("unfurl_links"), params.Get("unfurl_media")}, []string{"false", "false"})
	for _, msg.Text = range []string{"<https://example.test|see>", "see example.test/a"} {
		want(t, channel.Classify(f.Edit(t.Context(), id, msg)).Kind, channel.Permanent)
	}
	want(t, f.slack.Calls("chat.update"), 0)
	msg.Text = "No link. It costs 1.50, i.e. little."
	must(t, f.Edit(t.Context(), id, msg))
}
