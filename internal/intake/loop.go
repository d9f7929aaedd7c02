package intake

import (
	"hash/maphash"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"pincer/internal/chat"
	"pincer/internal/store"
)

const (
	// maxReflexes is how many times in a row a machine's answer to ours is answered.
	maxReflexes = 4
	// A message is a reflex if it follows our reply this closely, and comes from
	// a bot or repeats the text that we answered. Bots may have to think first,
	// while a person who keeps saying "yes" has to read first.
	botReflex    = 2 * time.Minute
	repeatReflex = 2 * time.Second
)

// A loopGuard ends exchanges in which a machine answers every reply.
type loopGuard struct {
	seed      maphash.Seed
	mu        sync.Mutex
	exchanges *lru.Cache[speaker, *exchange]
}

type speaker struct {
	origin chat.Address
	sender string
}

type exchange struct {
	repliedAt time.Time
	text      uint64 // a hash of what was answered
	reflexes  int
	counted   bool // a reflex to the latest reply has been counted
}

func newLoopGuard() *loopGuard {
	return &loopGuard{seed: maphash.MakeSeed(), exchanges: newCache[speaker, *exchange]()}
}

// answered notes that a job has got a reply.
func (l *loopGuard) answered(job *store.Job) {
	if job.Source != store.FromChat {
		return
	}
	msg := &job.Message
	l.mu.Lock()
	defer l.mu.Unlock()
	next := &exchange{repliedAt: time.Now(), text: maphash.String(l.seed, msg.Text)}
	if last, ok := l.exchanges.Get(speaker{msg.Origin, msg.Sender.ID}); ok {
		next.reflexes = last.reflexes
	}
	l.exchanges.Add(speaker{msg.Origin, msg.Sender.ID}, next)
}

// looping reports whether msg is one reflex too many, and whether it is the first such.
func (l *loopGuard) looping(msg *chat.Inbound) (looping, first bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	last, ok := l.exchanges.Get(speaker{msg.Origin, msg.Sender.ID})
	if !ok {
		return false, false
	}
	delay := time.Since(last.repliedAt)
	repeats := len(msg.Attachments) == 0 && maphash.String(l.seed, msg.Text) == last.text
	if reflex := msg.Sender.Bot && delay < botReflex || repeats && delay < repeatReflex; !reflex {
		last.reflexes = 0
	} else if !last.counted {
		last.reflexes++
		first = last.reflexes == maxReflexes+1
	}
	last.counted = true
	return last.reflexes > maxReflexes, first
}
