package irc_test

import (
	"log/slog"
	"strings"
	"sync"
	"testing"

	"github.com/google/go-cmp/cmp"
	"go.uber.org/goleak"

	"pincer/internal/channel"
	"pincer/internal/channel/channeltest"
	"pincer/internal/channel/irc"
	"pincer/internal/chat"
)

func TestMain(m *testing.M) { goleak.VerifyTestMain(m) }

func newSettings(rooms ...string) *irc.Settings {
	settings := irc.Descriptor.NewSettings().(*irc.Settings)
	settings.Host, settings.Nick, settings.Rooms = "irc.example", "juniper", rooms
	return settings
}

// A bot is an adapter under test, with its host and its log.
type bot struct {
	t       *testing.T
	adapter channel.Adapter
	host    *channeltest.Host
	run     *channeltest.Conn

	mu  sync.Mutex
	log strings.Builder
}

func open(t *testing.T, settings *irc.Settings) *bot {
	t.Helper()
	// The wrapper hides T.Deadline, which must not be called in virtual time.
	b := &bot{t: t, host: channeltest.NewHost(struct{ testing.TB }{t})}
	var err error
	b.adapter, err = settings.Open(channel.Account{ID: "default", Log: slog.New(slog.NewTextHandler(b, nil))})
	wantNoError(t, err)
	return b
}

func start(t *testing.T, settings *irc.Settings) *bot {
	t.Helper()
	b := open(t, settings)
	b.run = b.host.Start(b.adapter)
	return b
}

func connect(t *testing.T, settings *irc.Settings) *bot {
	t.Helper()
	b := start(t, settings)
	b.host.WaitConnected()
	return b
}

func (b *bot) send(to, text string) error {
	return b.adapter.Send(b.t.Context(), chat.Outbound{To: chat.Address{Chat: to}, Text: text})
}

func (b *bot) Write(p []byte) (int, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.log.Write(p)
}

func (b *bot) logged() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	return b.log.String()
}

func (b *bot) wantLogged(phrases ...string) {
	b.t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(b.logged(), phrase) {
			b.t.Errorf("the log lacks %q:\n%s", phrase, b.logged())
		}
	}
}

func (b *bot) wantNotLogged(phrase string) {
	b.t.Helper()
	if strings.Contains(b.logged(), phrase) {
		b.t.Errorf("the log holds %q:\n%s", phrase, b.logged())
	}
}

func wantEqual[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("(-want +got):\n%s", diff)
	}
}

func wantNoError(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantFailure(t *testing.T, err error, kind channel.Failure) {
	t.Helper()
	wantRemedy(t, err, kind, "")
}

func wantRemedy(t *testing.T, err error, kind channel.Failure, remedy string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want a failure of kind %v", kind)
	}
	if got := channel.Classify(err); got.Kind != kind || !strings.Contains(got.Remedy, remedy) {
		t.Errorf("%q is of kind %v with remedy %q, want kind %v and %q", err, got.Kind, got.Remedy, kind, remedy)
	}
}
