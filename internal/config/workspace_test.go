package config

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
)

// loadWorkspaces loads a config in a fresh home, whose state is in ~/state.
func loadWorkspaces(t *testing.T, text string, env map[string]string) (*Config, error) {
	t.Helper()
	home := t.TempDir()
	paths := Paths{Home: home, Work: home, State: filepath.Join(home, "state"), Config: filepath.Join(home, "openclaw.json")}
	if err := os.WriteFile(paths.Config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return Source{Paths: paths, LookupEnv: func(name string) (string, bool) { return env[name], env[name] != "" }}.Load()
}

func TestAgentsGetSeparateWorkspaces(t *testing.T) {
	for _, c := range []struct{ config, variable, want string }{
		{`{}`, "", "state/workspace"},
		{`{agents: {list: [{id: "a"}, {id: "B c", default: true}]}}`, "", "state/workspace-a state/workspace"},
		{`{agents: {list: [{id: "a"}, {id: "B c"}]}}`, "~/v", "v state/workspace-b-c"},
		{`{agents: {defaults: {workspace: "~/w"}, list: [{id: "a"}, {id: "b"}, {id: "c", workspace: "~/c"}]}}`, "~/v", "w w/b c"},
		{`{agents: {ownership: "explicit", entries: {a: {}, b: {}}}}`, "", "state/workspace-a state/workspace-b"},
	} {
		cfg, err := loadWorkspaces(t, c.config, map[string]string{"OPENCLAW_WORKSPACE_DIR": c.variable})
		if err != nil {
			t.Fatal(err)
		}
		for i, want := range strings.Fields(c.want) {
			if got := cfg.Agents.All[i].Workspace.Dir; got != filepath.Join(cfg.Paths.Home, want) {
				t.Errorf("%s: agent %d is in %s, want ~/%s", c.config, i, got, want)
			}
		}
	}
}

func TestAnAgentOverridesTheWorkspaceDefaults(t *testing.T) {
	cfg, err := loadWorkspaces(t, `{
		skills: {load: {extraDirs: ["~/extra"]}, entries: {off: {enabled: false}, on: {enabled: true}, unset: {}}},
		agents: {
			defaults: {skills: ["x"], bootstrapMaxChars: 9, contextInjection: "never", skipBootstrap: true, memorySearch: {enabled: false}},
			entries: {a: {}, b: {skills: [], contextInjection: "always", bootstrapTotalMaxChars: 7, memory: {search: {enabled: true}}}}}}`, nil)
	if err != nil || len(cfg.Warnings) > 0 {
		t.Fatal(err, cfg)
	}
	a, b := cfg.Agents.Find("a").Workspace, cfg.Agents.Find("b").Workspace
	if a.MemorySearch || !a.SkipInjection || !a.SkipBootstrap || a.FileChars != 9 || a.TotalChars != 60_000 ||
		!slices.Equal(a.Skills, []string{"x"}) || !slices.Equal(a.DisabledSkills, []string{"off"}) {
		t.Errorf("a = %+v", a)
	}
	if !b.MemorySearch || b.SkipInjection || b.FileChars != 9 || b.TotalChars != 7 || b.SkillDirs != nil {
		t.Errorf("b = %+v", b)
	}
	var want []string
	for _, dir := range []string{"state/workspace/skills", "state/workspace/.agents/skills", ".agents/skills", "state/skills", "extra"} {
		want = append(want, filepath.Join(cfg.Paths.Home, dir))
	}
	if !slices.Equal(a.SkillDirs, want) {
		t.Errorf("skills are in %q, want %q", a.SkillDirs, want)
	}
}

func TestTheNewerSpellingOfMemorySearchWins(t *testing.T) {
	cfg, err := loadWorkspaces(t, `{memory: {search: {enabled: false}}, agents: {defaults: {memorySearch: {enabled: true}}}}`, nil)
	if err != nil || cfg.Agents.Default.Workspace.MemorySearch {
		t.Errorf("memory search is on, or loading failed: %v", err)
	}
}

func TestABadWorkspaceSettingIsNamed(t *testing.T) {
	for key, value := range map[string]string{"bootstrapMaxChars": "0", "contextInjection": `"nevr"`, "memorySearch": "false"} {
		if _, err := loadWorkspaces(t, `{agents: {defaults: {`+key+`: `+value+`}}}`, nil); err == nil || !strings.Contains(err.Error(), key) {
			t.Errorf("%s: %v", key, err)
		}
	}
}
