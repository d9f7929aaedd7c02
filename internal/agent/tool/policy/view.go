package policy

import (
	"os"
	"path/filepath"
	"strings"

	"pincer/internal/agent/sandbox"
	"pincer/internal/agent/tool"
	"pincer/internal/chat"
	"pincer/internal/support/disk"
	"pincer/internal/support/logging"
)

const (
	// Entries of the state directory that stay closed even if a workspace or skill is put there.
	stateSecrets = "credentials identity devices pincer state cron .env"
	// Entries of a workspace that are the owner's business, or may hold copies of it.
	ownersFiles = "MEMORY.md USER.md memory .git"
	// Entries of a workspace that the owner's turns obey.
	instructionFiles = "AGENTS.md SOUL.md TOOLS.md IDENTITY.md HEARTBEAT.md BOOT.md BOOTSTRAP.md skills .agents"
)

// FileView returns what the caller's file tools reach, or nil if they are not confined.
func FileView(c *tool.Caller) sandbox.View {
	if c.Trust == chat.Local && !c.Agent.Tools.WorkspaceOnly && !sandboxed(c) {
		return nil
	}
	return view(c, fileAccess(c))
}

// ExecView returns what the caller's commands reach inside the sandbox.
func ExecView(c *tool.Caller) sandbox.View { return view(c, sandboxAccess(c)) }

func fileAccess(c *tool.Caller) sandbox.Access {
	if sandboxed(c) {
		return sandboxAccess(c)
	}
	return sandbox.Write
}

func sandboxAccess(c *tool.Caller) sandbox.Access {
	switch access := c.Agent.Tools.Sandbox.WorkspaceAccess; {
	case access == "ro":
		return sandbox.Read
	case access == "rw", access == "" && c.Trust != chat.Guest:
		return sandbox.Write
	}
	return sandbox.None
}

type viewBuilder struct {
	sandbox.View
	sandbox.Resolver
}

func (b *viewBuilder) add(path, entries string, access sandbox.Access) {
	b.View = append(b.View, sandbox.Rule{Path: path, Entries: entries, Access: access})
}

// hide closes both a path and, if that is a link, where it leads.
func (b *viewBuilder) hide(path string) {
	b.add(filepath.Join(b.Resolve(filepath.Dir(path)), filepath.Base(path)), "", sandbox.None)
	b.add(b.Resolve(path), "", sandbox.None)
}

func (b *viewBuilder) hideIn(dir, names string) {
	for name := range strings.FieldsSeq(names) {
		b.hide(filepath.Join(dir, name))
	}
}

func view(c *tool.Caller, access sandbox.Access) sandbox.View {
	b := viewBuilder{Resolver: sandbox.Resolver{}}
	workspace := b.Resolve(c.Agent.Workspace.Dir)
	b.add(workspace, "", access)
	b.hideSecrets(c, workspace, access)
	for _, dir := range c.Agent.Workspace.SkillDirs {
		// One inside the workspace could be a link that a command has made.
		if !contains(c.Agent.Workspace.Dir, dir) && !contains(workspace, dir) && !contains(b.Resolve(dir), workspace) {
			b.add(b.Resolve(dir), "", sandbox.Read)
		}
	}
	for _, other := range c.Config.Agents.All {
		// OpenClaw's layout can put other agents' workspaces inside this one.
		if dir := b.Resolve(other.Workspace.Dir); dir != workspace && contains(workspace, dir) {
			b.hide(other.Workspace.Dir)
		}
	}
	if c.Trust == chat.Guest {
		for _, agent := range c.Config.Agents.All {
			b.hideIn(agent.Workspace.Dir, ownersFiles)
			b.freezeInstructions(b.Resolve(agent.Workspace.Dir))
		}
	}
	return b.View
}

func (b *viewBuilder) hideSecrets(c *tool.Caller, workspace string, access sandbox.Access) {
	paths := c.Config.Paths
	state := b.Resolve(paths.State)
	b.add(state, "", sandbox.None)
	b.hideIn(state, stateSecrets)
	if workspace == state {
		for _, entries := range []string{"*.md", "memory"} {
			b.add(state, entries, access)
		}
	}
	for _, agent := range c.Config.Agents.All {
		b.hide(agent.Dir)
		b.hideIn(filepath.Join(state, "agents", agent.ID), "sessions")
	}
	files := c.Config.Files()
	if log := c.Config.Logging.File; log != "" {
		files = append(files, log, logging.Previous(log))
	}
	for _, file := range files {
		// An absent .env is passed over, or starting in the workspace would close it to new files.
		if _, err := os.Lstat(file); err == nil || file == paths.Config || file == paths.Overlay() {
			b.hide(file)
		}
	}
	// These hold other programs' keys, and scripts that run outside the sandbox.
	if home := b.Resolve(paths.Home); paths.Home != "" && contains(workspace, home) {
		b.add(home, ".*", sandbox.None)
	}
}

// freezeInstructions keeps a guest from writing what an owner's turn would then do.
func (b *viewBuilder) freezeInstructions(workspace string) {
	for name := range strings.FieldsSeq(instructionFiles) {
		path := filepath.Join(workspace, name)
		for _, path := range []string{path, b.Resolve(path)} {
			if b.At(path).Access == sandbox.Write {
				b.add(path, "", sandbox.Read)
			}
		}
	}
}

func contains(dir, path string) bool {
	_, inside := disk.Below(dir, path)
	return inside
}
