// Package deliver is the only way out to a platform. It sends each chat's
// replies in order, waits when told to, and gives up only in the open.
package deliver

import (
	"context"
	"crypto/rand"
	"log/slog"
	"strings"
	"sync"
	"time"

	"golang.org/x/time/rate"

	"pincer/internal/channel"
	"pincer/internal/channel/markup"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/deliver/connection"
	"pincer/internal/store"
	"pincer/internal/store/trail"
	"pincer/internal/support/secret"
)

// Options are what a Courier works with.
type Options struct {
	Config   func() *config.Config
	Links    *connection.Supervisor
	Trail    *trail.Trail
	Redactor *secret.Redactor
	Log      *slog.Logger
}

// A Courier delivers what is in the outboxes. A chat with nothing to send costs nothing.
type Courier struct {
	Options
	// waits ends at the start of a shutdown, and sends when its grace has run out.
	waits, sends         context.Context
	stopWaits, stopSends context.CancelFunc
	workers              sync.WaitGroup

	mu       sync.Mutex
	closed   bool
	gestures int
	queues   map[chat.Address]*queue
	accounts map[chat.Address]*accountState
}

type queue struct {
	parcels []*parcel
	running bool
}

// A parcel is a reply and the database that holds it.
type parcel struct {
	*store.Reply
	db   *store.DB
	done chan error
}

type accountState struct {
	pace *rate.Limiter // nil where the platform says when to slow down
	// refusals counts, for one adapter, the gestures in a row that met bad credentials.
	refusals int
	refused  channel.Adapter
}

// New returns a courier with nothing to deliver.
func New(options Options) *Courier {
	c := &Courier{Options: options, queues: map[chat.Address]*queue{}, accounts: map[chat.Address]*accountState{}}
	c.sends, c.stopSends = context.WithCancel(context.Background())
	c.waits, c.stopWaits = context.WithCancel(c.sends)
	return c
}

// NewReply makes a reply for the outbox.
func NewReply(to chat.Address, event string, parts []markup.Part) *store.Reply {
	return &store.Reply{Key: strings.ToLower(rand.Text()[:16]), Event: event, Created: time.Now(), To: to, Parts: parts}
}

// Hold queues a reply found in db at start. It goes out on Resume, or ahead of
// the next reply to its chat.
func (c *Courier) Hold(db *store.DB, reply *store.Reply) {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.enqueue(db, reply)
	// Each database knows only the order of its own replies to a chat.
	parcels := c.queues[queueKey(reply.To)].parcels
	for i := len(parcels) - 1; i > 0 && parcels[i-1].db != db && parcels[i-1].Created.After(reply.Created); i-- {
		parcels[i-1], parcels[i] = parcels[i], parcels[i-1]
	}
}

// Resume starts on all that is held.
func (c *Courier) Resume() {
	c.mu.Lock()
	defer c.mu.Unlock()
	for key := range c.queues {
		c.start(key)
	}
}

// Post starts on a reply that has been committed to db, and takes it over. The
// channel gets nil once all of it is delivered, or the error that it failed with.
func (c *Courier) Post(db *store.DB, reply *store.Reply) <-chan error {
	c.mu.Lock()
	defer c.mu.Unlock()
	p := c.enqueue(db, reply)
	c.start(queueKey(reply.To))
	return p.done
}

// queueKey leaves out the thread, since platforms limit the rate of a whole chat.
func queueKey(to chat.Address) chat.Address {
	to.Thread = ""
	return to
}

func (c *Courier) enqueue(db *store.DB, reply *store.Reply) *parcel {
	key := queueKey(reply.To)
	if c.queues[key] == nil {
		c.queues[key] = &queue{}
	}
	p := &parcel{reply, db, make(chan error, 1)}
	c.queues[key].parcels = append(c.queues[key].parcels, p)
	return p
}

func (c *Courier) start(key chat.Address) {
	if q := c.queues[key]; !q.running && !c.closed {
		q.running = true
		c.workers.Go(func() {
			for {
				if p := c.next(key); p == nil || !c.deliver(p) {
					return
				}
			}
		})
	}
}

// next takes the head of a queue, or removes the queue if it is empty.
func (c *Courier) next(key chat.Address) *parcel {
	c.mu.Lock()
	defer c.mu.Unlock()
	q := c.queues[key]
	if len(q.parcels) == 0 {
		delete(c.queues, key)
		return nil
	}
	p := q.parcels[0]
	q.parcels[0], q.parcels = nil, q.parcels[1:]
	return p
}

// Close sends what can go at once, for as long as grace. The rest stays in the outboxes.
func (c *Courier) Close(grace time.Duration) {
	c.mu.Lock()
	c.closed = true
	c.mu.Unlock()
	c.stopWaits()
	defer c.stopSends()
	defer time.AfterFunc(grace, c.stopSends).Stop()
	c.workers.Wait()
}

// outlet returns an account's adapter, or nil if it has none just now. Every
// way of reaching a platform starts here, which is what keeps a listen-only
// account silent.
func (c *Courier) outlet(to chat.Address) (adapter channel.Adapter, account *config.Account) {
	account = c.Config().Account(to.Channel, to.Account)
	if l := c.Links.Find(to.Channel, to.Account); l != nil && account != nil && !account.ListenOnly {
		adapter = l.Adapter
	}
	return adapter, account
}

// state must be called with c.mu held.
func (c *Courier) state(account *config.Account) *accountState {
	key := chat.Address{Channel: account.Platform.ID, Account: account.ID}
	if c.accounts[key] == nil {
		c.accounts[key] = &accountState{}
		if pace := account.Platform.Pace; pace.Interval > 0 {
			c.accounts[key].pace = rate.NewLimiter(rate.Every(pace.Interval), pace.Burst)
		}
	}
	return c.accounts[key]
}
