package model

import (
	"io"
	"testing"
	"testing/synctest"
	"time"
)

// A ticking stream gets one byte at each tick, and gives at most perRead of those that have arrived.
type ticking struct {
	start               time.Time
	tick                time.Duration
	size, sent, perRead int
	waits               int
}

func (s *ticking) Read(p []byte) (int, error) {
	if s.sent == s.size {
		return 0, io.EOF
	}
	if wait := time.Until(s.start.Add(time.Duration(s.sent+1) * s.tick)); wait > 0 {
		s.waits++
		time.Sleep(wait)
	}
	n := min(len(p), s.perRead, min(int(time.Since(s.start)/s.tick), s.size)-s.sent)
	s.sent += n
	return n, nil
}

func TestGatheringSavesWakeUpsAndDelaysTheEndByAHundredthAtMost(t *testing.T) {
	for name, c := range map[string]struct {
		stream    ticking
		mostWaits int
	}{
		"short":                    {ticking{tick: time.Millisecond, size: 50, perRead: 4096}, 50},
		"slow":                     {ticking{tick: 100 * time.Millisecond, size: 100, perRead: 4096}, 100},
		"usual":                    {ticking{tick: 5 * time.Millisecond, size: 4000, perRead: 4096}, 1000},
		"fast":                     {ticking{tick: 200 * time.Microsecond, size: 50_000, perRead: 4096}, 5000},
		"one TLS record at a time": {ticking{tick: 200 * time.Microsecond, size: 50_000, perRead: 1}, 5000},
	} {
		t.Run(name, func(t *testing.T) {
			synctest.Test(t, func(t *testing.T) {
				s := c.stream
				s.start = time.Now()
				n, err := io.CopyN(io.Discard, &gatherer{stream: &s}, int64(s.size))
				if err != nil || s.waits > c.mostWaits {
					t.Errorf("read %d of %d bytes (%v) after %d waits, want at most %d", n, s.size, err, s.waits, c.mostWaits)
				}
				ideal := time.Duration(s.size) * s.tick
				if late := time.Since(s.start) - ideal; late > min(ideal/100, longestPause) {
					t.Errorf("a stream of %v ended %v late", ideal, late)
				}
			})
		})
	}
}
