package config

import (
	"cmp"
	"slices"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/markup"
)

// A Policy says who may write.
type Policy string

// The policies. Pairing is for direct chats only.
const (
	Pairing   Policy = "pairing"
	Allowlist Policy = "allowlist"
	Open      Policy = "open"
	Disabled  Policy = "disabled"
)

const minChunkLimit = 16

// An Account is one identity on one platform, with the channel's keys applied.
type Account struct {
	Platform *channel.Descriptor
	ID       string
	// Path is where the account's keys belong in the config.
	Path    string
	Enabled bool
	// Unusable, if set, is why the account cannot run.
	Unusable string
	// Settings is nil on a platform without an adapter.
	Settings channel.Settings

	DMPolicy Policy
	// PairingChosen tells an explicit "pairing" from the default one.
	PairingChosen bool
	AllowFrom     *Senders
	// Direct holds the settings of single direct chats, by sender or Wildcard.
	Direct Rooms

	GroupPolicy    Policy
	GroupAllowFrom *Senders
	// Groups, unless nil, lists the only groups that are admitted.
	Groups Rooms
	// HistoryLimit, if set, overrides the agent's and the global one.
	HistoryLimit *int
	// HideUnlistedQuotes keeps the words of refused senders out of quotes.
	HideUnlistedQuotes bool

	// Owners is commands.ownerAllowFrom, and Commanders commands.allowFrom.
	Owners, Commanders *Senders
	// TextCommands is whether chat commands are recognised at all.
	TextCommands bool
	// OwnNumber, if set, says whether the account is its owner's own number.
	OwnNumber *bool

	// ListenOnly accounts record what they hear and send nothing.
	ListenOnly     bool
	Format         markup.Format
	ResponsePrefix string
	// ReplyTo is "off", or "first" or "all" for the parts that quote the question.
	ReplyTo string
}

func (a *Account) String() string { return a.Platform.ID + "/" + a.ID }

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
	SystemPrompt   string
	// Agent, on a topic, takes it whatever the bindings say.
	Agent  *Agent
	Topics Rooms
	Tools  RoomTools
}

// Find returns the room listed under the first of ids that is there, or nil.
func (r Rooms) Find(ids ...string) *Room {
	for _, id := range ids {
		if room := r[id]; room != nil {
			return room
		}
	}
	return nil
}

// Rooms returns the settings that apply to a message's chat, most specific
// first: its topic, any topic, the chat, then the same for any chat.
func (a *Account) Rooms(msg *chat.Inbound) []*Room {
	rooms, ids := a.Groups, append(msg.PeerIDs(), msg.Parent.ID)
	if !msg.InGroup() {
		rooms, ids = a.Direct, append([]string{msg.Sender.ID}, msg.Sender.Aliases...)
	}
	var found []*Room
	for _, room := range []*Room{rooms.Find(ids...), rooms[Wildcard]} {
		if room == nil {
			continue
		}
		if msg.Origin.Thread != "" {
			found = append(found, room.Topics[msg.Origin.Thread], room.Topics[Wildcard])
		}
		found = append(found, room)
		if rooms[Wildcard] != nil && rooms[Wildcard].Disabled {
			break // a listed chat is an exception to "all others are off"
		}
	}
	return slices.DeleteFunc(found, func(room *Room) bool { return room == nil })
}

// An accountReader reads the accounts of one channel.
type accountReader struct {
	senderReader
	root *node
	cfg  *Config
}

type accountKeys struct {
	Name           string `config:"name"`
	DMPolicy       Policy `config:"dmPolicy" oneof:"pairing allowlist open disabled"`
	AllowFrom      *node  `config:"allowFrom"`
	Direct         *node  `config:"direct"`
	GroupPolicy    Policy `config:"groupPolicy" oneof:"allowlist open disabled"`
	GroupAllowFrom *node  `config:"groupAllowFrom"`
	Groups         *node  `config:"groups"`
	HistoryLimit   *int   `config:"historyLimit"`
	Visibility     string `config:"contextVisibility" oneof:"all allowlist allowlist_quote"`
	SelfChatMode   *bool  `config:"selfChatMode"`
	ListenOnly     bool   `config:"listenOnly"`
	ChunkLimit     int    `config:"textChunkLimit"`
	ResponsePrefix string `config:"responsePrefix"`
	ReplyTo        string `config:"replyToMode" oneof:"off first all batched"`
	DM             struct {
		Enabled *bool `config:"enabled"`
	} `config:"dm"`
}

// account reads one account from its own keys, if it has any, over the channel's block.
func (r accountReader) account(id string, block, own *node) *Account {
	r.unresolved = ""
	keys := accountKeys{ResponsePrefix: r.cfg.Messages.responsePrefix}
	var defaults struct {
		GroupPolicy Policy `config:"groupPolicy" oneof:"allowlist open disabled"`
		Visibility  string `config:"contextVisibility" oneof:"all allowlist allowlist_quote"`
	}
	r.decode(r.root.at("channels", "defaults"), &defaults)
	enabled := true
	for _, layer := range []*node{block, own} {
		layerEnabled := true
		r.decode(layer.get("enabled"), &layerEnabled)
		r.decode(layer, &keys)
		enabled = enabled && layerEnabled
	}

	a := &Account{
		Platform: r.platform, ID: id, Path: cmp.Or(own, block).path, Enabled: enabled,
		Settings:           r.settings(id, block, own),
		DMPolicy:           cmp.Or(keys.DMPolicy, Pairing),
		PairingChosen:      keys.DMPolicy == Pairing,
		AllowFrom:          r.read(keys.AllowFrom),
		Direct:             r.rooms(keys.Direct, "dmPolicy", r.platform.SenderID),
		GroupPolicy:        cmp.Or(keys.GroupPolicy, defaults.GroupPolicy, Allowlist),
		GroupAllowFrom:     r.read(keys.GroupAllowFrom),
		Groups:             r.rooms(keys.Groups, "groupPolicy", r.platform.GroupID),
		HistoryLimit:       keys.HistoryLimit,
		HideUnlistedQuotes: cmp.Or(keys.Visibility, defaults.Visibility) == "allowlist",
		OwnNumber:          keys.SelfChatMode,
		ListenOnly:         keys.ListenOnly,
		Format:             r.platform.Format,
		ResponsePrefix:     keys.ResponsePrefix,
		ReplyTo:            cmp.Or(keys.ReplyTo, "off"),
	}
	a.Unusable = r.unresolved
	if keys.ChunkLimit > 0 {
		a.Format.Limit = min(a.Format.Limit, max(keys.ChunkLimit, minChunkLimit))
	}
	if keys.DM.Enabled != nil && !*keys.DM.Enabled {
		a.DMPolicy = Disabled
	}
	r.readCommands(a)
	r.closeMisspelt(a, block)
	r.closeMisspelt(a, own)
	return a
}

func (r accountReader) readCommands(a *Account) {
	commands := r.root.get("commands")
	a.TextCommands = true
	r.decode(commands.get("text"), &a.TextCommands)
	if owners := commands.get("ownerAllowFrom"); len(asList(owners)) > 0 {
		a.Owners = r.readShared(owners)
	}
	if lists := commands.get("allowFrom"); lists != nil {
		a.Commanders = cmp.Or(r.readShared(cmp.Or(lists.get(a.Platform.ID), lists.get(Wildcard))), &Senders{Path: lists.path})
	}
}

// closeMisspelt shuts whatever a mistyped key was meant to guard, since the
// default that it leaves in force may be more open than was intended.
func (r accountReader) closeMisspelt(a *Account, layer *node) {
	if layer.misspells("dmPolicy") || layer.misspells("allowFrom") && a.AllowFrom != nil {
		a.DMPolicy = Disabled
		r.warn(layer, "direct chats stay closed until the mistyped key here is mended")
	}
	if layer.misspells("groupPolicy", "groupAllowFrom", "groups") {
		a.GroupPolicy = Disabled
		r.warn(layer, "groups stay closed until the mistyped key here is mended")
	}
	if layer.misspells("listenOnly") {
		a.ListenOnly = true
		r.warn(layer, "nothing is sent until the mistyped key here is mended")
	}
}

// rooms reads a map of chats whose ids parseID normalises. policyKey is what
// their policy is called.
func (r accountReader) rooms(block *node, policyKey string, parseID func(string) (string, bool)) Rooms {
	if r.object(block) == nil {
		return nil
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
		rooms[id] = r.room(n, policyKey)
	}
	return rooms
}

func (r accountReader) room(n *node, policyKey string) *Room {
	keys := struct {
		Enabled        bool   `config:"enabled"`
		AllowFrom      *node  `config:"allowFrom"`
		RequireMention *bool  `config:"requireMention"`
		SystemPrompt   string `config:"systemPrompt"`
	}{Enabled: true}
	r.decode(n, &keys)
	room := &Room{
		Path: n.path, AllowFrom: r.read(keys.AllowFrom), RequireMention: keys.RequireMention,
		SystemPrompt: strings.TrimSpace(keys.SystemPrompt), Tools: r.roomTools(n),
	}
	r.decodeChoice(n.get(policyKey), (*string)(&room.Policy), "pairing allowlist open disabled")
	if r.platform.Topics {
		if agent := n.get("agentId"); agent != nil {
			room.Agent = r.agentRef(agent, r.cfg)
		}
		room.Topics = r.rooms(n.get("topics"), policyKey, parseTopic)
		for _, topic := range room.Topics {
			topic.IsTopic = true
		}
	}
	room.Disabled = !keys.Enabled
	if n.misspells("enabled", "allowFrom", policyKey) {
		room.Disabled = true
		r.warn(n, "this chat stays closed until the mistyped key here is mended")
	}
	return room
}

func parseTopic(id string) (string, bool) {
	return id, id != "" && !slices.ContainsFunc([]byte(id), func(c byte) bool { return c < '0' || c > '9' })
}
