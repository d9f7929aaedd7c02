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

// A plugin has one allowance for its lines, on either stream, and its messages.
const (
	floodBurst   = 5000
	floodRate    = 200 // a second
	bytesPerLine = 32 << 10
)

type allowance struct {
	limiter  *rate.Limiter
	exceeded func(error)
}

func newAllowance(exceeded func(error)) allowance {
	return allowance{rate.NewLimiter(floodRate, floodBurst), exceeded}
}

func (a allowance) spend(n int) error {
	if a.limiter.AllowN(time.Now(), n) {
		return nil
	}
	err := fmt.Errorf("the plugin floods: it may write %d lines or messages at once, then %d a second", floodBurst, floodRate)
	a.exceeded(misbehaved(err))
	return err
}

// meteredOutput charges for standard output.
type meteredOutput struct {
	io.ReadCloser
	allowance
	unpaid int
}

func (m *meteredOutput) Read(p []byte) (int, error) {
	n, err := m.ReadCloser.Read(p)
	m.unpaid += n
	cost := bytes.Count(p[:n], []byte("\n")) + m.unpaid/bytesPerLine
	m.unpaid %= bytesPerLine
	if err := m.spend(cost); err != nil {
		return 0, err
	}
	return n, err
}

// meteredLog charges for standard error, each line of which is offered to the log.
type meteredLog struct {
	slog.Handler
	allowance
}

func (m meteredLog) Enabled(ctx context.Context, level slog.Level) bool {
	return m.spend(1) == nil && m.Handler.Enabled(ctx, level)
}
