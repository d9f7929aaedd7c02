package configedit_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	"pincer/internal/channel/catalog"
	"pincer/internal/config"
	"pincer/internal/config/configedit"
	"pincer/internal/support/json5"
)

const shared, overlay = "openclaw.json", "pincer.json"

type files = map[string]string

func newSource(t *testing.T, texts files) config.Source {
	dir := t.TempDir()
	for name, text := range texts {
		must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o640))
	}
	return config.Source{
		Paths:   config.Paths{Home: dir, State: dir, Work: dir, Config: filepath.Join(dir, shared)},
		Catalog: catalog.All(), LookupEnv: func(string) (string, bool) { return "", false },
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func read(source config.Source, name string) string {
	text, _ := os.ReadFile(filepath.Join(source.Paths.State, name))
	return string(text)
}

func set(path, value string) configedit.Change {
	n, _ := json5.Parse("", []byte(value))
	return func(d *configedit.Draft) error { return d.Set(path, n) }
}

func unset(path string) configedit.Change {
	return func(d *configedit.Draft) error { return d.Unset(path) }
}

func TestAnEditGoesToTheRightFile(t *testing.T) {
	const a, b = `{agentId: "a", match: {channel: "irc"}}`, `{agentId: "b", match: {channel: "slack"}}`
	for name, c := range map[string]struct {
		before files
		change configedit.Change
		after  files // those that change, without white space
	}{
		"an included key": {
			files{shared: `{session: {$include: ["s", "t"]}}`, "s": `{mainKey: "x"}`, "t": `{}`}, set("session.mainKey", `"y"`), files{"s": `{mainKey:"y"}`},
		},
		"a new key in an included object": {files{shared: `{session: {$include: "s"}}`, "s": `{}`}, set("session.mainKey", `"y"`), files{"s": `{"mainKey":"y"}`}},
		"an item of a joined list": {
			files{shared: `{$include: "s", bindings: [` + b + `]}`, "s": `{bindings: [` + a + `]}`}, unset("bindings[1]"), files{shared: `{$include:"s",bindings:[]}`},
		},
		"a key in every file": {
			files{shared: `{$include: "s", x: 1}`, "s": `{x: 2}`, overlay: `{x: 3}`}, unset("x"), files{shared: `{$include:"s"}`, "s": `{}`, overlay: `{}`},
		},
		"another letter case": {files{shared: `{Session: {MainKey: "x"}}`}, set("session.mainKey", `"y"`), files{shared: `{Session:{MainKey:"y"}}`}},
		"a key of pincer's": {
			files{shared: `{}`}, set("agents.defaults.limits.maxSteps", "5"), files{overlay: `{"agents":{"defaults":{"limits":{"maxSteps":5}}}}`},
		},
		"a key of pincer's inside a value": {
			files{shared: `{}`}, set("channels.irc", `{nick: "n", accounts: {w: {listenOnly: true}}}`),
			files{shared: `{"channels":{"irc":{"nick":"n","accounts":{"w":{}}}}}`, overlay: `{"channels":{"irc":{"accounts":{"w":{"listenOnly":true}}}}}`},
		},
		"a key of pincer's inside a roster": {
			files{shared: `{}`}, set("agents.list", `[{id: "w", limits: {maxSteps: 2}}]`),
			files{shared: `{"agents":{"list":[{"id":"w"}]}}`, overlay: `{"agents":{"entries":{"w":{"limits":{"maxSteps":2}}}}}`},
		},
		"a key that one channel lacks": {
			files{shared: `{}`}, set("channels.irc.accounts.w.ackReaction", `"x"`), files{overlay: `{"channels":{"irc":{"accounts":{"w":{"ackReaction":"x"}}}}}`},
		},
		"a key of an older release":  {files{shared: `{tools: {exec: {timeoutSec: 1}}}`}, set("tools.exec.timeoutSec", "2"), files{shared: `{tools:{exec:{timeoutSec:2}}}`}},
		"a key that the overlay has": {files{shared: `{x: 1}`, overlay: `{x: 2}`}, set("x", "3"), files{overlay: `{x:3}`}},
		"a list that the overlay replaces": {
			files{shared: `{bindings: [` + a + `]}`, overlay: `{bindings: [` + b + `]}`}, unset("bindings[0]"), files{overlay: `{bindings:[]}`},
		},
		"a list by id": {
			files{shared: `{agents: {list: [{id: "Help Desk"}]}}`}, set("agents.entries.help-desk.name", `"H"`), files{shared: `{agents:{list:[{id:"HelpDesk",name:"H"}]}}`},
		},
		"entries by place": {files{shared: `{agents: {entries: {a: {}, b: {}}}}`}, unset("agents.list[1]"), files{shared: `{agents:{entries:{a:{}}}}`}},
		"a listed agent's key of pincer's": {
			files{shared: `{agents: {list: [{id: "a"}, {id: "b"}]}}`}, set("agents.list[1].limits.maxSteps", "2"), files{overlay: `{"agents":{"entries":{"b":{"limits":{"maxSteps":2}}}}}`},
		},
		"the first agent":   {files{shared: `{}`}, set("agents.entries.w.name", `"W"`), files{shared: `{"agents":{"list":[{"id":"main","default":true},{"id":"w","name":"W"}]}}`}},
		"a repaired config": {files{shared: `{gateway: {port: "x"}}`}, set("gateway.port", "80"), files{shared: `{gateway:{port:80}}`}},
	} {
		t.Run(name, func(t *testing.T) {
			source := newSource(t, c.before)
			result, err := configedit.Apply(source, c.change)
			must(t, err)
			_, err = source.Load()
			must(t, err)
			if len(result.Files) != len(c.after) {
				t.Errorf("changed %v, want %v", result.Files, c.after)
			}
			for name, want := range c.after {
				if got := strings.Join(strings.Fields(read(source, name)), ""); got != want {
					t.Errorf("%s is %s, want %s", name, got, want)
				} else if backup := read(source, name+".bak"); backup != c.before[name] {
					t.Errorf("the backup of %s is %q", name, backup)
				}
			}
		})
	}
}

func TestARefusedEditChangesNothing(t *testing.T) {
	before := files{shared: `{$include: "s", tools: {deny: ["exec"]}}`, "s": `{tools: {deny: ["read"]}}`}
	for want, change := range map[string]configedit.Change{
		"would not load": set("gateway.port", "true"),
		"did you mean":   set("sesion.mainKey", `"x"`),
		"stands in":      set("channels.telegram", `{botToken: "`+configedit.Mask+`"}`),
		"put together":   set("tools.deny", "[]"),
		"tools.deny[2]":  set("tools.deny[5]", `"x"`),
		"is not set":     unset("nothing.here"),
		"not a key path": set("a..b", "1"),
		"does not exist": set("x", `{$include: "absent"}`),
	} {
		source := newSource(t, before)
		if _, err := configedit.Apply(source, set("tools.trust.guest.hostExec", "false"), change); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
		if read(source, shared) != before[shared] || read(source, "s") != before["s"] || read(source, overlay) != "" {
			t.Errorf("%s: a file changed", want)
		}
	}
}

func TestALinkAndAModeSurviveAndANewFileIsPrivate(t *testing.T) {
	source := newSource(t, files{"real": "{}"})
	must(t, os.Symlink("real", source.Paths.Config))
	_, err := configedit.Apply(source, set("session.mainKey", `"x"`), set("tools.trust.guest.hostExec", "false"))
	must(t, err)
	for name, want := range map[string]os.FileMode{"real": 0o640, overlay: 0o600, shared + ".bak": 0o600} {
		if info, err := os.Stat(filepath.Join(source.Paths.State, name)); err != nil || info.Mode() != want {
			t.Errorf("%s: %v, %v", name, info, err)
		}
	}
	if !strings.Contains(read(source, "real"), "mainKey") {
		t.Error("the link was replaced")
	}
}

func TestConcurrentEditsLoseNothing(t *testing.T) {
	source := newSource(t, nil)
	var edits sync.WaitGroup
	for i := range 8 {
		edits.Go(func() {
			if _, err := configedit.Apply(source, func(d *configedit.Draft) error { return d.Append("session.resetTriggers", fmt.Sprint("edit", i)) }); err != nil {
				t.Error(err)
			}
		})
	}
	edits.Wait()
	if text := read(source, shared); strings.Count(text, "edit") != 8 {
		t.Errorf("got %s", text)
	}
}

func TestAnEditorsSaveInBetweenIsNotOverwritten(t *testing.T) {
	source := newSource(t, files{shared: "{}"})
	_, err := configedit.Apply(source, set("gateway.port", "1"), func(*configedit.Draft) error { return os.WriteFile(source.Paths.Config, []byte("{y: 2}"), 0o600) })
	if err == nil || read(source, shared) != "{y: 2}" {
		t.Errorf("got %v and %s", err, read(source, shared))
	}
}

func TestASecretNeverReplacesAnotherAndReadsBack(t *testing.T) {
	const token = `1:a$b #c\n'd`
	source := newSource(t, files{".env": "# mine\r\nTELEGRAM_BOT_TOKEN=old"})
	_, err := configedit.Apply(source, func(d *configedit.Draft) error {
		return d.SetSecret("channels.telegram.botToken", "TELEGRAM_BOT_TOKEN", token)
	})
	must(t, err)
	if getenv := source.Getenv(); getenv("TELEGRAM_BOT_TOKEN") != "old" || getenv("TELEGRAM_BOT_TOKEN_2") != token || !strings.Contains(read(source, shared), "${TELEGRAM_BOT_TOKEN_2}") {
		t.Errorf("got %q and %s", read(source, ".env"), read(source, shared))
	}
}

func TestSecretsAreMaskedWhereverTheyStand(t *testing.T) {
	draft := configedit.NewDraft(newSource(t, files{shared: `{x: {
		talk: {apiKey: "hush1", maxTokens: 5}, hooks: {token: 12345}, env: {A: "hush2"}, headers: {"X-Id": "hush3"},
		url: "https://ann:hush4@example.com", args: ["--token", "hush5", "--api-key=hush6"], note: "it is 1:hush789",
		ref: {botToken: "${T}", password: {source: "env", id: "P"}},
	}, channels: {telegram: {botToken: "1:hush789"}}}`}))
	value, err := draft.Masked("x")
	must(t, err)
	text := json5.Format(value)
	if strings.Contains(text, "hush") || strings.Contains(text, "12345") || strings.Count(text, configedit.Mask) != 8 {
		t.Errorf("got %s", text)
	}
	if value, _ := draft.Masked("x.env.A"); value.Text != configedit.Mask {
		t.Errorf("a direct look gave %q", value.Text)
	}
}

func TestTypedValuesKeepTheirMeaning(t *testing.T) {
	for typed, want := range map[string]string{
		"+15555550123": `"+15555550123"`, "1234567890123456789": "1234567890123456789", "0x1F": `"0x1F"`, "true": "true",
		"${A}": `"${A}"`, "['a']": `["a"]`, "": `""`, "1 // one": `"1 // one"`,
	} {
		if value, err := configedit.ParseValue(typed); err != nil || json5.Format(value) != want {
			t.Errorf("%q gave %v, %v", typed, value, err)
		}
	}
	if _, err := configedit.ParseValue("[a, b]"); err == nil {
		t.Error("a broken list was taken as text")
	}
}
