package config

import (
	"path/filepath"
	"slices"
	"strings"

	"pincer/internal/config/foreign"
	"pincer/internal/support/secret"
)

// storedKey finds a provider's API key among OpenClaw's auth profiles.
// They are read in place, and only for a provider whose models the agents name.
func (l *loader) storedKey(provider string) secret.Value {
	agents := l.root.peek("agents")
	if !namesModelOf(agents, provider) {
		return ""
	}
	profiles := slices.DeleteFunc(l.authProfiles(agents, provider), func(p foreign.Profile) bool {
		return !p.IsKey() || !strings.EqualFold(p.Provider, provider)
	})
	var order []string
	if len(profiles) > 0 && l.root.peek("auth").peek("order").peek(provider) != nil {
		l.decode(l.root.at("auth", "order", provider), &order)
	}
	if len(order) > 0 { // it also leaves out the profiles that it does not list
		profiles = slices.DeleteFunc(profiles, func(p foreign.Profile) bool { return !slices.Contains(order, p.ID) })
		slices.SortStableFunc(profiles, func(a, b foreign.Profile) int { return slices.Index(order, a.ID) - slices.Index(order, b.ID) })
	}
	for _, p := range profiles {
		if ref := p.KeyRef; ref != nil {
			var err error
			if p.Key, err = l.resolve(secretRef{Source: ref.Source, Provider: ref.Provider, ID: ref.ID}); err != nil {
				l.warn(agents, "the key of the auth profile %q cannot be had: %w", p.ID, err)
			}
		}
		if key := l.keep(p.Key); key != "" {
			return key
		}
	}
	return ""
}

// authProfiles returns a copy of the profiles, which are read once per load.
func (l *loader) authProfiles(agents *node, provider string) []foreign.Profile {
	if l.profiles == nil {
		dirs := []string{filepath.Join(l.Paths.State, "agents", "main", "agent")} // first, since the others inherit its profiles
		for _, agent := range agents.peek("entries").fields() {
			dir := filepath.Join(l.Paths.State, "agents", agent.key, "agent")
			if n := agent.peek("agentDir"); n != nil {
				dir = l.fromPath(n, false)
			}
			dirs = append(dirs, dir)
		}
		profiles, errs := foreign.Profiles(l.Paths.State, dirs)
		for _, err := range errs {
			l.warn(agents, "%v", err).advise("set models.providers.%s.apiKey if it needs a key", provider)
		}
		l.profiles = &profiles
	}
	return slices.Clone(*l.profiles)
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
