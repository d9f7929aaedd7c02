package slack

import (
	"log/slog"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pincer/internal/channel"
	"pincer/internal/channel/channeltest"
	"pincer/internal/channel/slack/slacktest"
)

type object = slacktest.Object

var (
	ada     = slacktest.User{ID: "U0ADA", Name: "Ada"}
	general = slacktest.Room{ID: "C0GENERAL", Name: "general"}
)

type fixture struct {
	*adapter // set by start
	t        *testing.T
	slack    *slacktest.Server
	host     *channeltest.Host
	settings *Settings
	dir      string
	conn     *channeltest.Conn
}

func newFixture(t *testing.T) *fixture { return newFixtureFor(t, channeltest.NewHost(t)) }

func newFixtureFor(t *testing.T, host *channeltest.Host) *fixture {
	f := &fixture{t: t, slack: slacktest.NewServer(t), host: host, settings: defaultSettings(), dir: t.TempDir()}
	f.settings.BotToken, f.settings.AppToken, f.settings.APIRoot = slacktest.BotToken, slacktest.AppToken, f.slack.APIRoot
	return f
}

func (f *fixture) overHTTP() *fixture {
	f.settings.Mode, f.settings.SigningSecret = httpMode, slacktest.SigningSecret
	f.slack.PostEventsTo(f.host.WebhookURL(f.settings.WebhookPath))
	return f
}

// start connects a new adapter, as a new process would.
func (f *fixture) start() *fixture {
	f.t.Helper()
	must(f.t, f.settings.Validate())
	f.adapter = newAdapter(*f.settings, channel.Account{Dir: f.dir, Log: slog.New(slog.DiscardHandler)})
	f.conn = f.host.Start(f.adapter)
	f.host.WaitConnected()
	return f
}

// unheard writes a message of which no event tells, and returns its ts.
func (f *fixture) unheard(in slacktest.Room, thread, text string) string {
	message, _ := f.slack.Write(slacktest.Message{From: ada, In: in, Thread: thread, Text: text})
	return message["ts"].(string)
}

// wantNothingMore proves with a later message that the host got nothing else.
func (f *fixture) wantNothingMore() {
	f.t.Helper()
	f.slack.DM(ada, "barrier")
	want(f.t, f.host.Next().Text, "barrier")
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func want[T any](t testing.TB, got, wanted T) {
	t.Helper()
	if diff := cmp.Diff(wanted, got); diff != "" {
		t.Fatalf("(-want +got):\n%s", diff)
	}
}

func newAdapter(s Settings, account channel.Account) *adapter {
	opened, _ := s.Open(account) // it cannot fail
	return opened.(*adapter)
}
