package deliver

import (
	"context"
	"time"

	"golang.org/x/time/rate"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/store"
)

// A chatQueue holds the deliveries to one chat or thread, in order. One that is stuck holds up no other thread.
type chatQueue struct {
	deliveries []*Delivery
	running    bool
	// current is being sent, until cancel is called.
	current *Delivery
	cancel  context.CancelFunc
}

type accountState struct {
	pace *rate.Limiter // nil where the platform says when to slow down
	// unauthorized counts, for one adapter, the indicators in a row that met bad credentials.
	unauthorized int
	adapter      channel.Adapter
}

// Load queues what an earlier run left unsent in db. That goes out on Resume,
// or ahead of the next message to its chat.
func (o *Outbox) Load(db *store.DB) error {
	replies, err := store.Get(db, func(tx *store.Tx) ([]store.Reply, error) { return tx.Replies(false) })
	o.mu.Lock()
	defer o.mu.Unlock()
	for i := range replies {
		d := o.stored(db, &replies[i])
		o.holdChat(d.To, waitLeft(d.Reply))
		d.NotBefore = time.Time{}
		queued := o.enqueue(d).deliveries
		// Each database knows only the order of its own replies to a chat.
		for j := len(queued) - 1; j > 0 && queued[j-1].db != db && queued[j-1].Created.After(d.Created); j-- {
			queued[j-1], queued[j] = queued[j], queued[j-1]
		}
	}
	return err
}

func (o *Outbox) stored(db *store.DB, reply *store.Reply) *Delivery {
	return &Delivery{Reply: reply, outbox: o, db: db, done: make(chan error, 1)}
}

// Resume starts on all that is queued.
func (o *Outbox) Resume() {
	o.mu.Lock()
	defer o.mu.Unlock()
	for key := range o.queues {
		o.start(key)
	}
}

// post starts on a delivery that is on disk.
func (o *Outbox) post(d *Delivery) {
	o.mu.Lock()
	defer o.mu.Unlock()
	o.enqueue(d)
	o.start(d.To)
}

func (o *Outbox) enqueue(d *Delivery) *chatQueue {
	if o.queues[d.To] == nil {
		o.queues[d.To] = &chatQueue{}
	}
	q := o.queues[d.To]
	q.deliveries = append(q.deliveries, d)
	return q
}

func (o *Outbox) start(key chat.Address) {
	if q := o.queues[key]; !q.running && !o.closed {
		q.running = true
		o.workers.Go(func() {
			for {
				waiting, d := o.next(key)
				if d == nil {
					return
				}
				finished := o.deliver(waiting, d)
				if !finished && d.cancelled.Load() {
					o.giveUp(d)
				} else if !finished && o.waiting.Err() != nil {
					return
				}
			}
		})
	}
}

// next takes the head of a queue, or removes the queue if it is empty. The context ends if the delivery is cancelled.
func (o *Outbox) next(key chat.Address) (waiting context.Context, _ *Delivery) {
	o.mu.Lock()
	defer o.mu.Unlock()
	q := o.queues[key]
	if q.cancel != nil {
		q.cancel()
	}
	if len(q.deliveries) == 0 {
		delete(o.queues, key)
		return nil, nil
	}
	q.current = q.deliveries[0]
	q.deliveries[0], q.deliveries = nil, q.deliveries[1:]
	waiting, q.cancel = context.WithCancel(o.waiting)
	return waiting, q.current
}

// adapter returns an account's adapter, or nil if it has none just now or only
// listens. Every call to a platform starts here, so a listen-only account shows no typing either.
func (o *Outbox) adapter(to chat.Address) (channel.Adapter, *config.Account) {
	account := o.Config().AccountAt(to)
	if account == nil || account.ListenOnly {
		return nil, account
	}
	return o.Connections.Adapter(to), account
}

// state must be called with o.mu held.
func (o *Outbox) state(account *config.Account) *accountState {
	key := chat.Address{Channel: account.Platform.ID, Account: account.ID}
	if o.accounts[key] == nil {
		o.accounts[key] = &accountState{}
		if pace := account.Platform.Pace; pace.Interval > 0 {
			o.accounts[key].pace = rate.NewLimiter(rate.Every(pace.Interval), pace.Burst)
		}
	}
	return o.accounts[key]
}
