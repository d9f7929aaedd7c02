//go:build unix

package workspace

import (
	"os"
	"syscall"
	"testing"
)

func TestNoLinkShowsAGuestAPrivateFile(t *testing.T) {
	for _, c := range []struct {
		target string
		link   func(target, name string) error
	}{
		{"MEMORY.md", os.Symlink}, {"user.MD", os.Symlink}, {"Memory/2026-01-01.md", os.Symlink}, {"other-agent/MEMORY.md", os.Symlink},
		{"TOOLS.md", os.Link}, {"memory/deep/note.md", os.Link},
	} {
		r := newRig(t, "")
		r.write(c.target, "marker")
		r.must(c.link(r.path(c.target), r.path("SOUL.md")))
		r.shows(guest, "!marker", "SOUL.md is left out")
		r.shows(owner, "marker")
	}
}

func TestAFileThatMemoryLinksToIsPrivate(t *testing.T) {
	r := newRig(t, "")
	r.write("SOUL.md", "marker")
	r.must(os.Symlink("SOUL.md", r.path("MEMORY.md")))
	r.shows(guest, "!marker")
}

func TestALinkIsFollowedOnlyToMarkdownInTheWorkspace(t *testing.T) {
	for target, want := range map[string]string{"../outside.md": "!marker", "openclaw.json": "!marker", "docs/CLAUDE.md": "marker"} {
		r := newRig(t, "")
		r.write(target, "marker")
		r.must(os.Symlink(target, r.path("AGENTS.md")))
		r.must(os.Symlink(target, r.path(checklistFile)))
		r.shows(owner, want)
		r.shows(guest, want)
		list, _ := Checklist(r.agent)
		r.expect(list, want)
	}
}

func TestTheWorkspaceItselfMayBeALink(t *testing.T) {
	r := newRig(t, "")
	r.write("../real/SOUL.md", "marker")
	r.must(os.Symlink("real", r.agent.Workspace.Dir))
	r.shows(guest, "marker")
}

func TestOddFilesAreLeftOutAndNamed(t *testing.T) {
	r := newRig(t, "")
	r.must(syscall.Mkfifo(r.path("AGENTS.md"), 0o600))
	r.must(syscall.Mkfifo(r.path("skills/pipe/SKILL.md"), 0o600))
	r.must(syscall.Mkfifo(r.path("memory"), 0o600))
	r.write("SOUL.md", "")
	r.must(os.Truncate(r.path("SOUL.md"), 1<<30))
	r.must(os.Symlink("USER.md", r.path("USER.md")))
	r.write("IDENTITY.md", "sound")
	r.shows(owner, "AGENTS.md is left out: it is not a regular file", "SOUL.md is left out: it is larger", "USER.md is left out", "sound")
	r.shows(guest, "sound")
}

func TestSkillLinksCannotLeaveTheWorkspace(t *testing.T) {
	r := newRig(t, "")
	r.skill("../elsewhere/s", "description: marker")
	r.skill(".agents/skills/memory", "description: sound")
	r.must(os.Symlink("../elsewhere", r.path("skills")))
	r.must(os.Symlink(".", r.path(".agents/skills/loop")))
	r.shows(View{CanRead: true}, "!marker", "sound")
	r.expect(r.output.String(), "leaves its directory")
}

func TestASkillAppearsOnceItsProgramIsInstalled(t *testing.T) {
	r := newRig(t, "")
	t.Setenv("PATH", r.path("bin"))
	r.write("bin/other", "")
	r.skill("skills/s", "description: marker\nmetadata: {openclaw: {requires: {bins: [helper], anyBins: [absent, helper]}}}")
	r.settle()
	r.shows(owner, "!marker")
	r.must(os.WriteFile(r.path("bin/helper"), nil, 0o700))
	r.shows(owner, "marker")
}
