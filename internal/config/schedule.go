package config

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

const day = 24 * time.Hour

// Heartbeat says when an agent looks at its checklist.
type Heartbeat struct {
	// Every is zero if the agent has no heartbeat.
	Every time.Duration
	Hours ActiveHours
	// Silent keeps answers from every chat. Otherwise they go to To or, without
	// it, to an owner's chat. Channel and Account, if set, say where that must be.
	Silent               bool
	Channel, Account, To string
	Model, Prompt        string
	// Session is a key without the agent, or empty for the main session.
	Session  string
	Isolated bool
}

// ActiveHours are a part of each day, which may span midnight. The zero value is the whole day.
type ActiveHours struct {
	// Start and End are times on the clock, from midnight. End is excluded.
	Start, End time.Duration
	Zone       *time.Location
}

// Contains reports whether t is within the hours.
func (h ActiveHours) Contains(t time.Time) bool {
	if h.Zone == nil {
		return true
	}
	clock := clockTime(t.In(h.Zone))
	if h.Start <= h.End {
		return h.Start <= clock && clock < h.End
	}
	return h.Start <= clock || clock < h.End
}

func clockTime(t time.Time) time.Duration {
	return time.Duration(t.Hour())*time.Hour + time.Duration(t.Minute())*time.Minute
}

// Cron holds the settings of scheduled jobs.
type Cron struct {
	Enabled bool `config:"enabled"`
}

// ParseDuration reads a length of time such as "90s", "1h30m" or "2d". A bare number is minutes.
func ParseDuration(text string) (time.Duration, error) {
	rest := strings.ToLower(strings.Join(strings.Fields(text), ""))
	if strings.Trim(rest, "0123456789.") == "" {
		rest += "m"
	}
	var days uint64
	if before, after, found := strings.Cut(rest, "d"); found {
		if n, err := strconv.ParseUint(before, 10, 16); err == nil {
			days, rest = n, cmp.Or(after, "0")
		}
	}
	d, err := time.ParseDuration(rest)
	total := time.Duration(days)*day + d
	if err != nil || d < 0 || total < 0 {
		return 0, fmt.Errorf(`%.40q is not a length of time such as "20m", "1h30m" or "2d"`, text)
	}
	return total, nil
}

// IsGroupSession reports whether a session key is that of a group or a room.
func IsGroupSession(key string) bool {
	key = strings.ToLower(key)
	return strings.Contains(key, ":group:") || strings.Contains(key, ":channel:")
}

type heartbeatKeys struct {
	Every        *node  `config:"every"`
	Target       *node  `config:"target"`
	Session      *node  `config:"session"`
	To           string `config:"to"`
	Account      string `config:"accountId"`
	DirectPolicy string `config:"directPolicy" oneof:"allow block"`
	Model        string `config:"model"`
	Prompt       string `config:"prompt"`
	Isolated     bool   `config:"isolatedSession"`
	Hours        struct {
		Start *node `config:"start"`
		End   *node `config:"end"`
		Zone  *node `config:"timezone"`
	} `config:"activeHours"`
}

func (l *loader) heartbeat(nodes agentNodes, agent *Agent, cfg *Config) Heartbeat {
	var keys heartbeatKeys
	l.decode(nodes.defaults.get("heartbeat"), &keys)
	l.decode(nodes.own.get("heartbeat"), &keys)
	if !l.hasHeartbeat(nodes, agent, cfg) {
		return Heartbeat{}
	}
	h := Heartbeat{
		Every: 30 * time.Minute, Hours: l.activeHours(&keys, agent), Session: l.heartbeatSession(keys.Session, agent, cfg),
		Model: strings.TrimSpace(keys.Model), Prompt: strings.TrimSpace(keys.Prompt), Isolated: keys.Isolated,
		Silent: keys.DirectPolicy == "block", // groups never get one either
	}
	if keys.Every != nil {
		var err error
		if h.Every, err = ParseDuration(l.word(keys.Every)); err != nil {
			l.warn(keys.Every, `%q is not a length of time such as "30m", so the heartbeat is off`, keys.Every.text)
		} else if h.Every > 0 {
			h.Every = max(h.Every, time.Second)
		}
	}
	if strings.TrimSpace(keys.Account) != "" {
		h.Account = AccountID(keys.Account)
	}
	switch target := strings.ToLower(l.word(keys.Target)); target {
	case "none":
		h.Silent = true
	case "", "last", "owner":
		if keys.To != "" {
			l.warn(cmp.Or(nodes.own.get("heartbeat"), nodes.defaults.get("heartbeat")), `"to" counts only when target names a channel, so heartbeats go to an owner`)
		}
	default:
		h.Channel, h.To = target, strings.TrimSpace(keys.To)
		if cfg.Channels[target] == nil {
			l.warn(keys.Target, `%q is not "owner", "last", "none" or a channel that is set up, so heartbeats reach nobody`, keys.Target.text)
			h.Silent = true
		}
	}
	return h
}

// word returns a single value without the space around it, or "" for none.
func (l *loader) word(n *node) string {
	var text string
	l.decode(n, &text)
	return strings.TrimSpace(text)
}

// hasHeartbeat picks the agents with a block of their own or, if there are
// none, the one that agentId names, or else the default agent.
func (l *loader) hasHeartbeat(nodes agentNodes, agent *Agent, cfg *Config) bool {
	chosen := cfg.Agents.Default
	if n := nodes.defaults.at("heartbeat", "agentId"); l.word(n) != "" {
		if chosen = cfg.Agents.Find(AgentID(l.word(n))); chosen == nil {
			l.warn(n, "there is no agent %q; the agents are: %s", n.text, strings.Join(cfg.Agents.IDs(), ", "))
		}
	}
	hasBlock := func(entry *node) bool { return entry.get("heartbeat") != nil }
	return hasBlock(nodes.own) || agent == chosen && !slices.ContainsFunc(nodes.root.at("agents", "entries").fields(), hasBlock)
}

func (l *loader) heartbeatSession(n *node, agent *Agent, cfg *Config) string {
	switch key := strings.TrimPrefix(strings.ToLower(l.word(n)), "agent:"+agent.ID+":"); {
	case IsGroupSession(key):
		l.warn(n, "heartbeats never run in a group, so the main session is used")
	case strings.HasPrefix(key, "agent:"):
		l.warn(n, "this is not a session of agent %q, so its main session is used", agent.ID)
	case key != "main" && key != "global" && key != cfg.Session.MainKey:
		return key
	}
	return ""
}

func (l *loader) activeHours(keys *heartbeatKeys, agent *Agent) ActiveHours {
	if keys.Hours.Start == nil && keys.Hours.End == nil {
		return ActiveHours{}
	}
	hours := ActiveHours{Start: l.timeOfDay(keys.Hours.Start, 0), End: l.timeOfDay(keys.Hours.End, day), Zone: agent.Zone}
	switch name := l.word(keys.Hours.Zone); name {
	case "", "user":
	case "local":
		hours.Zone = time.Local
	default:
		if zone, err := time.LoadLocation(name); err == nil {
			hours.Zone = zone
		} else {
			l.warn(keys.Hours.Zone, `%q is not "user", "local" or a time zone such as "Europe/Lisbon", so the user's is used`, keys.Hours.Zone.text)
		}
	}
	if hours.Start == hours.End {
		l.warn(cmp.Or(keys.Hours.End, keys.Hours.Start), "the active hours end when they start, so the heartbeat never runs")
	}
	return hours
}

func (l *loader) timeOfDay(n *node, unset time.Duration) time.Duration {
	text := l.word(n)
	t, err := time.Parse("15:04", text)
	switch {
	case err == nil:
		return clockTime(t)
	case text == "24:00":
		return day
	case n != nil:
		l.warn(n, `%q is not a time from "00:00" to "24:00", so midnight is used`, n.text)
	}
	return unset
}

func (l *loader) cron(root *node) Cron {
	cron := Cron{Enabled: true}
	l.decode(root.get("cron"), &cron)
	return cron
}
