package config

import (
	"cmp"

	"pincer/internal/support/json5"
)

// A key that restricts access and is not understood leaves in force a default,
// or an inherited value, that may be more open than was intended. So whatever
// it was meant to guard is shut until the key is mended.

// closes reports whether there is a flawed key, and if so warns of the consequence.
func (l *loader) closes(flaw *node, consequence string) bool {
	if flaw != nil {
		l.warn(flaw, "%s until this key is mended", consequence)
	}
	return flaw != nil
}

// guardAccount looks through one of the blocks that an account takes keys from.
func (r accountReader) guardAccount(a *Account, layer *node) {
	dm := layer.peek("dm")
	list := cmp.Or(layer.slip("allowFrom"), dm.slip("allowFrom"))
	if list != nil {
		a.AllowFrom = &Senders{Path: list.path} // groups and ownership fall back on it
	}
	if r.closes(cmp.Or(list, layer.slip("dmPolicy", "direct"), dm.slip("enabled", "policy", "dmPolicy")), "direct chats stay closed") {
		a.closeDirect()
	}
	if r.closes(layer.slip("groupPolicy", "groupAllowFrom", "groups", "guilds", "channels"), "groups stay closed") {
		a.GroupPolicy, a.Groups = Disabled, nil // a group's own policy would outrank the account's
	}
	if r.closes(dm.slip("groupChannels"), "group DMs stay closed") {
		a.GroupDMs = nil
	}
	if r.closes(layer.slip("listenOnly"), "nothing is sent") {
		a.ListenOnly = true
	}
	if r.closes(layer.slip("contextVisibility"), "quotes of refused senders are hidden") {
		a.HideUnlistedQuotes = true
	}
	if r.closes(layer.slip("selfChatMode"), "the account counts as its owner's own number") {
		a.OwnNumber = new(true)
	}
	if policy := layer.peek("mentionPatterns"); policy.is(json5.Object) && r.closes(policy.firstUnread(), "patterns and names wake no agent") {
		a.PatternScope = PatternScope{denyRest: true}
	}
	r.stop(a, layer.slip("enabled", "disabled", "accounts"))
}

// guardSections looks for whole sections that would have applied to an account.
func (r accountReader) guardSections(a *Account) {
	names := append([]string{r.platform.ID, "defaults"}, r.platform.Prefixes...)
	r.stop(a, cmp.Or(r.root.slip("channels", "bindings", "plugins"), r.root.get("channels").slip(names...)))
}

func (r accountReader) stop(a *Account, flaw *node) {
	if r.closes(flaw, r.platform.Label+" accounts that it may concern do not start") {
		a.Unusable = flaw.path + " is mistyped or out of place"
	}
}

func (r accountReader) guardCommands(a *Account, commands *node) {
	stray := r.root.slip("commands")
	if flaw := cmp.Or(commands.slip("ownerAllowFrom"), stray.peek("ownerAllowFrom")); r.closes(flaw, "nobody is an owner") {
		a.Owners = &Senders{Path: flaw.path}
	}
	flaw := cmp.Or(commands.slip("allowFrom", "text"), commands.get("allowFrom").slip(r.platform.ID), stray.peek("allowFrom"), stray.peek("text"))
	if r.closes(flaw, "chat commands are off") {
		a.TextCommands = false
	}
}

func (r accountReader) guardRoom(room *Room, n *node) {
	flaw := n.slip("enabled", "disabled", "allowFrom", "groupAllowFrom", "dmPolicy", "groupPolicy", "topics", "requireTopic", "agentId", "users", "roles", "channels")
	if r.closes(flaw, "this chat stays closed") {
		room.Disabled, room.flawed = true, true
	}
	if r.closes(n.slip("requireMention"), "this chat needs a mention") {
		room.RequireMention = new(true)
	}
}
