package config

import (
	"cmp"
	"strings"

	"pincer/internal/support/lazy"
)

// DefaultAccount is the id of the account that needs no name.
const DefaultAccount = "default"

const maxIDLength = 64

var notInID = lazy.Regexp(`[^a-z0-9_-]+`)

// AgentID normalises an agent's id as OpenClaw does, which also makes it safe
// as a directory name and as a segment of a session key.
func AgentID(id string) string { return normalizeID(id, "main") }

// AccountID normalises an account's id in the same way.
func AccountID(id string) string {
	switch id = normalizeID(id, DefaultAccount); id {
	case "__proto__", "prototype", "constructor": // OpenClaw's session keys never hold these
		return DefaultAccount
	}
	return id
}

func normalizeID(id, fallback string) string {
	id = strings.ToLower(strings.TrimSpace(id))
	if !isID(id) {
		id = strings.Trim(notInID().ReplaceAllString(id, "-"), "-")
	}
	return cmp.Or(id[:min(len(id), maxIDLength)], fallback)
}

func isID(id string) bool {
	for i, c := range []byte(id) {
		if alnum := 'a' <= c && c <= 'z' || '0' <= c && c <= '9'; !alnum && (i == 0 || c != '_' && c != '-') {
			return false
		}
	}
	return len(id) <= maxIDLength
}
