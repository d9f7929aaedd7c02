package irc

import (
	"context"
	"fmt"
	"strings"
	"time"

	"github.com/ergochat/irc-go/ircmsg"
	lru "github.com/hashicorp/golang-lru/v2"

	"pincer/internal/channel"
)

const (
	maxPeople = 1024
	// nickCacheLife lets the lines of one reply share one check of the nick. It is short because
	// a server reports a change of nick only for those who share a room with us.
	nickCacheLife = 3 * time.Second
)

// people follows those we talk to in private, by the id that they wrote under.
type people struct{ *lru.Cache[string, *contact] }

type contact struct {
	mask    ircmsg.NUH // the latest that we know of
	checked time.Time
}

// remember drops any earlier check of the nick, so that the answer to each message is checked.
func (p people) remember(id string, mask ircmsg.NUH) *contact {
	c := &contact{mask: mask}
	p.Add(id, c)
	return c
}

// moved records that someone now has another mask, or has left if it is the same.
func (p people) moved(rules naming, old, now ircmsg.NUH) {
	for _, c := range p.Values() {
		if rules.same(c.mask.Name, old.Name) && rules.id(c.mask) == rules.id(old) {
			*c = contact{mask: now}
		}
	}
}

// findNick returns the nick that reaches the person who wrote as mask. Anyone
// may have taken the one in the mask since.
func (s *session) findNick(ctx context.Context, mask ircmsg.NUH) (string, error) {
	s.mu.Lock()
	rules, id := s.naming, s.naming.id(mask)
	c, found := s.people.Get(id)
	if !found {
		c = s.people.remember(id, mask)
	}
	latest := *c
	s.mu.Unlock()
	if time.Since(latest.checked) < nickCacheLife {
		return latest.mask.Name, nil
	}

	holders, err := s.lookUp(ctx, distinct([]string{mask.Name, latest.mask.Name}, "")...)
	if err != nil {
		return "", err
	}
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, holder := range holders {
		if held := rules.id(holder); held == id || held == rules.id(latest.mask) {
			*c = contact{mask: holder, checked: time.Now()}
			return holder.Name, nil
		}
	}
	if c.mask != latest.mask {
		return "", fmt.Errorf("%s has just changed nick", mask.Name)
	}
	return "", channel.Permanent.Errorf("%s has left, or someone else now has the nick", mask.Canonical())
}

// lookUp returns the masks of those who hold the nicks at present.
func (s *session) lookUp(ctx context.Context, nicks ...string) (holders []ircmsg.NUH, err error) {
	replies, err := s.conn.query(ctx, command("USERHOST", nicks...))
	for _, m := range replies {
		if m.Command != rplUserHost {
			continue
		}
		// Each is nick[*]=(+|-)user@host, where the signs mean operator and away.
		for entry := range strings.SplitSeq(lastParam(m), " ") {
			if nick, rest, _ := strings.Cut(entry, "="); rest != "" {
				if mask, ok := parseMask(strings.TrimSuffix(nick, "*") + "!" + rest[1:]); ok {
					holders = append(holders, mask)
				}
			}
		}
	}
	return holders, err
}
