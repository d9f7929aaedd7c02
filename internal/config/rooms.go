package config

import (
	"slices"
	"strings"

	"pincer/internal/chat"
	"pincer/internal/support/json5"
)

// Rooms holds per-chat settings by id, with Wildcard for the rest.
type Rooms map[string]*Room

// A Room holds the settings of one group, topic or direct chat. Zero fields are unset.
type Room struct {
	Path           string
	IsTopic        bool
	Disabled       bool
	Policy         Policy
	AllowFrom      *Senders
	RequireMention *bool
	// RequireTopic, on a direct chat, refuses what is written outside a topic.
	RequireTopic *bool
	SystemPrompt string
	// Agent, on a topic, takes it whatever the bindings say.
	Agent  *Agent
	Topics Rooms
	// Channels, on a guild and unless nil, lists the only rooms that are admitted.
	Channels Rooms
	Tools    RoomTools
	Bots     Bots

	flawed bool // disabled by a mistyped key, not by choice
}

// Bots says which messages from other bots are heard. Empty is unset.
type Bots string

// The values of allowBots.
const (
	NoBots        Bots = "false"
	AllBots       Bots = "true"
	MentionedBots Bots = "mentions"
)

// Find returns the room listed under the first of ids that is there, or nil.
func (r Rooms) Find(ids ...string) *Room {
	for _, id := range ids {
		if room := r[id]; room != nil && id != "" {
			return room
		}
	}
	return nil
}

// applying returns the room listed under one of ids and then the wildcard, as far as they exist.
func (r Rooms) applying(ids ...string) []*Room {
	listed, rest := r.Find(ids...), r[Wildcard]
	if listed != nil && rest != nil && rest.Disabled && !rest.flawed {
		// A listed chat is an exception to "all others are off", and to nothing else.
		rest = new(*rest)
		rest.Disabled = false
	}
	return slices.DeleteFunc([]*Room{listed, rest}, func(room *Room) bool { return room == nil })
}

// Rooms returns the settings that apply to a message's chat, most specific
// first: its topic, any topic, the chat, then the same for any chat, and last
// its guild. There are none for a group that is not listed.
func (a *Account) Rooms(msg *chat.Inbound) []*Room {
	rooms, ids := a.Groups, append(msg.PeerIDs(), msg.Parent.ID)
	if a.Platform.Guilds && msg.InGroup() {
		guilds := a.Groups.applying(msg.Guild)
		if len(guilds) == 0 || guilds[0].Channels == nil {
			return guilds
		} else if own := guilds[0].Channels.applying(ids...); len(own) > 0 {
			return append(own, guilds...)
		}
		return nil
	}
	if !msg.InGroup() {
		rooms, ids = a.Direct, append([]string{msg.Sender.ID}, msg.Sender.Aliases...)
	}
	var found []*Room
	for _, room := range rooms.applying(ids...) {
		if msg.Origin.Thread != "" {
			found = append(found, room.Topics.applying(msg.Origin.Thread)...)
		}
		found = append(found, room)
	}
	return found
}

// A roomKind says what a map of rooms lists. The zero value is groups.
type roomKind struct{ direct, topic, inGuild bool }

func (r accountReader) rooms(block *node, kind roomKind) Rooms {
	if r.object(block) == nil {
		return nil
	}
	parseID := r.platform.GroupID
	if kind.topic {
		parseID = parseTopic
	} else if kind.direct {
		parseID = r.platform.SenderID
	}
	if r.platform.Workplace && len(block.fields()) == 0 {
		return nil // the wizard writes an empty map
	}
	rooms := Rooms{}
	for _, n := range block.entries() {
		entry, _ := r.platform.TrimPrefix(n.key)
		id, ok := parseID(entry)
		if entry == Wildcard {
			id = Wildcard
		} else if !ok {
			r.warn(n, "%q is not the id of such a chat on %s, so this entry matches none", n.key, r.platform.Label)
			id = entry
		}
		if rooms[id] != nil {
			r.fail(n, "%s is the same chat; keep one of the two", rooms[id].Path)
		}
		rooms[id] = r.room(n, kind)
	}
	return rooms
}

func (r accountReader) room(n *node, kind roomKind) *Room {
	keys := struct {
		Enabled        bool   `config:"enabled"`
		AllowFrom      *node  `config:"allowFrom"`
		RequireMention *bool  `config:"requireMention"`
		SystemPrompt   string `config:"systemPrompt"`
	}{Enabled: true}
	r.decode(n, &keys)
	room := &Room{
		Path: n.path, IsTopic: kind.topic, Disabled: !keys.Enabled, AllowFrom: r.read(keys.AllowFrom),
		RequireMention: keys.RequireMention, SystemPrompt: strings.TrimSpace(keys.SystemPrompt), Tools: r.roomTools(n),
	}
	if kind.direct {
		r.decodeChoice(n.get("dmPolicy"), (*string)(&room.Policy), "pairing allowlist open disabled")
		r.decode(n.get("requireTopic"), &room.RequireTopic)
	} else {
		r.decodeChoice(n.get("groupPolicy"), (*string)(&room.Policy), "allowlist open disabled")
	}
	if kind.topic {
		if agent := n.get("agentId"); agent != nil {
			room.Agent = r.agentRef(agent, r.cfg)
		}
	} else if r.platform.Topics {
		room.Topics = r.rooms(n.get("topics"), roomKind{direct: kind.direct, topic: true})
	}
	if r.platform.Guilds && !kind.direct {
		room.AllowFrom = r.withRoles(room.AllowFrom, n.get("roles"))
		if !kind.inGuild {
			room.Channels = r.rooms(n.get("channels"), roomKind{inGuild: true})
		}
	}
	r.decodeChoice(n.get("allowBots"), (*string)(&room.Bots), "true false mentions")
	r.guardRoom(room, n)
	return room
}

func parseTopic(id string) (string, bool) {
	return strings.TrimLeft(id, "0"), id != "" && strings.Trim(id, "0123456789") == ""
}

// A PatternScope is an account's mentionPatterns policy. The zero value covers every group.
type PatternScope struct {
	denyRest bool
	allowed  map[string]bool // by group or "<group>:topic:<n>"; false denies
}

// Covers reports whether patterns and names count in a message's chat. A denial beats an allowance.
func (s PatternScope) Covers(msg *chat.Inbound) bool {
	covered := !s.denyRest
	if len(s.allowed) == 0 {
		return covered
	}
	for _, group := range msg.PeerIDs() {
		for _, id := range []string{group, group + ":topic:" + msg.Origin.Thread} {
			if allowed, listed := s.allowed[id]; allowed {
				covered = true
			} else if listed {
				return false
			}
		}
	}
	return covered
}

func (r accountReader) patternScope(block, own *node) PatternScope {
	var keys struct {
		Mode    string   `config:"mode" oneof:"allow deny"`
		AllowIn []string `config:"allowIn"`
		DenyIn  []string `config:"denyIn"`
	}
	for _, layer := range []*node{block, own} {
		// On IRC the key is a list of further patterns, which restricts nothing.
		if layer.peek("mentionPatterns").is(json5.Object) {
			r.decode(layer.get("mentionPatterns"), &keys)
		}
	}
	scope := PatternScope{denyRest: keys.Mode == "deny", allowed: map[string]bool{}}
	for i, entry := range slices.Concat(keys.AllowIn, keys.DenyIn) {
		entry, _ = r.platform.TrimPrefix(entry)
		if id, ok := r.platform.GroupID(entry); ok {
			entry = id
		}
		scope.allowed[entry] = i < len(keys.AllowIn)
	}
	return scope
}
