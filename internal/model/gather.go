package model

import (
	"io"
	"time"
)

// A gatherer reads a long stream in batches. Being woken for each of an answer's
// tokens costs several times as much CPU as reading them, so once it has caught up
// it pauses and lets some pile up. A pause is a hundredth of the stream's age
// at most, which bounds the delay to its end. A short stream has none.
type gatherer struct {
	stream io.Reader
	began  time.Time
	// waited is the time spent on reads that found little, since the last pause.
	waited time.Duration
}

const (
	shortestPause = time.Millisecond
	// longestPause still lets a page show the text smoothly.
	longestPause = 25 * time.Millisecond
)

func (g *gatherer) Read(p []byte) (int, error) {
	now := time.Now()
	pause := min(now.Sub(g.began)/100, longestPause)
	if g.waited >= shortestPause && pause >= shortestPause {
		time.Sleep(pause)
		now, g.waited = time.Now(), 0
	}
	n, err := g.stream.Read(p)
	if g.began.IsZero() {
		g.began = time.Now()
	} else if n < len(p) {
		g.waited += time.Since(now)
	}
	return n, err
}
