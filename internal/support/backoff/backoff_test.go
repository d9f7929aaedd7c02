package backoff_test

import (
	"context"
	"errors"
	"io"
	"math"
	"testing"
	"testing/synctest"
	"time"

	"pincer/internal/support/backoff"
)

func TestDelayDoublesUpToALimit(t *testing.T) {
	for failures, most := range map[int]time.Duration{
		0: 250 * time.Millisecond, 1: 250 * time.Millisecond, 3: time.Second, 8: 30 * time.Second, math.MaxInt: 30 * time.Second,
	} {
		if got := backoff.Delay(failures); got > most || got < most*3/4 {
			t.Errorf("Delay(%d) = %v, want up to a quarter less than %v", failures, got, most)
		}
	}
}

func TestInsistWaitsBetweenTries(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		start, failures := time.Now(), 0
		err := backoff.Insist(t.Context(), func() error {
			if failures < 3 {
				return io.EOF
			}
			return nil
		}, func(error) { failures++ })
		if waited := time.Since(start); err != nil || failures != 3 || waited < time.Second || waited > 2*time.Second {
			t.Errorf("got %v after %d failures and %v", err, failures, waited)
		}
	})
}

func TestInsistTriesOnceWhenCancelled(t *testing.T) {
	ctx, cancel := context.WithCancel(t.Context())
	cancel()
	failures := 0
	if err := backoff.Insist(ctx, func() error { return io.EOF }, func(error) { failures++ }); !errors.Is(err, io.EOF) || failures != 1 {
		t.Errorf("got %v after %d failures", err, failures)
	}
}
