package googlechat

import (
	"context"
	"errors"
	"net/http"
	"sync"
	"time"

	"github.com/go-jose/go-jose/v4"
	"golang.org/x/time/rate"

	"pincer/internal/channel/wire"
)

const (
	keysLife = time.Hour
	// staleKeysLife is how long keys serve while they cannot be refreshed.
	staleKeysLife = 24 * time.Hour
	// fetchPause bounds the fetches that tokens with made-up key ids can cause.
	fetchPause = 30 * time.Second
)

// errNoKey may be cured by the next fetch, so the sender should try again.
var errNoKey = errors.New("the token's key is not among Google's, or those cannot be fetched")

// A keySet caches the public keys of one issuer.
type keySet struct {
	rest wire.REST
	url  string

	refresh rate.Sometimes // a fresh key is used without waiting for it

	mu      sync.Mutex
	keys    jose.JSONWebKeySet
	fetched time.Time
}

func (k *keySet) find(ctx context.Context, id string) (*jose.JSONWebKey, error) {
	if key := k.cached(id, keysLife); key != nil {
		return key, nil
	}
	var err error
	k.refresh.Do(func() { err = k.fetch(ctx) })
	if key := k.cached(id, staleKeysLife); key != nil {
		return key, nil
	}
	return nil, errors.Join(errNoKey, err)
}

func (k *keySet) cached(id string, life time.Duration) *jose.JSONWebKey {
	k.mu.Lock()
	defer k.mu.Unlock()
	if keys := k.keys.Key(id); len(keys) > 0 && time.Since(k.fetched) < life {
		return &keys[0]
	}
	return nil
}

func (k *keySet) fetch(ctx context.Context) error {
	var keys jose.JSONWebKeySet
	if err := k.rest.Do(ctx, wire.Call{Step: "fetch Google's keys", Method: http.MethodGet, URL: k.url}, &keys); err != nil {
		return err
	}
	k.mu.Lock()
	defer k.mu.Unlock()
	k.keys, k.fetched = keys, time.Now()
	return nil
}
