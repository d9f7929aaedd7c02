package gateway

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pincer/internal/channel/markup"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/deliver"
	"pincer/internal/route"
	"pincer/internal/store"
)

// deliveryWait is how long an operator waits for a delivery before hearing that it is queued.
const deliveryWait = 15 * time.Second

// A Sending is a message from the operator.
type Sending struct {
	To      route.Destination
	Text    string
	File    *chat.File
	ReplyTo string
	Silent  bool
	DryRun  bool
}

// DeliveryState is how far a message has come.
type DeliveryState string

// The states of a delivery.
const (
	Planned DeliveryState = "dry-run"
	Queued  DeliveryState = "queued"
	Sent    DeliveryState = "sent"
	Failed  DeliveryState = "failed"
)

// A Receipt says what has become of a message.
type Receipt struct {
	ID    string        `json:"id,omitempty"`
	To    chat.Address  `json:"to"`
	State DeliveryState `json:"state"`
	Error string        `json:"error,omitempty"`
}

// Send puts a message in the outbox and waits a while for it to go. It touches no session.
func (g *Gateway) Send(ctx context.Context, s Sending) (Receipt, error) {
	snap := g.current.Load()
	to, err := g.resolve(snap, s.To, nil, "")
	if err != nil {
		return Receipt{}, err
	}
	reply := deliver.NewReply(to, "", markup.Render(s.Text, formatFor(snap.Config, to)))
	if reply.Silent = s.Silent; s.ReplyTo != "" {
		reply.Quote = &chat.Quote{ID: s.ReplyTo}
	}
	if reply.File = s.File; s.File != nil {
		if limit, err := fileLimit(snap.Config, to); err != nil {
			return Receipt{}, err
		} else if int64(len(s.File.Data)) > limit {
			return Receipt{}, fmt.Errorf("the file is larger than the limit of %d MB; see channels.%s.mediaMaxMb", limit>>20, to.Channel)
		}
	}
	switch {
	case reply.Len() == 0:
		return Receipt{}, errors.New("the message is empty")
	case s.DryRun:
		return Receipt{To: to, State: Planned}, nil
	}
	return g.post(ctx, reply)
}

// fileLimit returns the size of the largest file that can be sent to an address.
func fileLimit(cfg *config.Config, to chat.Address) (int64, error) {
	account := cfg.Account(to.Channel, to.Account)
	if account == nil || !account.Platform.SendsFiles {
		return 0, fmt.Errorf("files cannot be sent on %s", to.Channel)
	}
	return account.MaxMediaBytes, nil
}

// post delivers a reply that belongs to no agent.
func (g *Gateway) post(ctx context.Context, reply *store.Reply) (Receipt, error) {
	if err := g.own.Write(func(tx *store.Tx) error { return tx.AddReply(reply) }); err != nil {
		return Receipt{}, err
	}
	return g.await(ctx, reply.Key, reply.To, g.courier.Post(g.own, reply)), nil
}

// resolve finds the address of a destination. "last" is the last route of the
// given session or, with none, of the default agent's main session.
func (g *Gateway) resolve(snap *snapshot, to route.Destination, sender *config.Agent, sessionKey string) (chat.Address, error) {
	to.Agent = sender
	agent := sender
	if agent == nil && to.Channel == "last" && snap.Agents.Default != nil {
		agent, sessionKey = snap.Agents.Default, route.MainKey(snap.Config, snap.Agents.Default)
	}
	if agent != nil && g.agents.find(agent) != nil {
		session, err := store.Get(g.agents.find(agent), func(tx *store.Tx) (*store.Session, error) { return tx.Session(sessionKey) })
		if err != nil {
			return chat.Address{}, err
		}
		to.Last = session.LastRoute
	}
	address, err := snap.router.Resolve(to)
	if account := snap.Account(address.Channel, address.Account); err == nil && account.ListenOnly {
		err = fmt.Errorf("%s sends nothing, because %s.listenOnly is set", account, account.Path)
	}
	return address, err
}

// await waits for a delivery, first connecting its account if the gateway is not serving.
func (g *Gateway) await(ctx context.Context, id string, to chat.Address, delivered <-chan error) Receipt {
	cfg := g.Config()
	if account := cfg.Account(to.Channel, to.Account); !g.serving.Load() && account != nil && account.Enabled {
		g.links.Apply(cfg.Paths, []*config.Account{account}, true)
	}
	ctx, cancel := context.WithTimeout(ctx, deliveryWait)
	defer cancel()
	select {
	case err := <-delivered:
		if err != nil {
			return Receipt{id, to, Failed, err.Error()}
		}
		return Receipt{ID: id, To: to, State: Sent}
	case <-ctx.Done():
		return Receipt{ID: id, To: to, State: Queued}
	}
}

// A Delivery is a reply that is still in an outbox.
type Delivery struct {
	Receipt
	Created   time.Time `json:"created"`
	Parts     int       `json:"parts"`
	PartsSent int       `json:"partsSent"`
	// Text is what has not been sent.
	Text string `json:"text"`
}

// Deliveries lists the replies that are queued or have failed, oldest first.
func (g *Gateway) Deliveries(context.Context, struct{}) ([]Delivery, error) {
	deliveries := []Delivery{}
	for _, db := range append(g.agents.all(), g.own) {
		for state, failed := range map[DeliveryState]bool{Queued: false, Failed: true} {
			replies, err := store.Get(db, func(tx *store.Tx) ([]store.Reply, error) { return tx.Replies(failed) })
			if err != nil {
				return nil, err
			}
			for _, r := range replies {
				deliveries = append(deliveries, Delivery{Receipt{r.Key, r.To, state, r.Error}, r.Created, r.Len(), r.Sent, r.Unsent()})
			}
		}
	}
	slices.SortFunc(deliveries, func(a, b Delivery) int { return a.Created.Compare(b.Created) })
	return deliveries, nil
}

// Retry sends what is left of a failed reply.
func (g *Gateway) Retry(ctx context.Context, id string) (Receipt, error) {
	db, reply, err := g.changeFailed(id, func(r *store.Reply) { r.Progress = store.Progress{Sent: r.Sent} })
	if err != nil {
		return Receipt{}, err
	}
	return g.await(ctx, id, reply.To, g.courier.Post(db, reply)), nil
}

// Discard drops a failed reply for good.
func (g *Gateway) Discard(_ context.Context, id string) (struct{}, error) {
	_, _, err := g.changeFailed(id, func(r *store.Reply) { r.Sent = r.Len() })
	return struct{}{}, err
}

func (g *Gateway) changeFailed(id string, change func(*store.Reply)) (*store.DB, *store.Reply, error) {
	for _, db := range append(g.agents.all(), g.own) {
		var found *store.Reply
		err := db.Write(func(tx *store.Tx) error {
			failed, err := tx.Replies(true)
			i := slices.IndexFunc(failed, func(r store.Reply) bool { return r.Key == id })
			if found = nil; i < 0 {
				return err
			}
			found = &failed[i]
			change(found)
			return tx.SaveProgress(found)
		})
		if err != nil || found != nil {
			return db, found, err
		}
	}
	return nil, nil, fmt.Errorf(`no failed delivery has the id %q; "pincer deliveries" lists them`, id)
}
