package configedit

import (
	"slices"

	"pincer/internal/json5"
)

// The keys that pincer reads and OpenClaw rejects.
var (
	ownKeys        = []string{"tools.trust", "agents.defaults.limits", "agents.entries.*.limits", "agents.entries.*.tools.trust", "agents.entries.*.skipBootstrap"}
	ownAccountKeys = []string{"*.listenOnly", "telegram.requireMention", "irc.requireMention", "whatsapp.requireMention", "irc.sasl", "irc.tlsCaFile"}
)

func onlyPincerHas(path json5.Path) bool {
	patterns := ownKeys
	if under(path, "channels.*.accounts.*") {
		path, patterns = slices.Concat(path[1:2], path[4:]), ownAccountKeys
	} else if under(path, "channels") {
		path, patterns = path[1:], ownAccountKeys
	}
	return slices.ContainsFunc(patterns, func(pattern string) bool { return under(path, pattern) })
}
