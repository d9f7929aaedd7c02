package importer

import (
	"encoding/json"
	"errors"
	"slices"

	"pincer/internal/support/jsonsize"
)

// An event is one line of a transcript.
type event struct {
	Type, ID   string
	ParentID   reference
	TargetID   reference // set on a leaf event, which moves the tip to it
	AppendMode string
	Timestamp  string

	Summary          string
	FirstKeptEntryID string
	Display          bool // of a custom message
	Content          []block
	Message          struct {
		Role, Model string
		Content     []block
		ToolCallID  string
		IsError     bool
		Excluded    bool `json:"excludeFromContext"`
		Sender      struct {
			ID   looseID `json:"senderId"`
			Name string  `json:"senderName"`
		} `json:"__openclaw"`
	}
}

type block struct {
	Type, Text string
	ID, Name   string
	Arguments  json.RawMessage
}

// A reference is another event's id. Null, unlike an absent one, means the root.
type reference struct {
	id   string
	root bool
}

func (r *reference) UnmarshalJSON(data []byte) error {
	r.root = string(data) == "null"
	return lenient(json.Unmarshal(data, &r.id))
}

// decodeEvent returns nil for a damaged line.
func decodeEvent(line []byte) *event {
	e := &event{}
	err := jsonsize.Unmarshal(line, e)
	if lenient(err) != nil || e.Type == "" {
		return nil
	}
	// Content may be a plain string. That is tried second, so that most lines are decoded only once.
	if err != nil {
		var plain struct {
			Content string
			Message struct{ Content string }
		}
		_ = json.Unmarshal(line, &plain)
		if e.Content == nil {
			e.Content = []block{{Type: "text", Text: plain.Content}}
		}
		if e.Message.Content == nil {
			e.Message.Content = []block{{Type: "text", Text: plain.Message.Content}}
		}
	}
	return e
}

const none = -1

// A step is an event's place in the tree. Events are known by their number in the transcript, from 0.
type step struct {
	parent int
	// kept is the first event that the model still sees after a compaction or a reset.
	kept  int
	reset bool
	event *event // nil beyond maxCached
}

// A branch is the path from a transcript's root to its tip: the conversation as it stands.
type branch struct {
	transcript
	steps []step
	path  []int
	// tip is the id of the last event that the conversation consists of.
	tip string
	// eventIDs holds the id of each event that is part of a conversation, on this branch or another.
	eventIDs []string
	size     int
	damaged  []int // counted from 1
}

// maxCached is how much of a transcript is held in memory. The rest is read twice.
const maxCached = 4 << 20

// readBranch follows a transcript's tree. If reading fails, the branch is what came before.
func readBranch(t transcript) (*branch, error) {
	b := &branch{transcript: t}
	numbers := map[string]int{}
	find := func(ref reference, otherwise int) int {
		if ref.root {
			return none
		} else if n, ok := numbers[ref.id]; ok {
			return n
		}
		return otherwise
	}
	var ids []string
	tip, lastReset := none, none
	err := t.scan(func(line []byte) error {
		n, e := len(b.steps), decodeEvent(line)
		if e == nil {
			b.damaged, e = append(b.damaged, n+1), &event{Type: "session"}
		}
		// An event whose parent is lost follows the tip, so that a damaged line loses no other event.
		s := step{parent: find(e.ParentID, tip), kept: find(reference{id: e.FirstKeptEntryID}, n), reset: e.Type == "reset"}
		if e.Type == "leaf" {
			s.parent = find(e.TargetID, tip)
		}
		if s.parent < lastReset { // an event cannot continue from before a reset
			s.parent = tip
		}
		if e.Type != "session" && (e.AppendMode != "side" || e.Type == "leaf") {
			tip = n
			if s.reset {
				lastReset = n
			}
		}
		if e.ID != "" && e.Type != "session" {
			numbers[e.ID] = n
		}
		b.size += len(line)
		if b.size <= maxCached {
			s.event = e
		}
		b.steps, ids = append(b.steps, s), append(ids, "")
		if e.Type == "message" || e.Type == "compaction" || s.reset {
			ids[n] = e.ID + "@" + e.Timestamp
		}
		return nil
	})
	for n := tip; n != none; n = b.steps[n].parent {
		b.path = append(b.path, n)
		if b.tip == "" {
			b.tip = ids[n]
		}
	}
	slices.Reverse(b.path)
	b.eventIDs = slices.DeleteFunc(ids, func(id string) bool { return id == "" })
	return b, err
}

// An extent says how far a transcript reached.
type extent struct {
	Tip    string `json:"tip"`
	Events int    `json:"events"`
}

func (b *branch) extent() extent { return extent{b.tip, len(b.eventIDs)} }

// lacks reports whether the transcript has lost events since it had the given extent.
func (b *branch) lacks(once extent) bool {
	return len(b.eventIDs) < once.Events || once.Tip != "" && !slices.Contains(b.eventIDs, once.Tip)
}

var (
	errChanged = errors.New("a transcript changed while it was being read; stop OpenClaw and try again")
	errDone    = errors.New("the branch has ended")
)

// walk passes each event of the branch to visit, with its number.
func (b *branch) walk(visit func(n int, e *event) error) error {
	rest := b.path
	for ; len(rest) > 0 && b.steps[rest[0]].event != nil; rest = rest[1:] {
		if err := visit(rest[0], b.steps[rest[0]].event); err != nil {
			return err
		}
	}
	if len(rest) == 0 {
		return nil
	}
	n := none
	err := b.scan(func(line []byte) error {
		n++
		if n != rest[0] {
			return nil
		}
		e := decodeEvent(line)
		if e == nil {
			return errChanged
		} else if err := visit(n, e); err != nil {
			return err
		}
		rest = rest[1:]
		if len(rest) == 0 {
			return errDone
		}
		return nil
	})
	if errors.Is(err, errDone) {
		return nil
	} else if err == nil {
		return errChanged
	}
	return err
}

// restarts returns the events at which the conversation starts afresh, in order.
func (b *branch) restarts() (starts []int) {
	last := none
	for _, n := range b.path {
		if s := b.steps[n]; s.reset {
			starts, last = append(starts, max(s.kept, last+1)), n
		}
	}
	return starts
}
