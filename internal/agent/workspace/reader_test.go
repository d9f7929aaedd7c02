package workspace

import (
	"fmt"
	"os"
	"strings"
	"sync"
	"testing"
	"time"
	"unicode/utf8"

	"pgregory.net/rapid"

	"pincer/internal/support/property"
)

func TestPrivateFilesReachOnlyAPrivateView(t *testing.T) {
	r := newRig(t, "")
	for _, name := range []string{"AGENTS", "SOUL", "IDENTITY", "USER", "TOOLS", "BOOTSTRAP", "MEMORY"} {
		r.write(name+".md", "in-"+name)
	}
	r.settle()
	for range 2 {
		r.shows(owner, "in-AGENTS", "in-SOUL", "in-IDENTITY", "in-USER", "in-TOOLS", "in-BOOTSTRAP", "in-MEMORY", "memory/YYYY-MM-DD.md")
		r.shows(View{CanRead: true}, "in-AGENTS", "in-SOUL", "in-IDENTITY", "!USER", "!TOOLS", "!BOOTSTRAP", "!MEMORY", "!"+r.agent.Workspace.Dir)
	}
}

func TestAnEditShowsInTheNextTurn(t *testing.T) {
	r := newRig(t, "")
	if got := r.Prompt(r.agent, guest); got != "" {
		t.Errorf("with no workspace: %q", got)
	}
	for i := range 200 { // faster than the file system's clock, and of one size
		text := fmt.Sprintf("edit %03d", i)
		if i%50 == 1 {
			r.settle()
			r.Prompt(r.agent, guest)
		}
		r.write("SOUL.md", text)
		r.shows(guest, text)
	}
	r.must(os.Remove(r.path("SOUL.md")))
	r.shows(guest, "!edit")
}

func TestUnchangedFilesGiveTheSameBytes(t *testing.T) {
	r := newRig(t, "")
	r.must(Seed(r.agent))
	for i := range 10 {
		r.skill(fmt.Sprint("skills/s", i), "description: d")
	}
	want := r.Prompt(r.agent, owner)
	r.write("memory/2026-01-01.md", "a new note")
	r.settle()
	var turns sync.WaitGroup
	for range 8 {
		turns.Go(func() {
			if got := r.Prompt(r.agent, owner); got != want {
				t.Errorf("got %q, want %q", got, want)
			}
		})
	}
	turns.Wait()
}

func TestAReloadTakesEffect(t *testing.T) {
	r := newRig(t, "")
	r.write("SOUL.md", "gentle")
	r.write("memory/2026-01-01.md", "noted")
	r.settle()
	r.shows(owner, "gentle", "memory_search")
	r.agent = new(*r.agent)
	r.agent.Workspace.SkipInjection, r.agent.Workspace.MemorySearch = true, false
	r.shows(owner, "!gentle", "!memory_search")
	r.expect(r.Notes(r.agent, time.Date(2026, 1, 1, 12, 0, 0, 0, r.agent.Zone)), "!noted")
}

func TestTruncationIsStatedAndLoggedOnce(t *testing.T) {
	r := newRig(t, "agents: {defaults: {bootstrapMaxChars: 30, bootstrapTotalMaxChars: 40}}")
	r.write("AGENTS.md", "start"+strings.Repeat("字", 100)+"end")
	r.write("SOUL.md", strings.Repeat("魂", 20))
	r.write("MEMORY.md", "marker")
	for range 3 {
		r.shows(guest, "start", "end", "AGENTS.md is truncated: 78 of its 108", "SOUL.md is truncated: 10 of its 20")
		r.shows(owner, "MEMORY.md is truncated: 6 of its 6", "!marker")
	}
	if log := r.output.String(); strings.Count(log, "bootstrapMaxChars") != 1 || strings.Count(log, "bootstrapTotalMaxChars") != 2 {
		t.Errorf("log:\n%s", log)
	}
}

func TestThePromptKeepsToItsBudget(t *testing.T) {
	r := newRig(t, "")
	property.Check(t, func(t *rapid.T) {
		agent, want := *r.agent, 0
		agent.Workspace.FileChars, agent.Workspace.TotalChars = rapid.IntRange(1, 20).Draw(t, "file"), rapid.IntRange(1, 50).Draw(t, "total")
		for _, name := range sharedFiles {
			size := rapid.IntRange(0, 30).Draw(t, name)
			r.write(name, strings.Repeat("字", size))
			want += min(size, agent.Workspace.FileChars)
		}
		if got := r.Prompt(&agent, guest); !utf8.ValidString(got) || strings.Count(got, "字") != min(want, agent.Workspace.TotalChars) {
			t.Fatal(got)
		}
	})
}

func TestAFileSavedOnAnotherSystemReadsTheSame(t *testing.T) {
	r := newRig(t, "")
	for _, text := range []string{"a\rb", "\ufeffa\r\nb\r\n", "\xff\xfea\x00\r\x00\n\x00b\x00"} {
		r.write("SOUL.md", text)
		r.shows(guest, ">\na\nb\n<")
	}
}

func TestNotesAreOfTheLastTwoDaysInTheAgentsZone(t *testing.T) {
	r := newRig(t, "")
	r.agent.Zone = time.FixedZone("east", 9*60*60)
	now := time.Date(2026, 2, 28, 20, 0, 0, 0, time.UTC)
	if got := r.Notes(r.agent, now); got != "" {
		t.Errorf("with no notes: %q", got)
	}
	r.write("memory/2026-02-27.md", "older")
	r.write("memory/2026-02-28.md", "yesterday")
	r.write("memory/2026-03-01.md", strings.Repeat("x", 9000)+"latest")
	r.expect(r.Notes(r.agent, now), "!older", "yesterday", "latest", "is truncated")
}

func TestStarterFilesAreShortAndAskForNoHeartbeat(t *testing.T) {
	r := newRig(t, "")
	r.must(Seed(r.agent))
	r.shows(owner, "How you work", "Your owner")
	ownerSize, guestSize := len(r.Prompt(r.agent, owner)), len(r.Prompt(r.agent, guest))
	t.Logf("owner %d bytes, guest %d bytes", ownerSize, guestSize)
	if list, err := Checklist(r.agent); ownerSize > 3500 || guestSize > 2000 || list != "" || err != nil {
		t.Errorf("too long, or the checklist is %q, %v", list, err)
	}
}

func TestOnlyAnUnusedWorkspaceIsSeeded(t *testing.T) {
	for _, c := range []struct {
		settings, present string
		entries           int
	}{
		{"", "SOUL.md", 1},
		{"", "memory/2026-01-01.md", 1},
		{"", ".openclaw/workspace-state.json", 1},
		{"", ".git/HEAD", 6},
		{"", "other-agent/HEARTBEAT.md", 6},
		{"agents: {defaults: {skipBootstrap: true}}", ".git/HEAD", 1},
	} {
		r := newRig(t, c.settings)
		r.write(c.present, "mine")
		r.must(Seed(r.agent))
		entries, _ := os.ReadDir(r.agent.Workspace.Dir)
		if kept, _ := os.ReadFile(r.path(c.present)); len(entries) != c.entries || string(kept) != "mine" {
			t.Errorf("%+v: found %v and %q", c, entries, kept)
		}
	}
}

func TestAChecklistCountsOnlyWithATask(t *testing.T) {
	r := newRig(t, "")
	if got, err := Checklist(r.agent); got != "" || err != nil {
		t.Errorf("missing file: %q, %v", got, err)
	}
	for text, hasTask := range map[string]bool{
		"": false,
		"\ufeff# Title\r\n\r\n# A comment.\r\n- [ ]\r\n*\r\n1.\r\n---\r\n":               false,
		"<!-- one\ntwo -->\n- [ ] <!-- three -->\n```markdown\n# Four\n```\n":            false,
		"---\nsummary: \"A template\"\nread_when:\n  - Setting up\n---\n\n# HEARTBEAT\n": false,
		"# Tasks\n- [ ] water the plants":                                                true,
		"<!-- a --> check the mail <!-- b -->":                                           true,
		"---\ncheck: the mail\n---":                                                      true,
		"#general needs a look":                                                          true,
		"<!-- never closed\n- 查邮件":                                                       true,
	} {
		r.write(checklistFile, text)
		if got, err := Checklist(r.agent); err != nil || hasTask && got != text || !hasTask && got != "" {
			t.Errorf("%q gives %q, %v", text, got, err)
		}
	}
}

func BenchmarkUnchangedPrompt(b *testing.B) {
	for _, c := range []struct {
		name   string
		view   View
		skills int
	}{{"guest", guest, 0}, {"owner", owner, 0}, {"owner with 50 skills", owner, 50}} {
		b.Run(c.name, func(b *testing.B) {
			r := newRig(b, "")
			r.must(Seed(r.agent))
			for i := range c.skills {
				r.skill(fmt.Sprint("skills/s", i), "description: d")
			}
			r.settle()
			for b.Loop() {
				r.Prompt(r.agent, c.view)
			}
		})
	}
}
