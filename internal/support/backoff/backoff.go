// Package backoff spaces out attempts at something that keeps failing.
package backoff

import (
	"context"
	"math/rand/v2"
	"time"
)

const (
	first   = 250 * time.Millisecond
	longest = 30 * time.Second
)

// Delay returns the pause after the given number of failures in a row. It
// doubles up to a limit, with jitter so that many chats do not retry in step.
func Delay(failures int) time.Duration {
	delay := min(first<<min(max(failures-1, 0), 10), longest)
	return delay - rand.N(delay/4)
}

// Sleep waits for d and reports whether ctx is still live.
func Sleep(ctx context.Context, d time.Duration) bool {
	if d > 0 {
		select {
		case <-time.After(d):
		case <-ctx.Done():
		}
	}
	return ctx.Err() == nil
}

// Insist calls try until it succeeds, passing each error to failed. If ctx
// ends first it returns the last error. It always tries once.
func Insist(ctx context.Context, try func() error, failed func(error)) error {
	for failures := 1; ; failures++ {
		err := try()
		if err == nil {
			return nil
		}
		failed(err)
		if !Sleep(ctx, Delay(failures)) {
			return err
		}
	}
}
