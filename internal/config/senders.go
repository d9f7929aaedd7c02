package config

import (
	"cmp"
	"maps"
	"slices"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/support/json5"
)

// Senders is an allowlist. A nil one is unset, and admits nobody.
type Senders struct {
	// Path is the list's place in the config.
	Path   string
	anyone bool
	ids    map[string]bool
	// roles and groups admit whoever holds one of the roles or writes in one of the groups.
	roles, groups []string
	// inexact counts the entries that are not one sender's id, such as access groups.
	inexact int
}

// Admits reports whether the list names the person or holds the wildcard.
func (s *Senders) Admits(p chat.Person) bool { return s != nil && s.anyone || s.Names(p) }

// AdmitsSender is Admits for a group message, whose sender's roles and group may count too.
func (s *Senders) AdmitsSender(msg *chat.Inbound) bool {
	return s.Admits(msg.Sender) || s.NamesSender(msg)
}

// NamesSender is AdmitsSender without the wildcard.
func (s *Senders) NamesSender(msg *chat.Inbound) bool {
	return s.Names(msg.Sender) || s != nil &&
		(slices.ContainsFunc(s.roles, func(role string) bool { return slices.Contains(msg.Roles, role) }) || slices.Contains(s.groups, msg.Peer.ID))
}

// Names reports whether the list names the person.
func (s *Senders) Names(p chat.Person) bool {
	return s != nil && (s.ids[p.ID] || slices.ContainsFunc(p.Aliases, func(id string) bool { return s.ids[id] }))
}

// IDs lists the senders that the list names.
func (s *Senders) IDs() []string {
	if s == nil {
		return nil
	}
	return slices.Sorted(maps.Keys(s.ids))
}

// Sole returns the sender's id if the list has exactly one entry besides the wildcard.
func (s *Senders) Sole() string {
	if s != nil && len(s.ids) == 1 && s.inexact == 0 {
		for id := range s.ids {
			return id
		}
	}
	return ""
}

// Empty reports whether the list admits nobody.
func (s *Senders) Empty() bool { return s == nil || !s.anyone && len(s.ids) == 0 }

// NamesSomeone reports whether the list has an entry other than the wildcard that can match.
func (s *Senders) NamesSomeone() bool { return s != nil && len(s.ids) > 0 }

func (s *Senders) several() bool { return s != nil && (s.anyone || len(s.ids) > 1) }

// A senderReader reads the allowlists of one channel.
type senderReader struct {
	*loader
	platform     *channel.Descriptor
	accessGroups *node
}

// read reads a list that belongs to the channel, where every entry should make sense.
func (r senderReader) read(list *node) *Senders { return r.readList(list, true) }

// readForGroups is read for groupAllowFrom, which on some platforms may name groups.
func (r senderReader) readForGroups(list *node) *Senders {
	if list == nil || !r.platform.GroupsAsSenders {
		return r.read(list)
	}
	var groups []string
	people := &node{kind: json5.Array, pos: list.pos, path: list.path}
	for _, n := range asList(list) {
		entry, _ := r.platform.TrimPrefix(n.text)
		_, isSender := r.platform.SenderID(entry)
		if id, isGroup := r.platform.GroupID(entry); isGroup && !isSender {
			groups = append(groups, id)
		} else {
			people.items = append(people.items, n)
		}
	}
	senders := r.read(people)
	senders.groups = groups
	return senders
}

// withRoles widens a room's list of senders by the roles in list, or makes a list of just those.
func (r senderReader) withRoles(senders *Senders, list *node) *Senders {
	if len(asList(list)) == 0 {
		return senders
	}
	senders = cmp.Or(senders, &Senders{Path: list.path})
	r.decode(list, &senders.roles)
	for i, role := range senders.roles {
		senders.roles[i] = strings.TrimPrefix(strings.TrimSpace(role), "role:")
	}
	return senders
}

// readShared reads a list that serves all channels, passing over the others' entries.
func (r senderReader) readShared(list *node) *Senders { return r.readList(list, false) }

func (r senderReader) readList(list *node, complain bool) *Senders {
	if list == nil {
		return nil
	}
	// An entry with a missing variable matches nobody; the rest still count.
	defer func(before error) { r.unresolved = before }(r.unresolved)
	senders := &Senders{Path: list.path, ids: map[string]bool{}}
	for _, n := range asList(list) {
		entry, ok := r.text(n)
		entry = strings.TrimSpace(entry)
		prefixed, _ := r.splitChannel(entry)
		switch group, isGroup := strings.CutPrefix(entry, "accessGroup:"); {
		case !ok:
			senders.inexact++
		case isGroup:
			senders.inexact++
			r.addAccessGroup(senders, n, group)
		case !complain && r.platform.Plugin && entry != Wildcard && prefixed == nil:
			// An id that was meant for another channel could be anyone's on a plugin's.
		case entry != "" && !r.add(senders, entry):
			senders.inexact++
			if complain || prefixed == r.platform {
				r.explainBadEntry(n, entry)
			}
		}
	}
	return senders
}

func (r senderReader) add(senders *Senders, entry string) bool {
	if platform, rest := r.splitChannel(entry); platform == r.platform {
		entry = rest
	} else if platform != nil {
		return false
	}
	if entry == Wildcard {
		senders.anyone = true
		return true
	}
	id, ok := r.platform.SenderID(entry)
	if ok {
		senders.ids[id] = true
	}
	return ok
}

func (r senderReader) addAccessGroup(senders *Senders, ref *node, name string) {
	var keys struct {
		Type    string              `config:"type"`
		Members map[string][]string `config:"members"`
	}
	group := r.accessGroups.get(strings.TrimSpace(name))
	r.decode(group, &keys)
	if group == nil || keys.Type != "" && keys.Type != "message.senders" {
		r.warn(ref, `admits nobody: accessGroups.%s must exist and have the type "message.senders"`, name)
		return
	}
	members := lowerKeys(keys.Members)
	for _, entry := range slices.Concat(members[r.platform.ID], members[Wildcard]) {
		r.add(senders, strings.TrimSpace(entry))
	}
}

func (r senderReader) explainBadEntry(n *node, entry string) {
	entry, _ = r.platform.TrimPrefix(entry)
	if _, isGroup := r.platform.GroupID(entry); isGroup {
		r.warn(n, "%q is a group, and this list takes senders", n.text).advise("to admit a group, list it under channels.%s.groups", r.platform.ID)
	} else {
		r.warn(n, "%q is not a %s sender id, so it admits nobody", n.text, r.platform.Label).advise("the log gives the id of each refused sender")
	}
}

// splitChannel cuts a leading channel name or prefix off text.
func (l *loader) splitChannel(text string) (*channel.Descriptor, string) {
	head, rest, found := strings.Cut(strings.TrimSpace(text), ":")
	for _, platform := range l.Catalog {
		if found && (strings.EqualFold(head, platform.ID) || containsFold(platform.Prefixes, head)) {
			return platform, strings.TrimSpace(rest)
		}
	}
	return nil, text
}
