package gateway

import (
	"context"
	"errors"
	"time"

	"pincer/internal/store"
	"pincer/internal/support/backoff"
)

const (
	sweepEvery = 6 * time.Hour
	// rememberEvents is far longer than a platform takes to redeliver one.
	rememberEvents = 7 * 24 * time.Hour
	keepFailed     = 30 * 24 * time.Hour
	// maxPending bounds an agent's context from chats and threads that never address it.
	maxPending = 100_000
)

// sweep keeps all that is not history from growing for ever.
func (g *Gateway) sweep(ctx context.Context) {
	// The first sweep waits, so that a platform can redeliver after a long stop.
	for wait := time.Hour; backoff.Sleep(ctx, wait); wait = sweepEvery {
		g.uploads.sweep()
		err := g.dropFailed(g.own)
		for _, db := range g.agents.all() {
			err = errors.Join(err, g.dropFailed(db), db.ForgetSeen(ctx, time.Now().Add(-rememberEvents)),
				db.Write(func(tx *store.Tx) error { return tx.CapPending(maxPending) }))
		}
		if err != nil {
			g.log.Warn("old records were not cleared", "error", err)
		}
	}
}

func (g *Gateway) dropFailed(db *store.DB) error {
	var dropped int64
	err := db.Write(func(tx *store.Tx) (err error) {
		dropped, err = tx.DropFailed(time.Now().Add(-keepFailed))
		return err
	})
	if err == nil && dropped > 0 {
		g.log.Warn("failed replies were dropped after 30 days", "count", dropped)
	}
	return err
}
