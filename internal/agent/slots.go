package agent

import (
	"container/list"
	"context"
	"sync"
)

// A Claimant is whoever a turn or a call is for. Owners go first, and the others take turns.
type Claimant struct {
	Sender string
	Owner  bool
}

// slots is a weighted, fair semaphore whose size can change.
type slots struct {
	mu          sync.Mutex
	size, taken int
	// owners and others hold the lines that have a claim, in the order of their turns.
	owners, others list.List
	lines          map[Claimant]*line
}

// A line is one claimant's claims, oldest first.
type line struct {
	Claimant
	claims []*claim
}

type claim struct {
	weight    int
	granted   chan struct{}
	withdrawn bool
}

// acquire waits for a share of size. One that is larger than all of it is granted once no other is held.
func (s *slots) acquire(ctx context.Context, who Claimant, weight, size int) error {
	s.mu.Lock()
	s.size = size
	if len(s.lines) == 0 && s.fits(weight) {
		s.taken += weight
		s.mu.Unlock()
		return nil
	}
	c := &claim{weight: weight, granted: make(chan struct{})}
	s.join(who, c)
	s.grant()
	s.mu.Unlock()
	select {
	case <-c.granted:
		return nil
	case <-ctx.Done():
	}

	s.mu.Lock()
	defer s.mu.Unlock()
	select {
	case <-c.granted:
		s.taken -= weight
	default:
		c.withdrawn = true
	}
	s.grant()
	return context.Cause(ctx)
}

func (s *slots) release(weight int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.taken -= weight
	s.grant()
}

// resize takes effect for the claims that wait.
func (s *slots) resize(size int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.size = size
	s.grant()
}

func (s *slots) fits(weight int) bool { return s.taken == 0 || s.taken+weight <= s.size }

func (s *slots) join(who Claimant, c *claim) {
	l := s.lines[who]
	if l == nil {
		if s.lines == nil {
			s.lines = map[Claimant]*line{}
		}
		l = &line{Claimant: who}
		s.lines[who] = l
		if who.Owner {
			s.owners.PushBack(l)
		} else {
			s.others.PushBack(l)
		}
	}
	l.claims = append(l.claims, c)
}

func (s *slots) grant() {
	for _, lines := range []*list.List{&s.owners, &s.others} {
		for lines.Len() > 0 {
			l := lines.Front().Value.(*line)
			if c := l.claims[0]; !c.withdrawn {
				if !s.fits(c.weight) {
					return
				}
				s.taken += c.weight
				close(c.granted)
			}
			l.claims = l.claims[1:]
			if len(l.claims) > 0 {
				lines.MoveToBack(lines.Front())
			} else {
				lines.Remove(lines.Front())
				delete(s.lines, l.Claimant)
			}
		}
	}
}
