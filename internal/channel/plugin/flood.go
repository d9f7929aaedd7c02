package plugin

import (
	"bytes"
	"context"
	"fmt"
	"io"
	"log/slog"
	"time"

	"golang.org/x/time/rate"
)

// One rate limit covers a plugin's lines, on either stream, and its messages.
const (
	floodBurst   = 5000
	floodRate    = 200 // a second
	bytesPerLine = 32 << 10
)

type rateLimit struct {
	limiter  *rate.Limiter
	exceeded func(error)
}

func (a rateLimit) spend(n int) error {
	if a.limiter.AllowN(time.Now(), n) {
		return nil
	}
	err := fmt.Errorf("the plugin floods: it may write %d lines or messages at once, then %d a second", floodBurst, floodRate)
	a.exceeded(misbehaved(err))
	return err
}

// meteredOutput counts standard output against the limit.
type meteredOutput struct {
	io.ReadCloser
	rateLimit
	uncounted int
}

func (m *meteredOutput) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	m.uncounted += n
	cost := bytes.Count(p[:n], []byte("\n")) + m.uncounted/bytesPerLine
	m.uncounted %= bytesPerLine
	if err := m.spend(cost); err != nil {
		return 0, err
	}
	return n, err
}

// meteredLog counts standard error against the limit: each of its lines is offered to the log.
type meteredLog struct {
	slog.Handler
	rateLimit
}

func (m meteredLog) Enabled(ctx context.Context, level slog.Level) bool {
	return m.spend(1) == nil && m.Handler.Enabled(ctx, level)
}
