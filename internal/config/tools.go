package config

import (
	"cmp"
	"slices"
	"strings"
	"time"
)

// Tools is an agent's tool policy.
type Tools struct {
	// Rules must all let a tool through. None of them grants one.
	Rules []ToolRule
	// ByModel holds more such rules, by provider or "provider/model" in lower case.
	ByModel map[string][]ToolRule
	// BySender holds the rules for single people, by channel.
	BySender map[string][]SenderTools

	Guest, Owner TrustTools
	// OwnChatOnly keeps every turn from sending to other chats.
	OwnChatOnly bool
	// WorkspaceOnly confines the file tools of local turns too.
	WorkspaceOnly bool
	Exec          Exec
	Sandbox       Sandbox
}

// TrustTools changes what one level of trust may do.
type TrustTools struct {
	Rules         []ToolRule
	HostExec      bool `config:"hostExec"`
	SendElsewhere bool `config:"sendElsewhere"`
}

// Exec holds the settings of the exec tool.
type Exec struct {
	Timeout time.Duration
	// Sandboxed keeps every command off the host.
	Sandboxed bool
}

// Sandbox says which turns are confined further, and what a sandbox holds.
type Sandbox struct {
	Mode string `config:"mode" oneof:"off non-main all"`
	// WorkspaceAccess, if empty, depends on the turn's trust.
	WorkspaceAccess string `config:"workspaceAccess" oneof:"none ro rw"`
	Network         bool
	// Tools applies to the turns that Mode selects.
	Tools ToolRule
}

// RoomTools is the tool policy of one chat.
type RoomTools struct {
	Rule     ToolRule
	BySender SenderTools
}

// Files lists the paths that the snapshot was read from, or would have been had they existed.
func (c *Config) Files() []string {
	paths := make([]string, len(c.files))
	for i, file := range c.files {
		paths[i] = file.path
	}
	return paths
}

func (l *loader) tools(nodes agentNodes, _ *Agent, cfg *Config) Tools {
	t := Tools{ByModel: map[string][]ToolRule{}, BySender: map[string][]SenderTools{}, Owner: TrustTools{SendElsewhere: true}}
	blocks := []*node{l.object(nodes.root.get("tools")), l.object(nodes.defaults.get("tools")), l.object(nodes.own.get("tools"))}
	var profile string
	var extra ToolList
	for _, block := range blocks {
		rule := l.toolRule(block)
		t.Rules = append(t.Rules, rule)
		if profile = cmp.Or(l.profile(block), profile); rule.Also != nil {
			extra = rule.Also
		}
		l.toolsByModel(block, &t)
		for id := range cfg.Channels {
			platform, _ := l.splitChannel(id + ":")
			if rules := (senderReader{loader: l, platform: platform}).senderTools(block.get("toolsBySender"), false); rules != nil {
				t.BySender[id] = append(t.BySender[id], rules)
			}
		}
		trust := l.object(block.get("trust"))
		l.trustTools(l.object(trust.get("guest")), &t.Guest)
		l.trustTools(l.object(trust.get("owner")), &t.Owner)
		fs := l.object(block.get("fs"))
		l.decode(fs.get("workspaceOnly"), &t.WorkspaceOnly)
		t.WorkspaceOnly = t.WorkspaceOnly || fs.misspells("workspaceOnly")
		l.crossContext(l.object(block.get("message")), &t)
		t.Rules = append(t.Rules, l.closeToolsIfMisspelt(trust, "guest", "owner"))
	}
	t.Rules = append(t.Rules, profileRule(profile, extra), l.exec(blocks, &t.Exec))
	t.Rules = append(t.Rules, l.sandbox(nodes, blocks, &t.Sandbox)...)
	for _, block := range blocks {
		t.Rules = append(t.Rules, l.closeToolsIfMisspelt(block, "profile", "byProvider", "toolsBySender", "trust", "fs", "exec", "sandbox"))
	}
	for _, parent := range []*node{nodes.root, nodes.defaults, nodes.own} {
		t.Rules = append(t.Rules, l.closeToolsIfMisspelt(parent, "tools", "sandbox"))
	}
	t.Rules = slices.DeleteFunc(t.Rules, func(r ToolRule) bool { return r.Allow == nil && r.Deny == nil })
	return t
}

func (l *loader) profile(block *node) (name string) {
	l.decodeChoice(block.get("profile"), &name, "minimal coding messaging full")
	return name
}

func (l *loader) toolsByModel(block *node, t *Tools) {
	for _, entry := range l.object(block.get("byProvider")).entries() {
		key, n := strings.ToLower(strings.TrimSpace(entry.key)), l.object(entry)
		rule := l.toolRule(n)
		t.ByModel[key] = append(t.ByModel[key], rule, profileRule(l.profile(n), rule.Also), l.closeToolsIfMisspelt(n, "profile"))
	}
}

func (l *loader) trustTools(n *node, level *TrustTools) {
	if n != nil {
		l.decode(n, level)
		level.Rules = append(level.Rules, l.toolRule(n), l.closeToolsIfMisspelt(n, "hostExec", "sendElsewhere"))
	}
}

func (l *loader) crossContext(message *node, t *Tools) {
	cross := l.object(message.get("crossContext"))
	within, across := true, true
	l.decode(cross.get("allowWithinProvider"), &within)
	l.decode(cross.get("allowAcrossProviders"), &across)
	if within && !across {
		l.warn(cross, "pincer cannot limit sending to one channel, so the message tool sends to no other chat; remove allowAcrossProviders to open it")
	}
	t.OwnChatOnly = t.OwnChatOnly || !within || !across || cross.misspells("allowWithinProvider", "allowAcrossProviders")
}

// exec returns a rule that denies the tool if its guards ask for more than pincer can do.
func (l *loader) exec(blocks []*node, exec *Exec) (rule ToolRule) {
	var security, ask, host string
	var last *node
	seconds := 1800
	for _, block := range blocks {
		n := l.object(block.get("exec"))
		last = cmp.Or(n, last)
		var mode string
		if l.decodeChoice(n.get("mode"), &mode, "deny allowlist ask auto full"); mode != "" {
			security, ask = mode, "off"
		}
		if mode == "" || mode == "full" {
			l.decodeChoice(n.get("security"), &security, "deny allowlist full")
			l.decodeChoice(n.get("ask"), &ask, "off on-miss always")
		}
		l.decodeChoice(n.get("host"), &host, "auto sandbox gateway node")
		l.decodePositive(n.get("timeoutSec"), &seconds)
		l.decodePositive(n.get("timeoutSeconds"), &seconds)
		if n.misspells("mode", "security", "ask", "host") {
			rule = l.denyExec(n, "a key here is mistyped; mend it")
		}
	}
	*exec = Exec{Timeout: time.Duration(seconds) * time.Second, Sandboxed: host == "sandbox"}
	switch {
	case security == "deny":
		return ToolRule{Deny: ToolList{"exec"}}
	case host == "node":
		return l.denyExec(last, `pincer has no remote nodes; set host to "sandbox"`)
	case security != "" && security != "full", ask == "always", ask == "on-miss" && security == "":
		return l.denyExec(last, `pincer has no command allowlist or approvals; set mode to "full" to rely on the sandbox instead`)
	}
	return rule
}

func (l *loader) denyExec(n *node, reason string) ToolRule {
	l.warn(n, "the exec tool is off, because %s", reason)
	return ToolRule{Deny: ToolList{"exec"}}
}

// sandbox returns the rules that close what it cannot honour.
func (l *loader) sandbox(nodes agentNodes, blocks []*node, s *Sandbox) (closed []ToolRule) {
	var backend, network *node
	for _, layer := range []*node{nodes.defaults, nodes.own} {
		n := l.object(layer.get("sandbox"))
		l.decode(n, s)
		backend, network = cmp.Or(n.get("backend"), backend), cmp.Or(l.object(n.get("docker")).get("network"), network)
		closed = append(closed, l.closeToolsIfMisspelt(n, "mode", "workspaceAccess", "backend"))
	}
	backendName, networkName := "docker", "none"
	l.decode(backend, &backendName)
	l.decode(network, &networkName)
	if !strings.EqualFold(backendName, "docker") && s.Mode != "" && s.Mode != "off" {
		closed = append(closed, l.denyExec(backend, "pincer's sandbox runs on this host only; remove this key to use it"))
	}
	s.Network = containsFold([]string{"bridge", "host"}, networkName)
	if !s.Network && !strings.EqualFold(networkName, "none") {
		l.warn(network, `pincer cannot join a Docker network, so the sandbox has none; "host" gives it the host's`)
	}

	allow, also := ToolList{"read", "write", "edit", "exec", "session_status"}, ToolList(nil)
	for _, block := range blocks {
		parent := l.object(block.get("sandbox"))
		n := l.object(parent.get("tools"))
		rule := l.toolRule(n)
		if n.get("allow") != nil {
			allow = rule.Allow
		}
		also, s.Tools.Deny = append(also, rule.Also...), append(s.Tools.Deny, rule.Deny...)
		closed = append(closed, l.closeToolsIfMisspelt(parent, "tools"))
	}
	if allow != nil {
		s.Tools.Allow = slices.Concat(allow, also)
	}
	return closed
}

func (r senderReader) roomTools(n *node) RoomTools {
	tools := RoomTools{r.toolRule(r.object(n.get("tools"))), r.senderTools(n.get("toolsBySender"), true)}
	tools.Rule.Deny = append(tools.Rule.Deny, r.closeToolsIfMisspelt(n, "tools", "toolsBySender").Deny...)
	return tools
}
