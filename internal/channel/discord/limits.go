package discord

import (
	"context"
	"errors"
	"maps"
	"net/http"
	"strconv"
	"sync"
	"time"

	"pincer/internal/channel"
	"pincer/internal/support/backoff"
)

const (
	// maxPause is how long a call waits for its turn. Longer waits are the gateway's to schedule.
	maxPause = 5 * time.Second
	// sweepEvery is how often buckets that have reset are forgotten.
	sweepEvery = time.Minute
)

// limits keeps calls within what Discord's headers say is left. The zero value is ready.
type limits struct {
	mu      sync.Mutex
	global  time.Time         // no call before this
	names   map[string]string // the bucket of each route
	buckets map[bucketKey]bucket
	swept   time.Time
}

// A bucket counts separately for each channel or guild.
type bucketKey struct {
	name  string
	major any
}

type bucket struct {
	remaining int
	reset     time.Time
}

// wait returns once the call may be made, and counts it.
func (l *limits) wait(ctx context.Context, r route) error {
	for {
		switch pause := l.take(r); {
		case pause <= 0:
			return nil
		case pause > maxPause:
			return &channel.Error{Err: errors.New(r.String() + ": the rate limit is used up"), RetryAfter: pause}
		case !backoff.Sleep(ctx, pause):
			return ctx.Err()
		}
	}
}

func (l *limits) take(r route) time.Duration {
	l.mu.Lock()
	defer l.mu.Unlock()
	if pause := time.Until(l.global); pause > 0 && r.pattern != respondPattern { // Discord exempts responses
		return pause
	}
	key := bucketKey{l.names[r.pattern], r.major()}
	b := l.buckets[key]
	if b.remaining <= 0 {
		return time.Until(b.reset)
	}
	l.buckets[key] = bucket{b.remaining - 1, b.reset}
	return 0
}

// learn reads the headers of an answer.
func (l *limits) learn(r route, header http.Header) {
	name := header.Get("X-Ratelimit-Bucket")
	remaining, err := strconv.Atoi(header.Get("X-Ratelimit-Remaining"))
	if name == "" || err != nil {
		return
	}
	l.mu.Lock()
	defer l.mu.Unlock()
	if l.names == nil {
		l.names, l.buckets = map[string]string{}, map[bucketKey]bucket{}
	}
	now := time.Now()
	if now.Sub(l.swept) > sweepEvery {
		l.swept = now
		maps.DeleteFunc(l.buckets, func(_ bucketKey, b bucket) bool { return b.reset.Before(now) })
	}
	l.names[r.pattern] = name
	l.buckets[bucketKey{name, r.major()}] = bucket{remaining, now.Add(seconds(header.Get("X-Ratelimit-Reset-After")))}
}

func (l *limits) pauseAll(pause time.Duration) {
	l.mu.Lock()
	defer l.mu.Unlock()
	if until := time.Now().Add(pause); until.After(l.global) {
		l.global = until
	}
}

// seconds reads a decimal number, and caps it at a day.
func seconds(text string) time.Duration {
	if n, err := strconv.ParseFloat(text, 64); err == nil && n > 0 {
		return time.Duration(min(n, 86400) * float64(time.Second))
	}
	return 0
}
