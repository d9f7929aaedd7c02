package intake

import (
	"context"
	"log/slog"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"pincer/internal/chat"
)

// A refusalLog gives the reason for each message that is not answered, without
// letting a stranger fill the disk: repeats and floods drop to the debug level.
type refusalLog struct {
	log    *slog.Logger
	recent *lru.Cache[refusal, time.Time]
	limit  *rate.Limiter
}

type refusal struct {
	origin         chat.Address
	sender, reason string
}

func newRefusalLog(log *slog.Logger) *refusalLog {
	return &refusalLog{log: log, recent: newCache[refusal, time.Time](), limit: rate.NewLimiter(2, 100)}
}

func (r *refusalLog) add(msg *chat.Inbound, reason, key string) {
	level, this := slog.LevelDebug, refusal{msg.Origin, msg.Sender.ID, reason}
	if last, _ := r.recent.Get(this); time.Since(last) >= time.Minute && r.limit.Allow() {
		level = slog.LevelWarn
		r.recent.Add(this, time.Now())
	}
	r.log.Log(context.Background(), level, "message refused", "channel", msg.Origin.Channel, "account", msg.Origin.Account,
		"chat", msg.Peer.ID, "sender", msg.Sender.ID, "reason", reason, "key", key)
}

// newCache returns a cache with room for more chats than are ever active at once.
func newCache[K comparable, V any]() *lru.Cache[K, V] {
	cache, _ := lru.New[K, V](4096) // it fails only for a size below one
	return cache
}
