package config

import (
	"cmp"
	"path/filepath"
	"slices"
	"strings"

	"pincer/internal/support/json5"
)

// Workspace says where an agent's files are, and how much of them a model sees.
type Workspace struct {
	// Dir is absolute.
	Dir string
	// SkipBootstrap leaves a new workspace without starter files.
	SkipBootstrap bool
	// SkipInjection keeps the bootstrap files and daily notes out of the prompt.
	SkipInjection bool
	// FileChars and TotalChars bound each bootstrap file in a prompt, and all together.
	FileChars, TotalChars int
	// MemorySearch is whether the agent has the memory tools.
	MemorySearch bool

	// SkillDirs are absolute, and the first to hold a name wins. They need not
	// exist. An agent that may use no skill has none.
	SkillDirs []string
	// Skills names those that the agent may use. Nil means all.
	Skills []string
	// DisabledSkills are the keys of skills.entries that are switched off.
	DisabledSkills []string
	// Host answers for what a skill requires.
	Host SkillHost
}

// A SkillHost tells which variables and settings exist, without giving away their values.
type SkillHost struct {
	getenv func(string) string
	root   *node
}

// HasVariable reports whether an environment variable is set, in any of the places that the config reads.
func (h SkillHost) HasVariable(name string) bool { return h.getenv != nil && h.getenv(name) != "" }

// HasSetting reports whether the value at a dotted path is there and not false, zero or empty.
func (h SkillHost) HasSetting(path string) bool {
	n := h.root
	for key := range strings.SplitSeq(path, ".") {
		n = n.peek(key)
	}
	if n == nil || n.is(json5.Null) {
		return false
	}
	return n.is(json5.Object) || n.is(json5.Array) || !slices.Contains([]string{"", "false", "0"}, strings.TrimSpace(n.text))
}

func (l *loader) workspace(nodes agentNodes, agent *Agent, cfg *Config) Workspace {
	w := Workspace{Dir: l.workspaceDir(nodes, agent, cfg), FileChars: 20_000, TotalChars: 60_000, MemorySearch: true}
	// Each request is whole, so "continuation-skip" has nothing to skip.
	var injection string
	l.decode(l.object(nodes.defaults.get("memorySearch")).get("enabled"), &w.MemorySearch)
	l.decode(l.memorySearch(nodes.root), &w.MemorySearch)
	l.decode(l.object(nodes.own.get("memorySearch")).get("enabled"), &w.MemorySearch)
	l.decode(l.memorySearch(nodes.own), &w.MemorySearch)
	for _, layer := range []*node{nodes.defaults, nodes.own} {
		l.decode(layer.get("skipBootstrap"), &w.SkipBootstrap)
		l.decodeChoice(layer.get("contextInjection"), &injection, "always continuation-skip never")
		l.decodePositive(layer.get("bootstrapMaxChars"), &w.FileChars)
		l.decodePositive(layer.get("bootstrapTotalMaxChars"), &w.TotalChars)
		l.decode(layer.get("skills"), &w.Skills)
	}
	w.SkipInjection = injection == "never"
	l.skills(nodes.root, &w)
	return w
}

func (l *loader) memorySearch(parent *node) *node {
	return l.object(l.object(parent.get("memory")).get("search")).get("enabled")
}

// workspaceDir gives two agents the same directory only if each names it.
func (l *loader) workspaceDir(nodes agentNodes, agent *Agent, cfg *Config) string {
	var own, shared struct {
		Dir string `config:"workspace,path"`
	}
	l.decode(nodes.own, &own)
	l.decode(nodes.defaults, &shared)
	switch variable := l.getenv("OPENCLAW_WORKSPACE_DIR"); {
	case own.Dir != "":
		return own.Dir
	case agent != cfg.Agents.Default || nodes.root.at("agents", "ownership") != nil:
		if shared.Dir != "" {
			return filepath.Join(shared.Dir, agent.ID)
		}
		return filepath.Join(l.Paths.State, "workspace-"+agent.ID)
	case shared.Dir == "" && variable != "":
		return l.Paths.Abs(variable)
	}
	return cmp.Or(shared.Dir, filepath.Join(l.Paths.State, "workspace"))
}

func (l *loader) skills(root *node, w *Workspace) {
	var keys struct {
		Load struct {
			ExtraDirs []*node `config:"extraDirs"`
		} `config:"load"`
		Entries map[string]struct {
			Enabled *bool `config:"enabled"`
		} `config:"entries"`
	}
	l.decode(root.get("skills"), &keys)
	if w.Skills != nil && len(w.Skills) == 0 {
		return
	}
	for name, entry := range keys.Entries {
		if entry.Enabled != nil && !*entry.Enabled {
			w.DisabledSkills = append(w.DisabledSkills, name)
		}
	}
	slices.Sort(w.DisabledSkills)

	dirs := []string{filepath.Join(w.Dir, "skills"), filepath.Join(w.Dir, ".agents", "skills")}
	if l.Paths.Home != "" {
		dirs = append(dirs, l.Paths.Abs("~/.agents/skills"))
	}
	dirs = append(dirs, filepath.Join(l.Paths.State, "skills"))
	for _, n := range keys.Load.ExtraDirs {
		dirs = append(dirs, l.fromPath(n, false))
	}
	for _, dir := range dirs {
		if dir != "" && !slices.Contains(w.SkillDirs, dir) {
			w.SkillDirs = append(w.SkillDirs, dir)
		}
	}
	w.Host = SkillHost{getenv: l.getenv, root: root}
}
