package plugin

import (
	"errors"
	"regexp"
	"strings"
	"unicode"

	"pincer/internal/chat"
)

const maxID = 256

// A grammar tells a plugin's people from its groups. No id is both, so the id
// alone says who will read a reply.
type grammar struct {
	sender, group *regexp.Regexp
	exactGroups   bool
}

// isID keeps out what would read as a wildcard, or as further parts of a session key.
func isID(id string) bool {
	lower := strings.ToLower(id)
	return id != "" && id != "*" && len(id) <= maxID && !strings.Contains(lower, ":thread:") && !strings.Contains(lower, ":topic:") &&
		!strings.ContainsFunc(id, func(r rune) bool { return unicode.IsSpace(r) || !unicode.IsGraphic(r) })
}

func (g grammar) senderID(entry string) (string, bool) {
	id := strings.ToLower(entry)
	return id, isID(id) && g.sender.MatchString(id)
}

func (g grammar) groupID(entry string) (string, bool) {
	_, isSender := g.senderID(entry)
	if !g.exactGroups {
		entry = strings.ToLower(entry)
	}
	return entry, !isSender && isID(entry) && g.group.MatchString(entry)
}

// isExact reports whether id is already as read would give it. Folding a
// reported id instead could take two people for one.
func isExact(read func(string) (string, bool), id string) bool {
	canonical, ok := read(id)
	return ok && canonical == id
}

func (g grammar) parseTarget(target string) (chat.Address, error) {
	target, thread, _ := strings.Cut(target, ":thread:")
	readers := []func(string) (string, bool){g.senderID, g.groupID}
	switch kind, rest, found := strings.Cut(target, ":"); {
	case found && strings.EqualFold(kind, "user"):
		target, readers = rest, readers[:1]
	case found && (strings.EqualFold(kind, "group") || strings.EqualFold(kind, "channel") || strings.EqualFold(kind, "room")):
		target, readers = rest, readers[1:]
	}
	for _, read := range readers {
		if id, ok := read(target); ok && (thread == "" || isID(thread)) {
			return chat.Address{Chat: id, Thread: thread}, nil
		}
	}
	return chat.Address{}, errors.New("write an id that fits senderId or groupId in the plugin's manifest")
}
