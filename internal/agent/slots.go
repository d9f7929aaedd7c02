package agent

import (
	"context"
	"slices"
	"sync"
)

// slots is a first-come, first-served semaphore whose size can change with the config.
type slots struct {
	mu      sync.Mutex
	size    int
	taken   int
	waiting []chan struct{}
}

func (s *slots) acquire(ctx context.Context, size int) error {
	granted := make(chan struct{})
	s.mu.Lock()
	s.size, s.waiting = size, append(s.waiting, granted)
	s.grant()
	s.mu.Unlock()
	select {
	case <-granted:
		return nil
	case <-ctx.Done():
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	if i := slices.Index(s.waiting, granted); i >= 0 {
		s.waiting = slices.Delete(s.waiting, i, i+1)
	} else {
		s.taken--
		s.grant()
	}
	return ctx.Err()
}

func (s *slots) release() {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken--
	s.grant()
}

func (s *slots) grant() {
	for len(s.waiting) > 0 && s.taken < s.size {
		close(s.waiting[0])
		s.waiting, s.taken = s.waiting[1:], s.taken+1
	}
}
