package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"

	"pincer/internal/support/disk"
	"pincer/internal/support/json5"
)

// A territory is where turns can write: every directory that is, or was, a workspace.
type territory struct {
	state, home string
	// named are the workspaces that the config names. Those that it does not are in the state directory.
	named []string
}

// territory reads only the keys that place workspaces, so it can be asked before the rest is built.
func (l *loader) territory() territory {
	t := territory{state: l.Paths.State, home: l.Paths.Home}
	if dir := l.getenv("OPENCLAW_WORKSPACE_DIR"); dir != "" {
		t.named = append(t.named, l.Paths.Abs(dir))
	}
	agents := l.root.peek("agents")
	for _, agent := range append([]*node{agents.peek("defaults")}, agents.peek("entries").fields()...) {
		if n := agent.peek("workspace"); n.is(json5.String) && strings.TrimSpace(n.text) != "" {
			t.named = append(t.named, l.fromPath(n, false))
		}
	}
	return t
}

// holds reports whether a turn could write at path, were that not a file of the config.
func (t territory) holds(path string) bool {
	path = disk.Resolve(path)
	state, home := disk.Resolve(t.state), disk.Resolve(t.home)
	inState, isInState := disk.Below(state, path)
	if isInState && strings.HasPrefix(inState, "workspace") {
		return true
	}
	inHome, isInHome := disk.Below(home, path)
	isDotFile := isInHome && inHome != "." && strings.HasPrefix(inHome, ".")
	return slices.ContainsFunc(t.named, func(dir string) bool {
		dir = disk.Resolve(dir)
		switch {
		case !disk.Contains(dir, path), isDotFile && disk.Contains(dir, home):
			return false
		case isInState && disk.Contains(dir, state):
			return dir == state && disk.Contains(filepath.Join(state, "memory"), path)
		}
		return true
	})
}

// InReach reports whether path lies in a workspace or a skill directory.
func (c *Config) InReach(path string) bool {
	path = disk.Resolve(path)
	return c.territory.holds(path) || slices.ContainsFunc(c.Agents.All, func(a *Agent) bool {
		return slices.ContainsFunc(a.Workspace.SkillDirs, func(dir string) bool { return disk.Contains(disk.Resolve(dir), path) })
	})
}

// workDotEnv returns the variables in the working directory's .env, unless a turn could have written that.
func (l *loader) workDotEnv() map[string]string {
	path := filepath.Join(l.Paths.Work, ".env")
	if l.Paths.Work == l.Paths.State {
		return nil
	}
	if info, err := os.Stat(path); err == nil && !info.IsDir() {
		// The file must have no say in where the workspaces are.
		probe := l.newLoader()
		probe.root = l.root
		probe.loadVariables(nil)
		t := probe.territory()
		// The file may be a link, so a name beside it is tried too.
		if t.holds(path) || t.holds(path+".other") {
			l.files = append(l.files, statFile(path))
			l.warn(fileNode(path), "this file is not read, because an agent can write in its directory").
				advise("move its variables to %s", filepath.Join(l.Paths.State, ".env"))
			return nil
		}
	}
	return l.readDotEnv(l.Paths.Work)
}

// scriptTypes are the endings of the files that an interpreter would run.
var scriptTypes = strings.Fields(".js .mjs .cjs .ts .mts .py .rb .pl .php .lua .sh .bash .ps1 .jar .dll")

// notePrograms records the files of a command that runs outside the sandbox from
// the directory dir, so that turns can be kept from changing them.
func (l *loader) notePrograms(dir, command string, args []string) {
	from := l.Paths
	from.Work = dir
	if filepath.Base(command) != command && command != "" {
		l.programs = append(l.programs, from.Abs(command))
	}
	for _, arg := range args {
		if slices.Contains(scriptTypes, filepath.Ext(arg)) {
			l.programs = append(l.programs, from.Abs(arg))
		}
	}
}

// isWritableDir reports whether a turn could add files to dir. A program such as npx
// or python loads code from its working directory, so none may start in such a one.
func (l *loader) isWritableDir(dir string) bool {
	return l.territory().holds(filepath.Join(dir, "entry"))
}

// noteChannelPrograms records the programs that adapters start.
func (l *loader) noteChannelPrograms() {
	for _, key := range l.written {
		if key.is(json5.String) && strings.EqualFold(key.key, "cliPath") {
			l.notePrograms(l.Paths.Work, read[string](l, key.node), nil)
		}
	}
}

// Programs lists the files that the config has pincer run outside the sandbox.
func (c *Config) Programs() []string { return c.programs }
