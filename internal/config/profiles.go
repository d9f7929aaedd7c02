package config

import (
	"path/filepath"
	"slices"
	"strings"

	"pincer/internal/config/foreign"
	"pincer/internal/support/secret"
)

// storedKeys returns a function that finds a provider's API key among OpenClaw's auth profiles.
// They are read where they are, and only for a provider whose models the agents name.
func (l *loader) storedKeys(root *node) func(provider string) secret.Value {
	var profiles []foreign.Profile
	read := false
	return func(provider string) secret.Value {
		if !namesModelOf(root.peek("agents"), provider) {
			return ""
		}
		if !read {
			var errs []error
			profiles, errs = foreign.Profiles(l.Paths.State, l.agentDirs(root.peek("agents").peek("entries")))
			for _, err := range errs {
				l.warn(root.peek("agents"), "%v", err).advise("set models.providers.%s.apiKey if it needs a key", provider)
			}
			read = true
		}
		usable := slices.DeleteFunc(slices.Clone(profiles), func(p foreign.Profile) bool { return !p.IsKey() || !strings.EqualFold(p.Provider, provider) })
		if len(usable) == 0 {
			return ""
		}
		return l.firstKey(root, provider, usable)
	}
}

func (l *loader) firstKey(root *node, provider string, profiles []foreign.Profile) secret.Value {
	var order []string
	if root.peek("auth").peek("order").peek(provider) != nil {
		l.decode(root.at("auth", "order", provider), &order)
	}
	if len(order) > 0 { // it also leaves out the profiles that it does not list
		profiles = slices.DeleteFunc(profiles, func(p foreign.Profile) bool { return !slices.Contains(order, p.ID) })
		slices.SortStableFunc(profiles, func(a, b foreign.Profile) int { return slices.Index(order, a.ID) - slices.Index(order, b.ID) })
	}
	for _, p := range profiles {
		if ref := p.KeyRef; ref != nil {
			var err error
			if p.Key, err = l.resolve(secretRef{Source: ref.Source, Provider: ref.Provider, ID: ref.ID}); err != nil {
				l.warn(root.peek("agents"), "the key of the auth profile %q cannot be had: %w", p.ID, err)
			}
		}
		if key := l.keep(p.Key); key != "" {
			return key
		}
	}
	return ""
}

// agentDirs lists the agents' directories, main's first: the others inherit its profiles.
func (l *loader) agentDirs(roster *node) []string {
	dirs := []string{filepath.Join(l.Paths.State, "agents", "main", "agent")}
	for _, agent := range roster.fields() {
		dir := filepath.Join(l.Paths.State, "agents", agent.key, "agent")
		if n := agent.peek("agentDir"); n != nil {
			dir = l.fromPath(n, false)
		}
		if !slices.Contains(dirs, dir) {
			dirs = append(dirs, dir)
		}
	}
	return dirs
}

// namesModelOf reports whether a key or a value at or below n starts with "provider/".
func namesModelOf(n *node, provider string) bool {
	return n != nil && (hasPrefixFold(n.key, provider+"/") || hasPrefixFold(strings.TrimSpace(n.text), provider+"/") ||
		slices.ContainsFunc(slices.Concat(n.members, n.items), func(child *node) bool { return namesModelOf(child, provider) }))
}

// fallBackOnProfile gives a provider its stored key, unless the config sets a key or tries to.
func (l *loader) fallBackOnProfile(p *Provider) {
	if p.Key == "" && p.unusable == nil {
		p.Key = l.storedKey(p.ID)
	}
}
