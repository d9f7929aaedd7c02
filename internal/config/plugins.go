package config

import (
	"encoding/json"
	"slices"
	"strings"

	"pincer/internal/channel/plugin"
	"pincer/internal/support/json5"
)

// loadPlugins gives this load the plugins that are installed now.
func (l *loader) loadPlugins(channels *node) {
	if l.Plugins == nil {
		return
	}
	l.Catalog = l.Plugins.Builtin
	if !exists(l.Plugins.Dir) {
		// Watching a missing directory means watching its parent, where every database commit
		// would wake the watcher. So that is done only if the config names an unknown channel.
		if slices.ContainsFunc(channels.fields(), func(m *node) bool { return m.key != "defaults" && l.Catalog.Find(m.key) == nil }) {
			l.files = append(l.files, fileState{path: l.Plugins.Stamp()})
		}
		return
	}
	l.files = append(l.files, statFile(l.Plugins.Stamp()))
	var problems []error
	l.Catalog, problems = l.Plugins.Catalog()
	for _, problem := range problems {
		l.warn(fileNode(l.Plugins.Dir), "%v", problem)
	}
}

// pluginSettings reads the account's "settings" and, for the keys that it lacks, the channel's.
func (l *loader) pluginSettings(settings *plugin.Settings, block, own *node) {
	declared, seen := settings.Keys(), map[string]bool{}
	for _, layer := range []*node{own, block} {
		for _, m := range l.object(layer.get("settings")).fields() {
			key := m.key
			if i := slices.IndexFunc(declared, func(k string) bool { return strings.EqualFold(k, key) }); i >= 0 && !slices.Contains(declared, key) {
				key = declared[i] // like all other keys; and a secret must be known in any letter case
			}
			if m.ignore(); !seen[key] && !m.is(json5.Null) {
				settings.Values[key] = l.freeValue(m, settings.IsSecret(key))
			}
			seen[key] = true
		}
	}
}

// freeValue returns n as a JSON value, with variables and secret references resolved.
func (l *loader) freeValue(n *node, isSecret bool) any {
	switch {
	case n.is(json5.Null):
		return nil
	case n.isSecretRef() || isSecret && (n.is(json5.String) || n.is(json5.Number)):
		return string(l.secret(n))
	case n.is(json5.Object):
		object := map[string]any{}
		for _, m := range n.members {
			object[m.key] = l.freeValue(m, isSecret)
		}
		return object
	case n.is(json5.Array):
		list := make([]any, len(n.items))
		for i, item := range n.items {
			list[i] = l.freeValue(item, isSecret)
		}
		return list
	case n.is(json5.String):
		text, _ := l.expand(n) // a missing variable has stopped the account
		return text
	case n.is(json5.Bool):
		return n.text == "true"
	case !json.Valid([]byte(n.text)):
		l.fail(n, "must be a number that JSON can hold")
		return nil
	}
	return json.Number(n.text)
}

func (n *node) isSecretRef() bool {
	source := n.peek("source")
	return source != nil && slices.Contains([]string{"env", "file", "exec", "store"}, source.text) && n.peek("id") != nil &&
		!slices.ContainsFunc(n.members, func(m *node) bool { return !containsFold([]string{"source", "provider", "id"}, m.key) })
}
