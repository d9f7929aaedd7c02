package cli

import (
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"pincer/internal/config"
	"pincer/internal/config/configedit"
	"pincer/internal/support/disk"
	"pincer/internal/support/json5"
)

func (a *app) configCommand() *cobra.Command {
	unset := a.editCommand("unset PATH", "Remove a setting", 1, func(d *configedit.Draft, args []string) error { return d.Unset(args[0]) })
	get := &cobra.Command{Use: "get PATH", Short: "Print a setting as it is written, with secrets masked", Args: cobra.ExactArgs(1)}
	get.Example = "  pincer config get 'bindings[0].match'"
	get.RunE = func(_ *cobra.Command, args []string) error { return a.printSetting(args[0]) }
	validate := command("validate", "Check the config; exit 0 if the gateway could load it")
	validate.RunE = func(*cobra.Command, []string) error { return a.validate() }
	file := command("file", "Print the config's path")
	file.RunE = func(*cobra.Command, []string) error {
		return a.printOutcome(map[string]string{"path": a.source.Paths.Config, "overlay": a.source.Paths.Overlay()}, a.source.Paths.Config)
	}
	schema := command("schema", "Print a JSON Schema of the keys that pincer acts on")
	schema.RunE = func(*cobra.Command, []string) error { return a.printJSON(a.source.Schema()) }
	return group("config", "Read, change and check the config", a.configSetCommand(), unset, get, validate, file, schema)
}

func (a *app) printSetting(path string) error {
	value, err := configedit.NewDraft(a.source).Masked(path)
	switch {
	case err != nil:
		return err
	case value == nil:
		return fmt.Errorf("%s %w", path, configedit.ErrNotSet)
	case value.Kind == json5.String && !a.asJSON:
		a.printf("%s\n", printable(value.Text))
	default:
		a.printf("%s\n", json5.Format(value))
	}
	return nil
}

func (a *app) configSetCommand() *cobra.Command {
	var strict, merge bool
	cmd := a.editCommand("set PATH VALUE", "Change a setting; the value is JSON5, or else text", 2, func(d *configedit.Draft, args []string) error {
		value, err := json5.Parse("the value", []byte(args[1]))
		if !strict && !a.asJSON { // in OpenClaw, --json is the older name of --strict-json
			value, err = d.ParseFor(args[0], args[1])
		} else if err == nil && !json.Valid([]byte(args[1])) {
			err = errors.New("with --strict-json the value must be plain JSON, with keys and text in double quotes")
		}
		if err != nil {
			return err
		} else if merge {
			return d.Merge(args[0], value)
		}
		return d.Set(args[0], value)
	})
	cmd.Example = "  pincer config set session.dmScope per-channel-peer\n  pincer config set channels.telegram.groups '{\"-100123\": {requireMention: false}}' --merge"
	cmd.Flags().BoolVar(&strict, "strict-json", false, "refuse a value that is not JSON")
	cmd.Flags().BoolVar(&merge, "merge", false, "keep the keys of an object that the value does not mention")
	return cmd
}

// shieldNegativeValue moves a value such as -100123 of "config set" behind "--", where it cannot be taken for a flag.
func shieldNegativeValue(args []string) []string {
	set := slices.Index(args, "set")
	i := slices.IndexFunc(args, func(arg string) bool { return len(arg) > 1 && arg[0] == '-' && '0' <= arg[1] && arg[1] <= '9' })
	if set < 0 || i < set || !slices.Contains(args[:set], "config") || slices.Contains(args, "--") {
		return args
	}
	return slices.Concat(args[:i], args[i+1:], []string{"--", args[i]})
}

// editCommand returns a command that makes one change at the path in its first argument.
func (a *app) editCommand(use, short string, argCount int, change func(*configedit.Draft, []string) error) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.ExactArgs(argCount)}
	dryRun := cmd.Flags().Bool("dry-run", false, "check the change and write nothing")
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		apply, verb := configedit.Apply, "Changed"
		if *dryRun {
			apply, verb = configedit.Preview, "Would change"
		}
		result, err := apply(a.source, func(d *configedit.Draft) error { return change(d, args) })
		if err != nil {
			return err
		}
		for _, p := range result.Config.Warnings { // a section that was unused before has no new warning
			if p.Severity == config.Unused && argCount > 1 && !slices.Contains(result.Warnings, p) && strings.HasPrefix(args[0]+".", p.Path+".") {
				result.Warnings = append(result.Warnings, p)
			}
		}
		a.warnOf(result.Warnings)
		line := fmt.Sprintf("%s %s in %s.", verb, args[0], strings.Join(result.Files, " and "))
		if len(result.Files) == 0 {
			line = args[0] + " has that value already."
		}
		return a.printOutcome(map[string]any{
			"ok": true, "dryRun": *dryRun, "path": args[0], "configPath": a.source.Paths.Config,
			"files": append([]string{}, result.Files...), "warnings": append([]config.Problem{}, result.Warnings...),
		}, line)
	}
	return cmd
}

// edit changes the config and tells of any problem that this brings.
func (a *app) edit(changes ...configedit.Change) (*config.Config, error) {
	result, err := configedit.Apply(a.source, changes...)
	a.warnOf(result.Warnings)
	return result.Config, err
}

func (a *app) warnOf(problems []config.Problem) {
	for _, p := range problems {
		fmt.Fprintf(a.errOut, "%s: %s\n", p.Severity, printable(joinPresent(": ", p.Path, p.Message)))
	}
}

func (a *app) validate() error {
	cfg, err := a.source.Load()
	report := struct {
		Valid    bool             `json:"valid"`
		Path     string           `json:"path"`
		Issues   []config.Problem `json:"issues"`
		Warnings []config.Problem `json:"warnings"`
	}{err == nil, a.source.Paths.Config, []config.Problem{}, []config.Problem{}}
	for _, p := range config.Problems(cfg, err) {
		if p.Severity == config.Fatal {
			report.Issues = append(report.Issues, p)
		} else {
			report.Warnings = append(report.Warnings, p)
		}
	}
	var lines []string
	for _, p := range append(report.Warnings, report.Issues...) {
		lines = append(lines, fmt.Sprintf("%s: %s", p.Severity, p))
	}
	verdict := "is valid."
	if !report.Valid {
		verdict = "cannot be used."
	} else if !disk.Exists(report.Path) {
		verdict = "does not exist, so the defaults apply."
	}
	return failUnless(report.Valid, a.printOutcome(report, append(lines, report.Path+" "+verdict)...))
}
