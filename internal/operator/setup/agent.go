package setup

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pincer/internal/config"
	"pincer/internal/config/configedit"
)

// An AgentChoice is a new agent's entry in the roster.
type AgentChoice struct {
	Name      string `json:"name,omitempty"`
	Workspace string `json:"workspace,omitempty"`
	Dir       string `json:"agentDir,omitempty"`
	Model     string `json:"model,omitempty"`
}

// Apply adds the agent, whose id comes from its name.
func (c AgentChoice) Apply(d *configedit.Draft) error {
	cfg, err := d.Load()
	if err != nil {
		return err
	}
	id := config.AgentID(c.Name)
	switch {
	case id == "main" && !strings.Contains(strings.ToLower(c.Name), id):
		return fmt.Errorf("%q gives no id; put a letter from a to z or a digit in the name", c.Name)
	case cfg.Agents.Find(id) != nil:
		return fmt.Errorf("there is an agent %q already", id)
	case c.Name == id:
		c.Name = ""
	}
	return d.Set(configedit.Key("agents.entries", id), c)
}

// DeleteAgent removes an agent and its bindings from the config, and returns those.
func DeleteAgent(d *configedit.Draft, cfg *config.Config, agent *config.Agent) ([]config.Binding, error) {
	if agent == cfg.Agents.Default { // the next in line would inherit its workspace and its chats
		return nil, fmt.Errorf("%q is the default agent; mark another with default: true first", agent.ID)
	}
	removed, err := Unbind(d, cfg, func(b config.Binding) bool { return b.Agent == agent })
	if err != nil {
		return nil, err
	}
	return removed, unsetIfSet(d, configedit.Key("agents.entries", agent.ID))
}

// A Match is all the traffic of an account, or of every account of a channel.
type Match struct {
	Channel string `json:"channel"`
	Account string `json:"accountId,omitempty"`
}

// ParseMatch reads "channel", which means its default account, "channel:account" or "channel:*".
func ParseMatch(cfg *config.Config, text string) (Match, error) {
	name, account, _ := strings.Cut(strings.ToLower(strings.TrimSpace(text)), ":")
	if cfg.Catalog.Find(name) == nil || strings.Contains(account, ":") {
		return Match{}, fmt.Errorf("%q names no channel; write channel, channel:account or channel:*, as in telegram:work", text)
	}
	if block := cfg.Channels[name]; account == "" && block != nil && block.Find(config.DefaultAccount) == nil {
		account = block.Default
		if len(block.Accounts) == 1 {
			account = block.Accounts[0].ID
		} else if account == "" {
			return Match{}, fmt.Errorf("%s has several accounts; write %[1]s:* or name one of: %s", name, strings.Join(block.IDs(), ", "))
		}
	}
	if account != "" && account != config.Wildcard {
		account = config.AccountID(account)
	}
	return Match{name, account}, nil
}

func (m Match) String() string { return m.Channel + ":" + cmp.Or(m.Account, config.DefaultAccount) }

// Is reports whether a binding has this match and no other condition.
func (m Match) Is(b config.Binding) bool {
	return b.Channel+":"+b.Account == m.String() && b.Peer == nil && b.Guild+b.Team == "" && len(b.Roles) == 0
}

// Bind gives an agent the traffic that matches, and reports whether that is news.
func Bind(d *configedit.Draft, agentID string, match Match) (added bool, err error) {
	cfg, err := d.Load()
	if err != nil {
		return false, err
	}
	if i := slices.IndexFunc(cfg.Bindings, match.Is); i >= 0 {
		if holder := cfg.Bindings[i].Agent; holder == nil || holder.ID != agentID {
			return false, fmt.Errorf("%s gives %s to another agent; unbind that first", cfg.Bindings[i].Path, match)
		}
		return false, nil
	}
	list := "bindings"
	if len(cfg.Bindings) > 0 { // a new list would displace one in an older spelling
		list, _, _ = strings.Cut(cfg.Bindings[0].Path, "[")
	}
	return true, d.Append(list, map[string]any{"agentId": agentID, "match": match})
}

// Unbind removes the bindings of cfg, the draft's present config, that are unwanted, and returns them.
func Unbind(d *configedit.Draft, cfg *config.Config, unwanted func(config.Binding) bool) ([]config.Binding, error) {
	removed := slices.DeleteFunc(slices.Clone(cfg.Bindings), func(b config.Binding) bool { return !unwanted(b) })
	var paths []string
	for _, b := range removed {
		paths = append(paths, b.Path)
	}
	return removed, d.UnsetItems(paths)
}
