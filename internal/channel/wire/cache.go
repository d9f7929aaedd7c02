package wire

import (
	"context"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	cacheSize = 4096
	cacheLife = time.Hour
	// cacheRetry is the wait after a look-up that failed.
	cacheRetry = time.Minute
)

// A Cache holds details, such as names, that a platform leaves out of its events.
type Cache[T any] struct{ entries *lru.Cache[string, cached[T]] }

type cached[T any] struct {
	value   T
	expires time.Time
}

// NewCache returns an empty Cache.
func NewCache[T any]() Cache[T] { return Cache[T]{NewLRU[string, cached[T]](cacheSize)} }

// NewLRU returns a map that keeps the size entries that were used last.
func NewLRU[K comparable, V any](size int) *lru.Cache[K, V] {
	entries, _ := lru.New[K, V](size) // it fails only for a size below one
	return entries
}

// Get calls fetch unless the value is fresh. If that fails or has not ended by
// the deadline, it returns an old or empty value rather than hold a message up.
func (c Cache[T]) Get(ctx context.Context, deadline time.Time, key string, fetch func(context.Context) (T, error)) T {
	known, _ := c.entries.Get(key)
	now := time.Now()
	if now.Before(known.expires) || now.After(deadline) {
		return known.value
	}
	limited, cancel := context.WithDeadline(ctx, deadline)
	defer cancel()
	value, err := fetch(limited)
	if err == nil {
		known = cached[T]{value, now.Add(cacheLife)}
	} else if ctx.Err() == nil { // a shutdown says nothing about the platform
		known.expires = now.Add(cacheRetry)
	}
	c.entries.Add(key, known)
	return known.value
}
