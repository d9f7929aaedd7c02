package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pincer/internal/config/foreign"
	"pincer/internal/support/secret"
)

// storedKey finds a provider's API key among OpenClaw's auth profiles.
// They are read in place, and used only for a provider whose models the agents name.
func (l *loader) storedKey(provider string) secret.Value {
	agents := l.root.peek("agents")
	if !namesModelOf(agents, provider) {
		return ""
	}
	profiles, errs := l.authProfiles()
	for _, err := range errs {
		l.warn(agents, "%v", err).advise("set models.providers.%s.apiKey if it needs a key", provider)
	}
	profiles = slices.DeleteFunc(profiles, func(p foreign.Profile) bool {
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

// authProfiles returns a copy of the profiles, which are read once per load. Only the first call gets the errors.
func (l *loader) authProfiles() (_ []foreign.Profile, errs []error) {
	if l.profiles == nil {
		dirs := []string{filepath.Join(l.Paths.State, "agents", "main", "agent")} // first, since the others inherit its profiles
		for _, agent := range l.root.peek("agents").peek("entries").fields() {
			dir := filepath.Join(l.Paths.State, "agents", agent.key, "agent")
			if n := agent.peek("agentDir"); n != nil {
				dir = l.fromPath(n, false)
			}
			dirs = append(dirs, dir)
		}
		var profiles []foreign.Profile
		profiles, errs = foreign.Profiles(l.Paths.State, dirs)
		l.profiles = &profiles
	}
	return slices.Clone(*l.profiles), errs
}

// namesModelOf reports whether a key or a value at or below n starts with "provider/".
func namesModelOf(n *node, provider string) bool {
	return n != nil && (hasPrefixFold(n.key, provider+"/") || hasPrefixFold(strings.TrimSpace(n.text), provider+"/") ||
		slices.ContainsFunc(slices.Concat(n.members, n.items), func(child *node) bool { return namesModelOf(child, provider) }))
}

// keepProfiles registers every credential in the auth profiles, also of agents that are not listed.
func (l *loader) keepProfiles() {
	profiles, _ := l.authProfiles()
	entries, _ := os.ReadDir(filepath.Join(l.Paths.State, "agents")) // there may be none yet
	var unlisted []string
	for _, entry := range entries {
		if entry.Name() != "main" && l.root.peek("agents").peek("entries").peek(entry.Name()) == nil {
			unlisted = append(unlisted, filepath.Join(l.Paths.State, "agents", entry.Name(), "agent"))
		}
	}
	if unlisted != nil {
		more, _ := foreign.Profiles(l.Paths.State, unlisted)
		profiles = append(profiles, more...)
	}
	for _, p := range profiles {
		for _, value := range []string{p.Key, p.Token, p.Access, p.Refresh} {
			if !strings.EqualFold(value, p.Provider) {
				l.keepAll(secret.InSetting("token", value))
			}
		}
	}
}
