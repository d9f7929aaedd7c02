package signal

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"
	"time"

	"pincer/internal/chat"
)

const (
	namesLifetime = 5 * time.Minute
	// namesTimeout is short because messages wait for it in memory.
	namesTimeout = 3 * time.Second
)

type nameCache struct {
	sync.Mutex
	byID   map[string]string
	loaded time.Time
}

// nameOf returns the name on a person's profile, or "". The owner's own names
// for their contacts are private, and left out.
func (a *adapter) nameOf(ctx context.Context, id string) string {
	names := &a.names
	names.Lock()
	defer names.Unlock()
	if time.Since(names.loaded) < namesLifetime {
		return names.byID[id]
	}
	names.loaded = time.Now()
	ctx, cancel := context.WithTimeout(ctx, namesTimeout)
	defer cancel()
	var contacts []struct {
		address
		Profile struct{ GivenName, FamilyName string }
	}
	if err := a.call(ctx, "listContacts", params{"allRecipients": true}, &contacts); err != nil {
		a.log.Debug("names are unavailable", "error", err)
		return names.byID[id]
	}
	names.byID = map[string]string{}
	for _, c := range contacts {
		p := c.person(strings.TrimSpace(c.Profile.GivenName + " " + c.Profile.FamilyName))
		names.byID[p.ID] = p.Name
	}
	return names.byID[id]
}

type groupDetails struct {
	ID, Name        string
	Members, Admins []address
}

func (a *adapter) findGroup(ctx context.Context, group chat.Address) (groupDetails, error) {
	id := strings.TrimPrefix(group.Chat, groupPrefix)
	var groups []groupDetails
	if err := a.call(ctx, "listGroups", params{"groupId": []string{id}}, &groups); err != nil {
		return groupDetails{}, err
	}
	for _, g := range groups {
		if g.ID == id {
			return g, nil
		}
	}
	return groupDetails{}, errors.New("signal-cli does not know this group")
}

func (a *adapter) GroupInfo(ctx context.Context, group chat.Address) (chat.GroupInfo, error) {
	g, err := a.findGroup(ctx, group)
	info := chat.GroupInfo{Subject: g.Name}
	for _, member := range g.Members {
		if p := member.person(""); p.ID != "" {
			p.Name = a.nameOf(ctx, p.ID)
			info.Members = append(info.Members, p)
		}
	}
	return info, err
}

func (a *adapter) rankOf(ctx context.Context, group chat.Address, who chat.Person) chat.Rank {
	if !strings.HasPrefix(group.Chat, groupPrefix) {
		return chat.Member
	}
	ctx, cancel := context.WithTimeout(ctx, namesTimeout)
	defer cancel()
	switch g, err := a.findGroup(ctx, group); {
	case err != nil:
		return chat.RankUnknown
	case slices.ContainsFunc(g.Admins, func(admin address) bool { return admin.person("").Is(stableID(who)) }):
		return chat.Admin
	}
	return chat.Member
}
