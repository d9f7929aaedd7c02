package whatsapp

import (
	"context"
	"slices"
	"sync"
	"time"

	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"
	"golang.org/x/sync/singleflight"

	"pincer/internal/channel"
	"pincer/internal/chat"
)

const (
	// groupTimeout is how long a first answer in a group can wait for its details.
	groupTimeout = 10 * time.Second
	// numbersTimeout is how long a message can wait for the numbers of those whom it names.
	numbersTimeout = 2 * time.Second
	// groupRetry keeps a group whose details are withheld from costing a request per message.
	groupRetry = 5 * time.Minute
)

// A group is a snapshot: its members are never changed in place.
type group struct {
	subject  string
	members  []user
	admins   []user
	byNumber bool
	timer    timer

	err      error
	failedAt time.Time
}

// address is how the group's own messages name a member.
func (g group) address(member user) types.JID {
	if g.byNumber && member.number != "" {
		return member.numberJID()
	}
	return member.jid()
}

// A groupCache asks about each group once per connection, then follows its changes. It asks only
// when it must, since most groups are refused and a request can be slow.
type groupCache struct {
	conn     *connection
	people   directory
	requests singleflight.Group

	mu    sync.Mutex
	known map[types.JID]group
	// missed has an entry for each request under way, with the changes that came meanwhile.
	missed map[types.JID][]*events.GroupInfo
}

// subject is empty until the group has been asked about.
func (c *groupCache) subject(id types.JID) string {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.known[id].subject
}

// learnNumbers asks about a group for the sake of its members' numbers, and reports whether they came in time.
// It waits only for a first request, so a slow group holds up the other chats once.
func (c *groupCache) learnNumbers(id types.JID) bool {
	c.mu.Lock()
	_, known := c.known[id]
	_, asking := c.missed[id]
	c.mu.Unlock()
	if known || asking {
		return false
	}
	done := c.conn.start(func() error {
		_, err := c.get(id)
		return err
	})
	select {
	case err := <-done:
		return err == nil
	case <-time.After(numbersTimeout):
		return false
	}
}

func (c *groupCache) get(id types.JID) (group, error) {
	g, err, _ := c.requests.Do(id.String(), func() (any, error) {
		g := c.load(id)
		return g, g.err
	})
	return g.(group), err
}

func (c *groupCache) load(id types.JID) group {
	c.mu.Lock()
	g, known := c.known[id]
	if known && (g.err == nil || time.Since(g.failedAt) <= groupRetry) {
		c.mu.Unlock()
		return g
	}
	c.missed[id] = nil
	c.mu.Unlock()

	g = c.fetch(id)

	c.mu.Lock()
	defer c.mu.Unlock()
	for _, change := range c.missed[id] {
		g = c.changed(g, change)
	}
	delete(c.missed, id)
	c.known[id] = g
	return g
}

func (c *groupCache) fetch(id types.JID) group {
	ctx, cancel := context.WithTimeout(c.conn.ctx, groupTimeout)
	defer cancel()
	info, err := c.conn.client.GetGroupInfo(ctx, id)
	if err != nil {
		if c.conn.ctx.Err() == nil {
			c.conn.log.Warn("a group's details are not available", "chat", id.String(), "error", err)
		}
		return group{err: err, failedAt: time.Now()}
	}
	g := group{subject: info.Name, byNumber: info.AddressingMode != types.AddressingModeLID, timer: timer{seconds: info.DisappearingTimer}}
	for _, member := range info.Participants {
		if u := userAt(member.JID, member.PhoneNumber, member.LID); u.id() != "" {
			u = c.people.complete(ctx, u)
			g.members = append(g.members, u)
			if member.IsAdmin {
				g.admins = append(g.admins, u)
			}
		}
	}
	return g
}

func (c *groupCache) forget(id types.JID) {
	c.mu.Lock()
	defer c.mu.Unlock()
	delete(c.known, id)
}

func (c *groupCache) apply(change *events.GroupInfo) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if missed, asking := c.missed[change.JID]; asking {
		c.missed[change.JID] = append(missed, change)
	} else if g, known := c.known[change.JID]; known && g.err == nil {
		c.known[change.JID] = c.changed(g, change)
	} else {
		delete(c.known, change.JID) // the change may have made the details available
	}
}

func (c *groupCache) changed(g group, change *events.GroupInfo) group {
	if change.Name != nil {
		g.subject = change.Name.Name
	}
	if change.Ephemeral != nil {
		g.timer = timer{seconds: change.Ephemeral.DisappearingTimer}
	}
	g.members, g.admins = c.updated(g.members, change.Join, change.Leave), c.updated(g.admins, change.Promote, slices.Concat(change.Demote, change.Leave))
	return g
}

// updated returns a list after a change. One from the backlog may be older than the snapshot, so adding must be repeatable.
func (c *groupCache) updated(users []user, added, removed []types.JID) []user {
	users = slices.Clone(users)
	for i, address := range slices.Concat(added, removed) {
		u := c.people.complete(c.conn.ctx, userAt(address))
		users = slices.DeleteFunc(users, u.is)
		if i < len(added) && u.id() != "" {
			users = append(users, u)
		}
	}
	return users
}

func (c *groupCache) rankOf(id types.JID, who chat.Person) chat.Rank {
	c.learnNumbers(id)
	c.mu.Lock()
	defer c.mu.Unlock()
	g, known := c.known[id]
	switch {
	case !known || g.err != nil:
		return chat.RankUnknown
	case slices.ContainsFunc(g.admins, func(admin user) bool { return who.Is(admin.id()) || admin.person("").Is(who.ID) }):
		return chat.Admin
	}
	return chat.Member
}

func (a *adapter) GroupInfo(ctx context.Context, at chat.Address) (chat.GroupInfo, error) {
	var info chat.GroupInfo
	err := a.call(ctx, func(s *session) error {
		id, err := types.ParseJID(at.Chat)
		if err != nil || id.Server != types.GroupServer {
			return channel.Permanent.Errorf("%q is not a group", at.Chat)
		}
		g, err := s.groups.get(id)
		info.Subject = g.subject
		for _, member := range g.members {
			info.Members = append(info.Members, s.people.person(s.ctx, s.people.complete(s.ctx, member)))
		}
		return err
	})
	if err != nil {
		return chat.GroupInfo{}, err
	}
	return info, nil
}
