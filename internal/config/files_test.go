package config_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pincer/internal/config"
	"pincer/internal/config/configtest"
)

func TestOpenClawConfigsLoadUntouched(t *testing.T) {
	files, _ := filepath.Glob("../../../shared/fixtures/configs/*.json5")
	if len(files) == 0 {
		t.Skip("../shared/fixtures/configs is not beside the repository")
	}
	for _, file := range files {
		t.Run(filepath.Base(file), func(t *testing.T) {
			site := configtest.New(t)
			path, err := filepath.Abs(file)
			must(t, err)
			site.Paths.Config, site.SkipCommands = path, true
			cfg, err := site.Load()
			must(t, err)
			for _, p := range cfg.Warnings {
				if p.Suggestion != "" || strings.Contains(p.Message, "is mended") {
					t.Errorf("a valid key is taken for a typo: %v", p)
				}
			}
		})
	}
}

func TestConfigInSeveralFiles(t *testing.T) {
	site := configtest.New(t)
	must(t, os.CopyFS(site.Paths.State, os.DirFS("testdata/household")))
	cfg, err := site.Load()
	must(t, err)
	equal(t, "agents", cfg.Agents.IDs(), []string{"home-help", "shop"})
	equal(t, "default agent", cfg.Agents.Default.ID, "shop")
	equal(t, "bound agent", cfg.Bindings[0].Agent.Name, "Juniper")
	equal(t, "owner", telegramAccount(cfg).AllowFrom.Sole(), "111")
	equal(t, "listenOnly", cfg.Account("irc", "default").ListenOnly, true)
	equal(t, "requireMention", *cfg.Account("irc", "default").Groups["#shed"].RequireMention, false)
	equal(t, "problems", len(cfg.Warnings), 1)
	wantProblem(t, cfg.Warnings, config.Unused, "wizard", "does not act")
}

func TestMissingFileGivesDefaults(t *testing.T) {
	cfg, err := configtest.New(t).Load()
	must(t, err)
	if cfg.Agents.Default.ID != "main" || len(cfg.Accounts()) > 0 || len(cfg.Warnings) > 0 || !cfg.Reload {
		t.Errorf("got %+v", cfg)
	}
}

func TestBrokenLinkIsNotAMissingFile(t *testing.T) {
	site := configtest.New(t)
	site.Write("openclaw.json", "{}")
	must(t, os.Symlink("unmounted/pincer.json", site.Paths.Overlay()))
	wantProblem(t, check(site, "{}"), config.Fatal, "", "does not exist")
}

func TestByteOrderMarks(t *testing.T) {
	const text = "{session: {mainKey: 'home'}}\r\n"
	for _, encoded := range []string{"\ufeff" + text, "\xff\xfe" + strings.Join(strings.Split(text, ""), "\x00") + "\x00"} {
		equal(t, "mainKey", configtest.Load(t, encoded).Session.MainKey, "home")
	}
}

func TestOverlay(t *testing.T) {
	site := configtest.New(t)
	site.Write("pincer.json", `{
		agents: {entries: {Ops: {identity: {name: "Over"}}}},
		channels: {Telegram: {dm: {policy: "allowlist"}, allowFrom: [3], historyLimit: null, accounts: {home: {listenOnly: true}}}},
	}`)
	cfg := site.With(`{
		agents: {list: [{id: "ops", identity: {name: "Base", emoji: "🦀"}}]},
		channels: {telegram: {dmPolicy: "open", allowFrom: ["*"], historyLimit: 5, accounts: {Home: {botToken: "1:a"}}}},
	}`)
	home, ops := cfg.Account("telegram", "home"), cfg.Agents.Find("ops")
	equal(t, "objects merge across spellings", []any{ops.Name, ops.Emoji, home.ListenOnly, home.DMPolicy}, []any{"Over", "🦀", true, config.Allowlist})
	equal(t, "a list replaces", home.AllowFrom.Admits(person("9")), false)
	equal(t, "null unsets", home.HistoryLimit, nil)
}

func TestIncludesMerge(t *testing.T) {
	site := configtest.New(t)
	site.Write("parts/a.json5", `{$include: "deeper/b.json5", bindings: [{agentId: "a", match: {channel: "irc"}}], session: {mainKey: "a"}}`)
	site.Write("parts/deeper/b.json5", `{session: {mainKey: "b", dmScope: "per-peer"}}`)
	second := site.Write("parts/c.json5", "{\nbindings: [{agentId: 'c', match: {channel: 'telegarm'}}]}")
	cfg := site.With(`{$include: ["parts/a.json5", "parts/c.json5"], session: {mainKey: "top"}, bindings: [{agentId: "top", match: {channel: "slack"}}]}`)
	equal(t, "session", []any{cfg.Session.MainKey, cfg.Session.DM}, []any{"top", config.ScopePerPeer})
	var bindings []string
	for _, b := range cfg.Bindings {
		bindings = append(bindings, b.Path+" "+b.Agent.ID)
	}
	equal(t, "bindings", bindings, []string{"bindings[0] a", "bindings[1] c", "bindings[2] top"})
	p := wantProblem(t, cfg.Warnings, config.Warning, "bindings[1]", `did you mean "telegram"`)
	equal(t, "place", []any{p.File, p.Line}, []any{second, 2})
}

func TestIncludeDepth(t *testing.T) {
	site := configtest.New(t)
	for i := range 10 {
		site.Write(fmt.Sprint(i), fmt.Sprintf(`{$include: "%d"}`, i+1))
	}
	site.Write("10", "{}")
	site.With(`{$include: "1"}`)
	wantProblem(t, check(site, `{$include: "0"}`), config.Fatal, "$include", "more than 10 deep")
}

func TestBadIncludes(t *testing.T) {
	site := configtest.New(t)
	site.Write("loop", `{$include: "openclaw.json"}`)
	site.Write("list", `[]`)
	outside := site.Write("../elsewhere/part", "{}")
	site.Write("../state-too/part", "{}")
	must(t, os.Symlink(outside, filepath.Join(site.Paths.State, "link")))
	for text, words := range map[string]string{
		`{$include: "loop"}`:              "including itself",
		`{$include: "absent"}`:            "no such file",
		`{$include: 7}`:                   "takes the path",
		`{$include: "list", a: 1}`:        "no other key",
		`{$include: "../elsewhere/part"}`: "outside",
		`{$include: "../state-too/part"}`: "outside",
		`{$include: "~/elsewhere/part"}`:  "outside",
		`{$include: "link"}`:              "outside",
	} {
		wantProblem(t, check(site, text), config.Fatal, "$include", words)
	}
	site.Env["OPENCLAW_INCLUDE_ROOTS"] = filepath.Dir(outside)
	site.With(`{$include: ["link", "../elsewhere/part"]}`)
}

func TestIncludesThatMultiplyAreStopped(t *testing.T) {
	site := configtest.New(t)
	for i := range 9 {
		site.Write(fmt.Sprint(i), `{$include: [`+strings.Repeat(fmt.Sprintf(`"%d",`, i+1), 10)+`]}`)
	}
	site.Write("9", "{}")
	if problems := fmt.Sprint(check(site, `{$include: "0"}`)); !strings.Contains(problems, "more than 1000 files") {
		t.Error(problems)
	}
}

func TestIncludesThatAddUpAreStopped(t *testing.T) {
	for name, part := range map[string]string{
		"bytes":  `{a: "` + strings.Repeat("x", 13<<20) + `"}`,
		"values": `{a: [` + strings.Repeat("0,", 110_000) + `]}`,
	} {
		site := configtest.New(t)
		site.Write("part", part)
		if problems := fmt.Sprint(check(site, `{$include: [`+strings.Repeat(`"part",`, 6)+`]}`)); !strings.Contains(problems, "include less") {
			t.Error(name, problems)
		}
	}
}

func TestFindPaths(t *testing.T) {
	home, old := t.TempDir(), t.TempDir()
	must(t, os.Mkdir(filepath.Join(old, ".clawdbot"), 0o700))
	for _, c := range []struct {
		env                  map[string]string
		profile, state, file string
	}{
		{map[string]string{"HOME": home}, "", home + "/.openclaw", ""},
		{map[string]string{"USERPROFILE": home}, "", home + "/.openclaw", ""},
		{map[string]string{"HOME": old}, "", old + "/.clawdbot", ""},
		{map[string]string{"HOME": home, "OPENCLAW_HOME": "~/x"}, "", home + "/x/.openclaw", ""},
		{map[string]string{"HOME": home}, "../Work", home + "/.openclaw-work", ""},
		{map[string]string{"HOME": home, "OPENCLAW_PROFILE": "dev"}, "", home + "/.openclaw-dev", ""},
		{map[string]string{"HOME": home, "OPENCLAW_STATE_DIR": "~/s", "OPENCLAW_CONFIG_PATH": "~/c.json"}, "dev", home + "/s", home + "/c.json"},
	} {
		paths, err := config.FindPaths(func(name string) string { return c.env[name] }, c.profile)
		must(t, err)
		if c.file == "" {
			c.file = c.state + "/openclaw.json"
		}
		equal(t, fmt.Sprint(c.env), []string{paths.State, paths.Config}, []string{c.state, c.file})
	}
	if _, err := config.FindPaths(func(string) string { return "" }, ""); err == nil {
		t.Error("paths were found without a home")
	}
}
