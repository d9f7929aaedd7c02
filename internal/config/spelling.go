package config

import (
	"strings"

	"pincer/internal/json5"
)

// respell rewrites one file's older spellings into the ones that the loader
// reads. Where both are present the newer wins, and the older is left to be
// reported as unused. Files are respelled before they are merged, so each may
// use its own.
func (l *loader) respell(root *node) {
	move(root, "routing.allowFrom", "channels.whatsapp.allowFrom")
	move(root, "routing.groupChat.requireMention", "channels.whatsapp.groups.*.requireMention")
	move(root, "routing.groupChat.mentionPatterns", "messages.groupChat.mentionPatterns")
	move(root, "routing.groupChat.historyLimit", "messages.groupChat.historyLimit")
	move(root, "routing.bindings", "bindings")
	move(root, "session.typingMode", "agents.defaults.typingMode")
	move(root, "messages.queue.debounceMs", "messages.queue.debounceMsByChannel.*")
	l.respellRoster(root.peek("agents"))

	for _, block := range root.peek("channels").fields() {
		block.key = respellChannelName(block.key)
		for _, account := range append([]*node{block}, block.peek("accounts").fields()...) {
			respellAccount(block.key, account)
		}
	}
}

func respellChannelName(key string) string {
	if key == "modelByChannel" {
		return key
	}
	return strings.ToLower(strings.TrimSpace(key))
}

// respellRoster turns agents.list into agents.entries, keyed by normalised id.
func (l *loader) respellRoster(agents *node) {
	for _, entry := range agents.peek("entries").fields() {
		entry.key = AgentID(entry.key)
	}
	list := agents.peek("list")
	if list == nil || list.is(json5.Null) {
		return
	}
	agents.remove(list)
	entries := newObject(list)
	for _, entry := range asList(list) {
		if l.object(entry) == nil {
			continue
		}
		id := entry.peek("id")
		if id == nil {
			l.fail(entry, `an agent needs an id, such as id: "main"`)
			continue
		}
		entry.remove(id)
		if name := AgentID(id.text); entries.peek(name) == nil {
			entries.put(name, entry)
		} else {
			l.fail(id, "another agent already has the id %q; give each its own", name)
		}
	}
	newer := newObject(list)
	newer.put("entries", entries)
	merge(agents, newer, false)
}

func respellAccount(channel string, account *node) {
	move(account, "dm.policy", "dmPolicy")
	move(account, "dm.allowFrom", "allowFrom")
	if channel == "slack" {
		move(account, "channels", "groups")
	}
	for _, group := range account.peek("groups").fields() {
		move(group, "allow", "enabled")
		move(group, "users", "allowFrom")
	}
}

// move renames the value at one dotted path to another, unless that is taken.
func move(root *node, from, to string) {
	steps := strings.Split(from, ".")
	parent := root
	for _, key := range steps[:len(steps)-1] {
		parent = parent.peek(key)
	}
	value := parent.peek(steps[len(steps)-1])
	if value == nil || !place(root, strings.Split(to, "."), value) {
		return
	}
	parent.remove(value)
	pruneEmpty(root, steps[:len(steps)-1])
}

// place puts a copy of value at path, making objects on the way.
func place(n *node, path []string, value *node) bool {
	if !n.is(json5.Object) {
		return false
	}
	next := n.peek(path[0])
	switch {
	case len(path) == 1 && next == nil:
		n.put(path[0], new(*value))
		return true
	case len(path) == 1:
		return false
	case next == nil:
		next = newObject(value)
		n.put(path[0], next)
	}
	return place(next, path[1:], value)
}

// pruneEmpty removes the objects along path that a move has emptied.
func pruneEmpty(n *node, path []string) {
	if len(path) == 0 {
		return
	}
	child := n.peek(path[0])
	pruneEmpty(child, path[1:])
	if len(child.members) == 0 {
		n.remove(child)
	}
}
