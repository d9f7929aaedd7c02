package config

import (
	"cmp"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"pincer/internal/support/json5"
	"pincer/internal/support/jsregexp"
)

// ThinkingLevels are the efforts that a model can be asked for, least first.
var ThinkingLevels = strings.Fields("off minimal low medium high xhigh adaptive max ultra")

// TypingMode says when an account starts to show that it is typing.
type TypingMode string

// The typing modes. Unset, it depends on whether the agent was addressed.
const (
	TypingNever    TypingMode = "never"
	TypingInstant  TypingMode = "instant"
	TypingThinking TypingMode = "thinking" // at the first reasoning or text
	TypingMessage  TypingMode = "message"  // at the first text that will be shown
)

// An Agent is one assistant, with the defaults applied.
type Agent struct {
	ID string
	// Name and Emoji are the agent's identity. Either may be empty.
	Name, Emoji string
	// Dir holds the agent's database.
	Dir string
	// Models are tried in order. There are none if no model is set.
	Models []string
	// ModelChoices, if there are any, are the only others that a chat may switch to.
	ModelChoices []string
	Thinking     string
	Typing       TypingMode
	Timeout      time.Duration
	Zone         *time.Location
	// Patterns wake the agent in a group. If nil, its identity does.
	Patterns []*jsregexp.Regexp
	// HistoryLimit, if set, overrides messages.groupChat.historyLimit.
	HistoryLimit *int

	Abilities
}

// Agents is the roster.
type Agents struct {
	// All holds the listed agents in file order or, with no list, those that
	// anything names.
	All []*Agent
	// Default takes what no binding claims. It is nil if ownership is explicit.
	Default *Agent

	byID   map[string]*Agent
	listed bool
	base   Agent // the defaults
	state  string
}

// Find returns the agent with a normalised id, or nil.
func (a *Agents) Find(id string) *Agent { return a.byID[id] }

// IDs lists the agents' ids.
func (a *Agents) IDs() []string {
	ids := make([]string, len(a.All))
	for i, agent := range a.All {
		ids[i] = agent.ID
	}
	return ids
}

// Choose returns the agent that a person named, or the default for no name.
func (a *Agents) Choose(name string) (*Agent, error) {
	agent := a.Default
	if name != "" {
		agent = a.Find(AgentID(name))
	}
	if agent == nil {
		return nil, fmt.Errorf("there is no agent %q; name one of: %s", cmp.Or(name, "default"), strings.Join(a.IDs(), ", "))
	}
	return agent, nil
}

func (a *Agents) add(id string) *Agent {
	agent := new(a.base)
	agent.ID, agent.Dir = id, filepath.Join(a.state, "agents", id, "agent")
	a.All, a.byID[id] = append(a.All, agent), agent
	return agent
}

func (l *loader) agents(block *node, cfg *Config) Agents {
	agents := Agents{byID: map[string]*Agent{}, state: l.Paths.State}
	agents.base = Agent{Timeout: 48 * time.Hour, Zone: time.Local, Patterns: cfg.Messages.patterns}
	l.agentKeys(block.get("defaults"), &agents.base, cfg)

	dirs := map[string]string{}
	for _, entry := range l.object(block.get("entries")).entries() {
		agents.listed = true
		agent := agents.add(entry.key)
		isDefault := l.agentEntry(l.object(entry), agent, cfg)
		if isDefault && agents.Default == nil {
			agents.Default = agent
		}
		if other, taken := dirs[agent.Dir]; taken {
			l.fail(entry, "agent %q has the same agentDir, so their sessions would mix; give each its own", other)
		}
		dirs[agent.Dir] = agent.ID
	}
	if !agents.listed {
		agents.add("main")
	}
	var keys struct {
		Ownership string `config:"ownership" oneof:"explicit"`
	}
	l.decode(block, &keys)
	if agents.Default == nil && (keys.Ownership == "" || len(agents.All) == 1) {
		agents.Default = agents.All[0]
	}
	return agents
}

// agentEntry reads one agent of the roster and reports whether it is marked as the default.
func (l *loader) agentEntry(n *node, agent *Agent, cfg *Config) bool {
	var keys struct {
		Default  bool   `config:"default"`
		Dir      string `config:"agentDir,path"`
		Identity struct {
			Name  string `config:"name"`
			Emoji string `config:"emoji"`
		} `config:"identity"`
		GroupChat groupChatKeys `config:"groupChat"`
	}
	l.decode(n, &keys)
	l.agentKeys(n, agent, cfg)
	agent.Name, agent.Emoji = strings.TrimSpace(keys.Identity.Name), strings.TrimSpace(keys.Identity.Emoji)
	agent.Dir, agent.HistoryLimit = cmp.Or(keys.Dir, agent.Dir), keys.GroupChat.HistoryLimit
	if keys.GroupChat.Patterns != nil {
		agent.Patterns = l.patterns(keys.GroupChat.Patterns)
	}
	return keys.Default
}

// agentKeys reads what both agents.defaults and an agent may set.
func (l *loader) agentKeys(n *node, agent *Agent, cfg *Config) {
	var keys struct {
		Thinking string     `config:"thinkingDefault" oneof:"off minimal low medium high xhigh adaptive max ultra"`
		Typing   TypingMode `config:"typingMode" oneof:"never instant thinking message"`
		Timeout  int        `config:"timeoutSeconds"`
		Zone     string     `config:"userTimezone"`
	}
	l.decode(n, &keys)
	agent.Thinking, agent.Typing = cmp.Or(keys.Thinking, agent.Thinking), cmp.Or(keys.Typing, agent.Typing)
	agent.Timeout = cmp.Or(time.Duration(keys.Timeout)*time.Second, agent.Timeout)
	if keys.Zone != "" {
		if zone, err := time.LoadLocation(strings.TrimSpace(keys.Zone)); err == nil {
			agent.Zone = zone
		} else {
			l.warn(n.get("userTimezone"), `%q is not a time zone such as "Europe/Lisbon", so the host's is used`, n.get("userTimezone").text)
		}
	}
	if agent.ModelChoices == nil {
		agent.ModelChoices = cfg.Models.Choices()
	}
	l.decode(l.object(n.get("modelPolicy")).get("allow"), &agent.ModelChoices)
	l.agentModels(n.get("model"), agent, cfg)
}

// agentModels reads a model given as a reference or as {primary, fallbacks}.
// An agent's own primary inherits no fallbacks.
func (l *loader) agentModels(n *node, agent *Agent, cfg *Config) {
	refs, models := asList(n), []string(nil)
	if n.is(json5.Object) {
		refs = append(asList(n.get("primary")), asList(n.get("fallbacks"))...)
		if n.get("primary") == nil {
			models = append(models, agent.Models[:min(1, len(agent.Models))]...)
		}
	}
	for _, ref := range refs {
		text, resolved := l.text(ref)
		if text = strings.TrimSpace(text); text == "" {
			continue
		}
		if _, err := cfg.Models.Find(text); err != nil && resolved {
			l.warn(ref, "%v", err)
		}
		models = append(models, text)
	}
	if len(refs) > 0 {
		agent.Models = models
	}
}

// agentRef reads a reference to an agent. With no roster, any id names one.
// It returns nil only after reporting why.
func (l *loader) agentRef(n *node, cfg *Config) *Agent {
	text, ok := l.text(n)
	if !ok {
		return nil
	}
	id := AgentID(text)
	if agent := cfg.Agents.Find(id); agent != nil {
		return agent
	}
	if !cfg.Agents.listed {
		l.warn(n, "no agents are listed, so this makes a new agent %q with the defaults; list it under agents if that is meant", id)
		return cfg.Agents.add(id)
	}
	ids := cfg.Agents.IDs()
	l.report(n, Fatal, fmt.Sprintf("there is no agent %q; the agents are: %s", n.text, strings.Join(ids, ", ")), nearest(id, ids))
	return nil
}

type groupChatKeys struct {
	Patterns     *node `config:"mentionPatterns"`
	HistoryLimit *int  `config:"historyLimit"`
}

// patterns compiles a list of mention patterns, skipping those that cannot be
// used. An empty list gives an empty slice, not nil.
func (l *loader) patterns(list *node) []*jsregexp.Regexp {
	patterns := []*jsregexp.Regexp{}
	for _, n := range asList(list) {
		source, ok := l.text(n)
		if source = strings.TrimSpace(source); !ok || source == "" {
			continue
		}
		if pattern, err := jsregexp.Compile(source); err == nil {
			patterns = append(patterns, pattern)
		} else {
			l.warn(n, "this pattern is skipped: %v", err)
		}
	}
	return patterns
}
