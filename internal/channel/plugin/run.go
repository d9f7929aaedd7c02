package plugin

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"time"

	"github.com/sourcegraph/jsonrpc2"
	"golang.org/x/time/rate"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/support/child"
)

const (
	maxLine = 4 << 20
	// answerTimeout is how long a plugin may take to connect, or to answer a ping.
	answerTimeout = time.Minute
	pingEvery     = 30 * time.Second
	// shutdownTimeout is how long it may take to answer shutdown.
	shutdownTimeout = time.Second
)

// Run starts one process, and returns when that has ended.
func (a *adapter) Run(ctx context.Context, host channel.Host) error {
	if err := os.MkdirAll(a.account.Dir, 0o700); err != nil {
		return err
	}
	life, end := context.WithCancelCause(ctx)
	defer end(nil)
	limit := rateLimit{rate.NewLimiter(floodRate, floodBurst), end}
	s := &session{adapter: a, host: host, storeCtx: ctx, end: end, rateLimit: limit, connected: make(chan struct{})}
	process, err := wire.StartChild(a.plugin.command(), slog.New(meteredLog{a.account.Log.Handler(), s.rateLimit}),
		fmt.Sprintf("install %s where the gateway's PATH finds it, or mend command in the plugin's manifest", a.plugin.Command[0]))
	if err != nil {
		return err
	}
	process.Stdout = &meteredOutput{ReadCloser: process.Stdout, rateLimit: s.rateLimit}
	s.mu.Lock() // a request may come before the assignment
	s.rpc = wire.NewRPC(process, maxLine, jsonrpc2.HandlerWithError(s.handle).SuppressErrClosed())
	s.mu.Unlock()

	var watching sync.WaitGroup
	watching.Go(func() { s.watch(life) })
	select {
	case <-life.Done():
	case <-s.rpc.Done():
	}
	s.close(ctx)
	watching.Wait() // it may hold a refusal that came just before the end
	if cause := context.Cause(life); errors.Is(cause, errHung) {
		return a.classify(misbehaved(fmt.Errorf("%w; %w", cause, process.Ended())))
	} else if cause != nil {
		return a.classify(cause)
	}
	return a.classify(misbehaved(process.Ended()))
}

func (p *Plugin) command() child.Command {
	program := p.Command[0]
	if strings.HasPrefix(program, "./") {
		program = filepath.Join(p.Dir, program)
	}
	return child.Command{Path: program, Args: p.Command[1:], Dir: p.Dir}
}

var errHung = errors.New("the plugin hangs")

// watch makes the handshake, then checks that the plugin still answers, until either ends.
func (s *session) watch(ctx context.Context) {
	within := func(step string, do func(context.Context) bool) bool {
		overdue := time.AfterFunc(s.answerTimeout, func() { s.end(fmt.Errorf("%w: it did not %s within %v", errHung, step, s.answerTimeout)) })
		defer overdue.Stop()
		return do(ctx)
	}
	if !within("connect", s.connect) {
		return
	}
	for {
		select {
		case <-s.rpc.Done():
			return
		case <-time.After(s.pingEvery):
			within("answer a ping", func(ctx context.Context) bool {
				return s.rpc.Call(ctx, "ping", nil, nil) == nil // a refusal is a sign of life too
			})
		}
	}
}

// connect sends the settings only to a plugin that speaks this protocol.
func (s *session) connect(ctx context.Context) bool {
	var answer any
	err := s.rpc.Call(ctx, "initialize", map[string]any{"protocol": Protocol}, &answer)
	if err == nil {
		fields, _ := answer.(map[string]any)
		if spoken, _ := fields["protocol"].(float64); spoken != Protocol {
			s.end(&channel.Error{Kind: channel.Permanent, Err: wrongProtocol(int(spoken)), Remedy: remedyPlugin})
			return false
		}
		s.initialized.Store(true)
		err = s.rpc.Call(ctx, "connect", map[string]any{
			"account": s.account.ID, "stateDir": s.account.Dir, "sendOnly": s.account.SendOnly, "settings": s.values,
		}, nil)
	}
	if err != nil {
		if _, refused := errors.AsType[*jsonrpc2.Error](err); refused {
			s.end(err)
		}
		return false
	}
	select {
	case <-s.connected:
		return true
	case <-s.rpc.Done():
		return false
	}
}

// close stops the process, after a shutdown request if the gateway is stopping,
// and waits for a request in progress.
func (s *session) close(ctx context.Context) {
	if s.live.Swap(nil) != nil && ctx.Err() != nil {
		overdue := time.AfterFunc(shutdownTimeout, s.rpc.Close)
		_ = s.rpc.Call(context.WithoutCancel(ctx), "shutdown", nil, nil) // it is stopped whatever it says
		overdue.Stop()
	}
	s.rpc.Close()
	s.mu.Lock()
	defer s.mu.Unlock()
	s.closed = true
	s.live.Store(nil)
}
