package connection_test

import (
	"cmp"
	"context"
	"errors"
	"io"
	"log/slog"
	"net/http"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/config/configtest"
	"pincer/internal/deliver/connection"
)

// A rig is a supervisor of accounts on one fake platform, in virtual time.
type rig struct {
	*connection.Supervisor
	t    *testing.T
	site *configtest.Site

	mu            sync.Mutex
	runs, running int
	sendOnly      bool
	// failures end the next connections, one each.
	failures []error
}

var at = chat.Address{Channel: "test", Account: "default"}

const configured = `{ channels: { test: {} } }`

func inRig(t *testing.T, test func(*rig)) {
	site := configtest.New(t)
	synctest.Test(t, func(t *testing.T) {
		r := &rig{t: t, site: site, Supervisor: connection.NewSupervisor(nil, nil, slog.New(slog.DiscardHandler))}
		site.Catalog = channel.Catalog{{ID: "test", Label: "Test", NewSettings: func() channel.Settings { return &settings{rig: r} }}}
		defer r.Stop()
		test(r)
	})
}

func (r *rig) serve(text string) {
	r.Serve(r.site.With(text))
	synctest.Wait()
}

// want checks the account's state, which is empty if it has no connection, and how often it has been run.
func (r *rig) want(state connection.State, runs int) {
	r.t.Helper()
	synctest.Wait()
	var status connection.Status
	if c := r.Find(at); c != nil {
		status = c.Status()
	}
	r.mu.Lock()
	defer r.mu.Unlock()
	if status.State != state || r.runs != runs {
		r.t.Fatalf("got %+v after %d runs, want %q after %d", status, r.runs, state, runs)
	}
}

// relink starts a change that ends with its context or when end is called.
func (r *rig) relink() (end func() error) {
	cfg, finish, result := r.site.With(configured), make(chan struct{}), make(chan error, 1)
	go func() {
		result <- r.Relink(r.t.Context(), cfg.Paths, cfg.Accounts()[0], func(ctx context.Context, _ channel.Linker) error {
			select {
			case <-finish:
			case <-ctx.Done():
			}
			return ctx.Err()
		})
	}()
	synctest.Wait()
	return func() error {
		close(finish)
		return <-result
	}
}

type settings struct {
	Server string `config:"server"`
	rig    *rig
}

func (*settings) Validate() error  { return nil }
func (*settings) Identity() string { return "" }
func (s *settings) Open(account channel.Account) (channel.Adapter, error) {
	s.rig.sendOnly = account.SendOnly
	return adapter{rig: s.rig}, nil
}

type adapter struct {
	channel.Linker
	*rig
}

func (adapter) Send(context.Context, chat.Outbound) error { return errors.ErrUnsupported }

var errPanic = errors.New("panic instead")

func (a adapter) Run(ctx context.Context, host channel.Host) error {
	a.mu.Lock()
	a.runs++
	failure := cmp.Or(a.failures...)
	a.failures = a.failures[min(1, len(a.failures)):]
	if failure == nil {
		a.running++
	}
	if a.running > 1 {
		a.t.Error("two connections compete for the account")
	}
	a.mu.Unlock()
	if errors.Is(failure, errPanic) {
		panic("a bug")
	} else if failure != nil {
		return failure
	}
	host.Connected(chat.Self{})
	<-ctx.Done()
	a.mu.Lock()
	defer a.mu.Unlock()
	a.running--
	return nil
}

func TestAConnectionLastsUntilItsSettingsChange(t *testing.T) {
	inRig(t, func(r *rig) {
		r.serve(configured)
		r.serve(`{ channels: { test: { dmPolicy: "disabled" } } }`)
		r.want(connection.Connected, 1)
		r.serve(`{ channels: { test: { server: "other" } } }`)
		r.want(connection.Connected, 2)
		r.serve(`{}`)
		r.want("", 2)
	})
}

func TestAFailureIsRetriedAfterThePlatformsWaitAndSoIsAPanic(t *testing.T) {
	inRig(t, func(r *rig) {
		r.failures = []error{&channel.Error{Err: io.EOF, RetryAfter: time.Hour}, errPanic}
		r.serve(configured)
		<-time.After(59 * time.Minute)
		r.want(connection.Reconnecting, 1)
		<-time.After(2 * time.Minute)
		r.want(connection.Connected, 3)
	})
}

func TestRefusedCredentialsStopAnAccountUntilAReload(t *testing.T) {
	inRig(t, func(r *rig) {
		r.failures = []error{&channel.Error{Kind: channel.Unauthorized, Err: io.EOF, Remedy: "get a new token"}}
		r.serve(configured)
		<-time.After(time.Hour)
		r.want(connection.Stopped, 1)
		if remedy := r.Find(at).Status().Remedy; remedy != "get a new token" {
			t.Errorf("got the remedy %q", remedy)
		}
		r.serve(configured)
		r.want(connection.Connected, 2)
	})
}

func TestAnAccountThatWasRelinkedBeforeItWasConfiguredStartsOnceItIs(t *testing.T) {
	inRig(t, func(r *rig) {
		r.serve(`{}`)
		if err := r.relink()(); err != nil {
			t.Fatal(err)
		}
		r.want("", 0)
		r.serve(configured)
		r.want(connection.Connected, 1)
	})
}

func TestAReloadDuringARelinkTakesEffectAfterIt(t *testing.T) {
	for _, c := range []struct {
		before, during string
		want           connection.State
		runs           [2]int
	}{
		{`{}`, configured, connection.Connected, [2]int{0, 1}},
		{configured, configured, connection.Connected, [2]int{1, 2}},
		{configured, `{}`, "", [2]int{1, 1}},
	} {
		inRig(t, func(r *rig) {
			r.serve(c.before)
			end := r.relink()
			r.serve(c.during)
			r.want(connection.Connecting, c.runs[0])
			if err := end(); err != nil {
				t.Fatal(err)
			}
			r.want(c.want, c.runs[1])
		})
	}
}

func TestASecondRelinkOrAStopEndsARelink(t *testing.T) {
	inRig(t, func(r *rig) {
		r.serve(configured)
		first := r.relink()
		second := r.relink()
		r.want(connection.Connecting, 1)
		r.Stop()
		if err1, err2 := first(), second(); !errors.Is(err1, context.Canceled) || !errors.Is(err2, context.Canceled) {
			t.Errorf("got %v and %v", err1, err2)
		}
		r.want("", 1)
	})
}

func TestAOneOffSendConnectsOnlyWhileNoGatewayServes(t *testing.T) {
	inRig(t, func(r *rig) {
		cfg := r.site.With(configured)
		for range 2 {
			r.ConnectToSend(cfg.Paths, cfg.Accounts()[0])
			r.want(connection.Connected, 1)
		}
		if !r.sendOnly {
			t.Error("the account would take incoming messages")
		}
		r.serve(`{}`)
		r.ConnectToSend(cfg.Paths, cfg.Accounts()[0])
		r.want("", 1)
	})
}

func TestTwoAccountsCannotShareAWebhookPath(t *testing.T) {
	inRig(t, func(r *rig) {
		r.serve(configured)
		stop, err := r.Find(at).Webhook("", "/hook", http.NotFoundHandler())
		if err != nil || r.Webhook("/hook") == nil || r.Webhook("/other") != nil {
			t.Fatalf("got %v", err)
		}
		if _, err := r.Find(at).Webhook("", "/hook", http.NotFoundHandler()); err == nil || channel.Classify(err).Kind != channel.Permanent {
			t.Errorf("got %v", err)
		}
		stop()
		if r.Webhook("/hook") != nil {
			t.Error("the path is still served")
		}
	})
}
