package irc

import (
	"fmt"
	"strings"
	"unicode"

	"github.com/ergochat/irc-go/ircmsg"

	"pincer/internal/chat"
)

const (
	// roomPrefixes start the name of a room on one network or another.
	roomPrefixes = "#&+!"
	// rankPrefixes mark a member's rank in a room.
	rankPrefixes  = "!~&@%+"
	accountPrefix = "account:"
)

// isWord reports whether s is sure to be read as one item of one parameter.
func isWord(s string) bool {
	return s != "" && !strings.ContainsFunc(s, func(r rune) bool { return r <= ' ' || r == ',' })
}

func isRoom(s string) bool { return isWord(s) && strings.ContainsAny(s[:1], roomPrefixes) }

// isNick is as lenient as the protocol, but admits nothing that a server could
// read as a room or as a pattern.
func isNick(s string) bool {
	return isWord(s) && !strings.ContainsAny(s, "*?!@:") && !strings.ContainsAny(s[:1], "$"+roomPrefixes+rankPrefixes)
}

// parseMask reads a complete nick!user@host.
func parseMask(s string) (ircmsg.NUH, bool) {
	mask, _ := ircmsg.ParseNUH(s)
	return mask, isWord(s) && isNick(mask.Name) && mask.User != "" && mask.Host != ""
}

// lower folds ASCII only. Unicode folding would merge names that a server
// gives to different people.
func lower(s string) string {
	folded := []byte(s)
	for i, b := range folded {
		if b <= unicode.MaxASCII {
			folded[i] = byte(unicode.ToLower(rune(b)))
		}
	}
	return string(folded)
}

func cutLabel(s, label string) (string, bool) {
	s = strings.TrimSpace(s)
	if strings.HasPrefix(lower(s), label) {
		return strings.TrimSpace(s[len(label):]), true
	}
	return s, false
}

func senderID(entry string) (string, bool) {
	entry, _ = cutLabel(entry, "user:")
	if account, ok := cutLabel(entry, accountPrefix); ok {
		return accountPrefix + lower(account), isWord(account)
	}
	mask, _ := ircmsg.ParseNUH(entry)
	return lower(entry), isWord(entry) && isNick(mask.Name) && mask.Canonical() == entry && !strings.ContainsAny(entry, "*?")
}

func groupID(entry string) (string, bool) {
	room, ok := parseRoom(entry)
	return lower(room), ok
}

func parseRoom(s string) (string, bool) {
	room, labelled := cutLabel(s, "channel:")
	if labelled && room != "" && !isRoom(room) {
		room = "#" + room
	}
	return room, isRoom(room)
}

func parseTarget(target string) (chat.Address, error) {
	if room, ok := parseRoom(target); ok {
		return chat.Address{Chat: room}, nil
	}
	person, _ := cutLabel(target, "user:")
	if _, isMask := parseMask(person); isMask || isNick(person) {
		return chat.Address{Chat: person}, nil
	}
	return chat.Address{}, fmt.Errorf("%q is not an IRC target: use #room, a nick or nick!user@host", target)
}

// naming holds one server's rules for names.
type naming struct {
	caseMapping string
	chanTypes   string
	statusMsg   string
}

var (
	rfc1459       = strings.NewReplacer("[", "{", "]", "}", `\`, "|", "~", "^")
	rfc1459Strict = strings.NewReplacer("[", "{", "]", "}", `\`, "|")
)

// fold gives one spelling to all that the server takes for one nick or room.
func (n naming) fold(name string) string {
	switch n.caseMapping {
	case "rfc1459":
		name = rfc1459.Replace(name)
	case "rfc1459-strict", "strict-rfc1459":
		name = rfc1459Strict.Replace(name)
	}
	return lower(name)
}

func (n naming) same(a, b string) bool { return n.fold(a) == n.fold(b) }

func (n naming) id(mask ircmsg.NUH) string {
	mask.Name = n.fold(mask.Name)
	return lower(mask.Canonical())
}

// room returns the room that target names, whether as a whole or, as in
// "@#room", for members of some rank only.
func (n naming) room(target string) (string, bool) {
	if !isWord(target) {
		return "", false
	}
	if strings.ContainsAny(target[:1], n.statusMsg) {
		if room, ok := n.room(target[1:]); ok {
			return room, true
		}
	}
	return target, strings.ContainsAny(target[:1], n.chanTypes)
}
