package config

import (
	"cmp"

	"pincer/internal/channel"
	"pincer/internal/channel/markup"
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
	// GroupDMs lists the group DMs that are admitted, or holds Wildcard.
	GroupDMs []string
	// AlwaysOn, if set, is the key by which groups need no mention unless they say so.
	AlwaysOn string
	// PatternScope says in which groups patterns and names wake an agent.
	PatternScope PatternScope
	// HistoryLimit, if set, overrides the agent's and the global one.
	HistoryLimit *int
	Bots         Bots
	// HideUnlistedQuotes keeps the words of refused senders out of quotes.
	HideUnlistedQuotes bool

	// Owners is commands.ownerAllowFrom, and Commanders commands.allowFrom.
	Owners, Commanders *Senders
	// TextCommands is whether chat commands are recognised at all.
	TextCommands bool
	// NativeCommands is whether they are also offered in the platform's own menu.
	NativeCommands bool
	// OwnNumber, if set, says whether the account is its owner's own number.
	OwnNumber *bool

	// ListenOnly accounts record what they hear and send nothing.
	ListenOnly     bool
	Format         markup.Format
	ResponsePrefix string
	// ReplyTo is "off", or "first" or "all" for the parts that quote the question.
	ReplyTo string
	Acks    Acks
	// Streams is whether answers appear while they are written, where the platform can edit.
	Streams bool
	// AgentsSend is whether the message tool may use the account.
	AgentsSend bool
	// MaxMediaBytes bounds each file, in either direction.
	MaxMediaBytes int64
}

func (a *Account) String() string { return a.Platform.ID + "/" + a.ID }

// GroupsPath returns the key under which the account's groups are listed.
func (a *Account) GroupsPath() string { return a.Path + "." + cmp.Or(a.Platform.GroupsKey, "groups") }

// closeDirect also drops the settings of single chats, whose policy would outrank the account's.
func (a *Account) closeDirect() { a.DMPolicy, a.Direct = Disabled, nil }

// An accountReader reads the accounts of one channel.
type accountReader struct {
	senderReader
	root *node
	cfg  *Config
}

type accountKeys struct {
	Name           string  `config:"name"`
	DMPolicy       Policy  `config:"dmPolicy" oneof:"pairing allowlist open disabled"`
	AllowFrom      *node   `config:"allowFrom"`
	Direct         *node   `config:"direct"`
	GroupPolicy    Policy  `config:"groupPolicy" oneof:"allowlist open disabled"`
	GroupAllowFrom *node   `config:"groupAllowFrom"`
	Groups         *node   `config:"groups"`
	RequireMention *node   `config:"requireMention"`
	HistoryLimit   *int    `config:"historyLimit"`
	Visibility     string  `config:"contextVisibility" oneof:"all allowlist allowlist_quote"`
	SelfChatMode   *bool   `config:"selfChatMode"`
	ListenOnly     bool    `config:"listenOnly"`
	ChunkLimit     int     `config:"textChunkLimit"`
	ResponsePrefix string  `config:"responsePrefix"`
	ReplyTo        string  `config:"replyToMode" oneof:"off first all batched"`
	MediaMaxMB     float64 `config:"mediaMaxMb"`
	Streaming      struct {
		Mode string `config:"mode" oneof:"off partial block progress false true"`
	} `config:"streaming"`
	Bots    Bots `config:"allowBots" oneof:"true false mentions"`
	Actions struct {
		SendMessage *bool `config:"sendMessage"`
		Messages    *bool `config:"messages"`
	} `config:"actions"`
	DM struct {
		Enabled       *bool    `config:"enabled"`
		GroupEnabled  bool     `config:"groupEnabled"`
		GroupChannels []string `config:"groupChannels"`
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
	shared := r.root.at("channels", "defaults")
	r.decode(shared, &defaults)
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
		Direct:             r.rooms(keys.Direct, roomKind{direct: true}),
		GroupPolicy:        cmp.Or(keys.GroupPolicy, defaults.GroupPolicy, Allowlist),
		GroupAllowFrom:     r.readForGroups(keys.GroupAllowFrom),
		Groups:             r.rooms(keys.Groups, roomKind{}),
		PatternScope:       r.patternScope(block, own),
		HistoryLimit:       keys.HistoryLimit,
		HideUnlistedQuotes: cmp.Or(keys.Visibility, defaults.Visibility) == "allowlist",
		OwnNumber:          keys.SelfChatMode,
		ListenOnly:         keys.ListenOnly,
		Format:             r.platform.Format,
		ResponsePrefix:     keys.ResponsePrefix,
		ReplyTo:            cmp.Or(keys.ReplyTo, "off"),
		Acks:               r.acks(r.root.get("messages"), block, own),
		Streams:            cmp.Or(keys.Streaming.Mode, "off") != "off" && keys.Streaming.Mode != "false",
		MaxMediaBytes:      int64(cmp.Or(keys.MediaMaxMB, 50) * (1 << 20)),
	}
	a.AgentsSend = *cmp.Or(keys.Actions.SendMessage, keys.Actions.Messages, new(true))
	if a.Bots = cmp.Or(keys.Bots, AllBots); keys.Bots == "" && r.platform.Workplace {
		a.Bots = NoBots
	}
	if keys.DM.GroupEnabled {
		if a.GroupDMs = keys.DM.GroupChannels; len(a.GroupDMs) == 0 {
			a.GroupDMs = []string{Wildcard}
		}
	}
	if a.ReplyTo != "off" && r.platform.RepliesOpenThreads {
		a.ReplyTo = "all" // or the rest of a long answer would land outside its thread
	}
	requireMention := true
	if r.decode(keys.RequireMention, &requireMention); !requireMention {
		a.AlwaysOn = keys.RequireMention.path
	}
	if keys.ChunkLimit > 0 {
		a.Format.Limit = min(a.Format.Limit, max(keys.ChunkLimit, minChunkLimit))
	}
	if keys.DM.Enabled != nil && !*keys.DM.Enabled {
		a.closeDirect()
	}
	r.readCommands(a)
	a.Unusable = r.unresolved
	for _, layer := range []*node{shared, block, own} {
		r.guardAccount(a, layer)
	}
	r.guardSections(a)
	a.NativeCommands = r.platform.CommandMenu && r.wantsMenu(block, own) && a.TextCommands && !a.ListenOnly
	return a
}

func (r accountReader) wantsMenu(block, own *node) bool {
	var native string
	for _, layer := range []*node{r.root, block, own} {
		r.decodeChoice(layer.get("commands").get("native"), &native, "auto true false")
	}
	return native != "false"
}

func (r accountReader) readCommands(a *Account) {
	commands := r.root.get("commands")
	a.TextCommands = true
	r.decode(commands.get("text"), &a.TextCommands)
	if owners := commands.get("ownerAllowFrom"); len(asList(owners)) > 0 {
		a.Owners = r.readShared(owners)
	}
	if lists := commands.get("allowFrom"); lists != nil {
		a.Commanders = cmp.Or(r.read(lists.get(a.Platform.ID)), &Senders{Path: lists.path})
		if lists.get(a.Platform.ID) == nil {
			a.Commanders = cmp.Or(r.readShared(lists.get(Wildcard)), a.Commanders)
		}
	}
	r.guardCommands(a, commands)
}
