package channeltest

import (
	"context"
	"fmt"
	"runtime/pprof"
	"strings"
	"time"

	"pincer/internal/channel"
	"pincer/internal/support/backoff"
)

// A Conn is one call of an adapter's Run.
type Conn struct {
	host   *Host
	cancel context.CancelFunc
	ended  bool // guarded by host.mu, as is err
	err    error
}

// Start calls adapter.Run in the background, and stops it when the test ends.
func (h *Host) Start(adapter channel.Adapter) *Conn {
	ctx, cancel := context.WithCancel(context.Background())
	conn := &Conn{host: h, cancel: cancel}
	h.mu.Update(func() { h.conn, h.self = conn, nil })
	go pprof.Do(ctx, pprof.Labels("run", conn.label()), func(ctx context.Context) {
		err := adapter.Run(ctx, h)
		h.mu.Update(func() { conn.ended, conn.err = true, err })
	})
	h.t.Cleanup(func() { _ = conn.Stop() })
	return conn
}

// Wait waits for Run to return by itself.
func (c *Conn) Wait() error {
	c.host.t.Helper()
	c.host.mu.Wait(c.host.t, "Run to return", func() bool { return c.ended })
	return c.err
}

// Stop cancels Run and waits for it to return.
func (c *Conn) Stop() error {
	c.host.t.Helper()
	c.cancel()
	return c.Wait()
}

// WaitNoGoroutines waits until every goroutine that Run started has ended.
// Goroutines inherit profiler labels, which tell the adapter's from those of
// the platform and of parallel tests.
func (c *Conn) WaitNoGoroutines() {
	c.host.t.Helper()
	ctx, cancel := untilLastMoment(c.host.t)
	defer cancel()
	// The runtime has no signal for the end of a goroutine, so look repeatedly.
	for pause := time.Millisecond; ; pause = min(2*pause, time.Second) {
		stacks := c.stacks()
		if stacks == "" {
			return
		}
		if !backoff.Sleep(ctx, pause) {
			c.host.t.Fatalf("Run left goroutines behind:\n%s", stacks)
		}
	}
}

func (c *Conn) label() string { return fmt.Sprintf("%p", c) }

func (c *Conn) stacks() string {
	var all, ours strings.Builder
	_ = pprof.Lookup("goroutine").WriteTo(&all, 1) // a Builder cannot fail
	for stack := range strings.SplitAfterSeq(all.String(), "\n\n") {
		if strings.Contains(stack, `"run":"`+c.label()+`"`) {
			ours.WriteString(stack)
		}
	}
	return ours.String()
}
