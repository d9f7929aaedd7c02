package line

import (
	"maps"
	"path/filepath"
	"sync"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
)

const (
	// tokenLife is how long LINE promises that a reply token works.
	tokenLife = time.Minute
	// retryMargin is the part of that life kept for finding out whether a reply arrived.
	retryMargin  = 15 * time.Second
	retryKeyLife = 24 * time.Hour
	maxOffers    = 4096
)

// A route is the way by which a message goes out: a reply, or a push if there is no token.
type route struct {
	Token string    `json:"token,omitempty"`
	Until time.Time `json:"until"`
}

// routes keeps every attempt at a message on one route, across restarts too.
// Each route is safe to repeat, but LINE cannot tell that a push repeats a reply.
type routes struct {
	account channel.Account
	path    string
	offers  *lru.Cache[string, route] // each chat's newest unused token

	mu    sync.Mutex
	taken map[string]route // by Outbound.Key
}

func loadRoutes(account channel.Account) *routes {
	offers, _ := lru.New[string, route](maxOffers) // the size is positive
	r := &routes{account: account, path: filepath.Join(account.Dir, "sends.json"), offers: offers}
	if err := wire.LoadState(r.path, &r.taken); err != nil {
		account.Log.Warn("the record of recent sends cannot be read, so one may be repeated", "error", err)
	}
	if r.taken == nil {
		r.taken = map[string]route{}
	}
	return r
}

func (r *routes) offer(in, token string, issued time.Time) {
	if now := time.Now(); issued.After(now) {
		issued = now
	}
	r.offers.Add(in, route{token, issued.Add(tokenLife)})
}

// choose returns the route for a message, and whether an earlier attempt may have got through by it.
func (r *routes) choose(in, key string) (way route, tried bool) {
	r.mu.Lock()
	defer r.mu.Unlock()
	if way = r.taken[key]; time.Now().Before(way.Until) {
		return way, true
	}
	way, _ = r.offers.Peek(in)
	r.offers.Remove(in)
	if time.Until(way.Until) < retryMargin {
		return route{}, false
	}
	if r.taken[key] = way; !r.save() {
		delete(r.taken, key)
		return route{}, false
	}
	return way, false
}

// release undoes choose for a reply that LINE certainly did not take.
func (r *routes) release(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	delete(r.taken, key)
	r.save()
}

// keepPushing stops a push that may have arrived from being tried again as a reply.
func (r *routes) keepPushing(key string) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.taken[key] = route{Until: time.Now().Add(retryKeyLife)}
	r.save()
}

func (r *routes) save() bool {
	now := time.Now()
	maps.DeleteFunc(r.taken, func(_ string, way route) bool { return now.After(way.Until) })
	err := wire.SaveState(r.path, r.taken)
	if err != nil {
		r.account.Log.Warn("the record of recent sends cannot be written", "error", err)
	}
	return err == nil
}
