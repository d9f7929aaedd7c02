package imessage

import (
	"fmt"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

const (
	// clockSkew allows for the Mac's clock being off, and for Messages writing a row late.
	clockSkew       = time.Minute
	maxPendingSends = 200
	maxHandles      = 32
	// selfID stands for the account, which has no one address.
	selfID = "self"
)

type state struct {
	// Since is when the account first connected. Older messages are not for it
	// to answer, even if iCloud adds them to the database later.
	Since time.Time `json:"since"`
	// Row is the last row dealt with, and Latest the newest time of any.
	Row    int64     `json:"row"`
	Latest time.Time `json:"latest"`
	// Handles are the account's own addresses, as far as rows have shown them.
	Handles      []string      `json:"handles,omitempty"`
	PendingSends []pendingSend `json:"doubts,omitempty"`
}

// A pendingSend is a send whose GUID is unknown. Any row that it could have made
// counts as ours, because the agent's words must never pass for the owner's.
type pendingSend struct {
	Chat  string    `json:"chat"`
	File  bool      `json:"file,omitempty"`
	From  time.Time `json:"from"`
	Until time.Time `json:"until"`
}

func (d pendingSend) covers(r *row) bool {
	if r.Created.Before(d.From.Add(-clockSkew)) || r.Created.After(d.Until.Add(clockSkew)) || d.File && len(r.Attachments) == 0 && r.text() != "" {
		return false
	}
	_, to := cutService(d.Chat)
	// Messages may file a direct message under another service's GUID.
	if _, handle, direct := strings.Cut(to, ";-;"); direct && strings.EqualFold(handle, r.ChatIdentifier) {
		return true
	}
	return slices.ContainsFunc([]string{
		byID + ":" + strconv.FormatInt(r.ChatID, 10), byGUID + ":" + r.ChatGUID, byIdentifier + ":" + r.ChatIdentifier, r.ChatIdentifier,
	}, func(name string) bool { return strings.EqualFold(name, to) })
}

// seen compares times as well as ids, since a rebuilt database uses its row ids again.
func (s *state) seen(r *row) bool {
	return r.Created.Before(s.Since) || r.ID <= s.Row && !r.Created.After(s.Latest)
}

func (s *state) advance(r *row) {
	s.Row = r.ID
	if r.Created.After(s.Latest) {
		s.Latest = r.Created
	}
}

// learn notes the address that a row was sent from or to.
func (s *state) learn(r *row) {
	if handle, ok := senderID(r.OwnHandle); ok && !slices.Contains(s.Handles, handle) && len(s.Handles) < maxHandles {
		s.Handles = append(slices.Clip(s.Handles), handle)
	}
}

func (s *state) self() chat.Self {
	self := chat.Self{Person: chat.Person{ID: selfID}, Handles: s.Handles}
	if len(s.Handles) > 0 {
		self.ID, self.Aliases = s.Handles[0], s.Handles[1:]
	}
	if i := slices.IndexFunc(s.Handles, func(handle string) bool { return !strings.Contains(handle, "@") }); i >= 0 {
		self.Phone = s.Handles[i]
	}
	return self
}

func (a *adapter) statePath() string { return filepath.Join(a.account.Dir, "state.json") }

func (a *adapter) loadState() error {
	if err := wire.LoadState(a.statePath(), &a.state); err != nil {
		return &channel.Error{Kind: channel.Permanent, Err: err, Remedy: "remove " + a.statePath() + " to listen from now on"}
	}
	return nil
}

// update changes the state and saves it. Slices must be replaced rather than changed in place.
func (a *adapter) update(change func(*state)) error {
	a.mu.Lock()
	defer a.mu.Unlock()
	change(&a.state)
	if err := wire.SaveState(a.statePath(), &a.state); err != nil {
		return fmt.Errorf("saving the account's state: %w", err)
	}
	return nil
}

func (a *adapter) snapshot() state {
	a.mu.Lock()
	defer a.mu.Unlock()
	return a.state
}
