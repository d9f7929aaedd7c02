package cli

import (
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"
	"github.com/spf13/cobra"

	"pincer/internal/config"
	"pincer/internal/gateway"
	"pincer/internal/intake/admit"
	commands "pincer/internal/intake/command"
	"pincer/internal/operator"
)

var update = flag.Bool("update", false, "rewrite docs/reference from the code")

const updateCommand = "go test ./internal/operator/cli -update"

func TestReferenceIsCurrent(t *testing.T) {
	for name, write := range map[string]func(*page){
		"command-line.md":  func(p *page) { p.commandLine(new(app).root()) },
		"chat-commands.md": (*page).chatCommands,
		"methods.md":       (*page).methods,
		"tools.md":         (*page).tools,
		"providers.md":     (*page).providers,
		"keys.md":          func(p *page) { p.configKeys(t) },
	} {
		var p page
		p.say("<!-- Generated from the code by: %s -->", updateCommand)
		write(&p)
		path, text := filepath.Join("..", "..", "..", "docs", "reference", name), strings.TrimSpace(p.String())+"\n"
		if *update {
			if err := os.WriteFile(path, []byte(text), 0o644); err != nil {
				t.Fatal(err)
			}
		}
		if written, err := os.ReadFile(path); string(written) != text {
			t.Errorf("%s is stale (%v); run: %s\n%s", name, err, updateCommand, cmp.Diff(string(written), text))
		}
	}
}

// A page is Markdown.
type page struct{ strings.Builder }

func (p *page) say(format string, args ...any) { fmt.Fprintf(p, format+"\n\n", args...) }

// table takes a header such as "Key|Type".
func (p *page) table(header string, rows [][]string) {
	titles := strings.Split(header, "|")
	for _, row := range append([][]string{titles, slices.Repeat([]string{"---"}, len(titles))}, rows...) {
		for _, cell := range row {
			fmt.Fprintf(p, "| %s ", strings.ReplaceAll(cell, "|", `\|`))
		}
		p.WriteString("|\n")
	}
	p.WriteString("\n")
}

// code lists words as code, each after a prefix.
func code(prefix string, words ...string) string {
	var spans []string
	for _, word := range words {
		if word != "" {
			spans = append(spans, "`"+prefix+word+"`")
		}
	}
	return strings.Join(spans, ", ")
}

func (p *page) commandLine(cmd *cobra.Command) {
	depth := strings.Count(cmd.CommandPath(), " ") + 1
	p.say("%s %s", strings.Repeat("#", depth), cmd.CommandPath())
	if cmd.Long == "" {
		p.say("%s.", cmd.Short)
	} else {
		p.say("%s", cmd.Long)
	}
	if cmd.Aliases != nil {
		p.say("Also %s.", code("", cmd.Aliases...))
	}
	if cmd.HasAvailablePersistentFlags() {
		names := regexp.MustCompile(`--[\w-]+`).FindAllString(cmd.PersistentFlags().FlagUsages(), -1)
		names = slices.Compact(slices.Sorted(slices.Values(names)))
		p.say("Its subcommands take %s too.", code("", names...))
	}
	if flags := strings.TrimRight(cmd.LocalFlags().FlagUsages(), "\n"); flags != "" || cmd.Use != cmd.Name() {
		p.say("```\n%s\n```", joinPresent("\n\n", strings.TrimSuffix(cmd.UseLine(), " [flags]"), flags, cmd.Example))
	}
	for _, child := range cmd.Commands() {
		p.commandLine(child)
	}
}

func (p *page) chatCommands() {
	p.say("# Chat commands\n\n[Conversations](../conversations.md) explains them, and who may use which.")
	var rows [][]string
	for _, c := range commands.All() {
		effect := map[admit.Authority]string{admit.Look: "nothing", admit.Use: "the session"}[c.Needs]
		if effect == "" {
			effect = "what only owners may"
		}
		rows = append(rows, []string{code("/", append([]string{c.Name}, c.Aliases...)...), code("", c.Argument), c.Summary, effect})
	}
	p.table("Command|Argument|What for|It changes", rows)
}

func (p *page) methods() {
	p.say("# Methods\n\nWhat a client of [the WebSocket](../api.md#websocket) or `pincer gateway call` can ask. Each scope includes those above it.")
	var rows [][]string
	for _, scope := range []operator.Scope{operator.Read, operator.Write, operator.Admin} {
		names := slices.DeleteFunc(operator.Names(), func(name string) bool { return operator.Needs(name) != scope })
		rows = append(rows, []string{code("", string(scope)), code("", names...)})
	}
	p.table("Scope|Methods", rows)
}

func (p *page) tools() {
	p.say("# Tools\n\n[Tools](../tools.md) explains policy. Each of these is also in `%s` and the profile `full`.\n"+
		"`sandbox` is no value of `tools.profile`: it is what a turn has by default where `sandbox.mode` selects it.", config.OwnTools)
	var rows [][]string
	for _, t := range gateway.Tools() {
		guests := "if granted"
		if t.NeverGuests {
			guests = "never"
		} else if t.Guests {
			guests = "by default"
		}
		rows = append(rows, []string{code("", t.Name), code("", t.Aliases...), strings.ReplaceAll(code("", t.Profiles...), "profile:", ""), guests})
	}
	p.table("Tool|Groups and other names|Profiles|For guests", slices.CompactFunc(rows, slices.Equal)) // a tool can have several forms
}

func (p *page) providers() {
	p.say("# Built-in providers\n\n[Providers](../providers.md) explains them. `pincer models list --all` has their models, windows and prices.")
	var rows, renames [][]string
	for _, v := range config.Vendors() {
		keys := code("", v.KeyVariables...)
		if !v.NeedsKey {
			keys = "none, or " + keys
		}
		rows = append(rows, []string{code("", append([]string{v.ID}, v.Aliases...)...), keys, code("", v.API), code("", v.BaseURL)})
		names := map[string][]string{}
		for _, pair := range v.Renames {
			names[pair[1]] = append(names[pair[1]], pair[0])
		}
		for _, id := range slices.Sorted(maps.Keys(names)) {
			renames = append(renames, []string{code("", v.ID), code("", names[id]...), code("", id)})
		}
	}
	p.table("Provider|Key variables, in order|`api`|`baseUrl`", rows)
	p.say("## Short and former names of models")
	p.table("Provider|Written|Sent", renames)
}

func TestACommandIsFoundAloneUnderItsOwnName(t *testing.T) {
	for _, cmd := range new(app).root().Commands() {
		alone := new(app).root(cmd.Name(), "--json").Commands()
		if len(alone) != 1 || alone[0].Name() != cmd.Name() {
			t.Errorf("for %s, %d commands were built", cmd.Name(), len(alone))
		}
	}
}
