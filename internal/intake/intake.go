// Package intake turns what comes in, from a platform, the operator or the
// clock, into a job, into context for a later one, or into a refusal. It is
// where a job is given its asker and its audience.
package intake

import (
	"context"
	"errors"
	"log/slog"
	"time"

	"pincer/internal/agent"
	"pincer/internal/agent/media"
	"pincer/internal/chat"
	"pincer/internal/deliver"
	"pincer/internal/deliver/connection"
	"pincer/internal/intake/admit"
	"pincer/internal/intake/pairing"
	"pincer/internal/queue"
	"pincer/internal/route"
	"pincer/internal/store"
	"pincer/internal/store/trail"
)

const (
	// rememberEvents is far longer than a platform takes to redeliver one.
	rememberEvents = 7 * 24 * time.Hour
	// maxPending bounds an agent's context from chats and threads that never address it.
	maxPending = 100_000
)

// An Intake takes messages in. Set its exported fields, and then call Load.
type Intake struct {
	Config func() *route.Snapshot
	// Own is the gateway's own database.
	Own         *store.DB
	Agents      *store.AgentDBs
	Pairing     *pairing.Registry
	Queue       *queue.Queue
	Runtime     *agent.Runtime
	Outbox      *deliver.Outbox
	Connections *connection.Supervisor
	Uploads     media.Uploads
	Trail       *trail.Trail
	Log         *slog.Logger

	moves    *moves
	loops    *loopGuard
	refusals *refusalLog
}

// Load reads what intake keeps in the gateway's database.
func (in *Intake) Load() (err error) {
	in.loops, in.refusals = newLoopGuard(), newRefusalLog(in.Log)
	in.moves, err = openMoves(in.Own)
	return err
}

// Sweep drops old uploads, old event ids and the oldest pending context.
func (in *Intake) Sweep(ctx context.Context) (err error) {
	in.Uploads.Sweep()
	for _, db := range in.Agents.All() {
		err = errors.Join(err, db.ForgetSeen(ctx, time.Now().Add(-rememberEvents)), db.Write(func(tx *store.Tx) error { return tx.CapPending(maxPending) }))
	}
	return err
}

// recheck judges an earlier message by the config in force now.
func (in *Intake) recheck(snap *route.Snapshot, msg *chat.Inbound) admit.Verdict {
	checker := admit.Checker{Account: snap.AccountAt(msg.Origin)}
	if checker.Account == nil || !checker.Account.Enabled || checker.Account.ListenOnly {
		return admit.Verdict{}
	}
	if c := in.Connections.Find(msg.Origin); c != nil {
		checker.Self = c.Self()
	}
	return check(snap, checker, msg, in.Pairing.Of(msg))
}
