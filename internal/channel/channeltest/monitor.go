package channeltest

import (
	"context"
	"sync"
	"testing"
	"time"
)

// A Monitor is a mutex whose holders can be waited on, so that tests of a Host
// or a loopback platform need not sleep. The zero value is ready.
type Monitor struct {
	sync.Mutex
	changed chan struct{} // nil while nobody waits
}

// Update calls change with the lock held, then wakes those who wait.
func (m *Monitor) Update(change func()) {
	m.Lock()
	defer m.Unlock()
	change()
	if m.changed != nil {
		close(m.changed)
		m.changed = nil
	}
}

// Until calls ready with the lock held, now and after each Update, until it
// returns true. It returns false if ctx ends first.
func (m *Monitor) Until(ctx context.Context, ready func() bool) bool {
	for {
		m.Lock()
		if m.changed == nil {
			m.changed = make(chan struct{})
		}
		done, changed := ready(), m.changed
		m.Unlock()
		if done {
			return true
		}
		select {
		case <-changed:
		case <-ctx.Done():
			return false
		}
	}
}

// Wait is Until for the test's own goroutine. Its only limit is "go test -timeout".
func (m *Monitor) Wait(t testing.TB, what string, ready func() bool) {
	t.Helper()
	ctx, cancel := untilLastMoment(t)
	defer cancel()
	if !m.Until(ctx, ready) {
		t.Fatalf("still waiting for %s", what)
	}
}

// Read returns what look sees with the lock held.
func Read[T any](m *Monitor, look func() T) T {
	m.Lock()
	defer m.Unlock()
	return look()
}

// Shift waits for a queue that m guards to hold something, and takes its head.
func Shift[T any](t testing.TB, m *Monitor, what string, queue *[]T) (head T) {
	t.Helper()
	m.Wait(t, what, func() bool { return shift(queue, &head) })
	return head
}

func shift[T any](queue *[]T, head *T) bool {
	if len(*queue) == 0 {
		return false
	}
	*head, *queue = (*queue)[0], (*queue)[1:]
	return true
}

// untilLastMoment ends just before "go test -timeout" would kill the process,
// so that a stuck test can say what it is stuck on.
func untilLastMoment(t testing.TB) (context.Context, context.CancelFunc) {
	if t, ok := t.(*testing.T); ok {
		if deadline, ok := t.Deadline(); ok {
			return context.WithDeadline(context.Background(), deadline.Add(-time.Second))
		}
	}
	return context.WithCancel(context.Background())
}
