// Package cli is the command line. It parses flags and prints; the work is done below it.
package cli

import (
	"bufio"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"runtime"
	"runtime/debug"
	"slices"
	"strings"
	"syscall"
	"text/tabwriter"
	"unicode"

	"github.com/spf13/cobra"

	"pincer/internal/channel/catalog"
	"pincer/internal/channel/plugins"
	"pincer/internal/config"
	"pincer/internal/gateway"
	"pincer/internal/operator"
	"pincer/internal/operator/control"
	"pincer/internal/support/logging"
	"pincer/internal/support/proxy"
	"pincer/internal/support/secret"
	"pincer/internal/support/stack"
)

// version is set by a release build.
var version string

// errReported fails a command whose output has already said why.
var errReported = errors.New("see above")

// failUnless returns err or, if there is none and the outcome is not ok, errReported.
func failUnless(ok bool, err error) error {
	if err == nil && !ok {
		return errReported
	}
	return err
}

// An app is one run of the program.
type app struct {
	out, errOut io.Writer
	profile     string
	logLevel    string
	asJSON, dev bool
	source      config.Source
	redactor    secret.Redactor
	collector   collector
	// parsed is set once the command line has proved valid. Errors before that also show the usage.
	parsed bool
}

// Main runs the program and returns its exit status.
func Main() int {
	stack.Reserve()
	a := &app{out: os.Stdout, errOut: os.Stderr, collector: putOffCollecting()}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop) // so that a second signal ends the process at once

	proxy.UseByDefault()
	root := a.root(os.Args[1:]...)
	root.SetArgs(shieldNegativeValue(os.Args[1:]))
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return 0
	}
	if unsupported, ok := errors.AsType[unsupportedFlagError](err); ok {
		err = unsupported
	} else if !a.parsed {
		err = withUsage(cmd, err)
	}
	if !errors.Is(err, errReported) {
		fmt.Fprintln(a.errOut, "pincer:", a.redactor.Redact(err.Error()))
	}
	return 1
}

// root returns the tree of commands. If args begin with one of them, the rest are not built.
func (a *app) root(args ...string) *cobra.Command {
	root := &cobra.Command{
		Use:           "pincer",
		Short:         "Connect your AI agents to your chats",
		SilenceUsage:  true,
		SilenceErrors: true,
		PersistentPreRunE: func(cmd *cobra.Command, _ []string) error {
			if err := cmd.ValidateFlagGroups(); err != nil { // cobra would do this only afterwards
				return err
			}
			a.parsed = true
			if err := a.applyGlobalFlags(); err != nil {
				return err
			}
			paths, err := config.FindPaths(os.Getenv, a.profile)
			a.source = config.Source{Paths: paths, Plugins: &plugins.Store{Dir: paths.Own("plugins"), Builtin: catalog.All()}, ToolNames: gateway.ToolNames, LookupEnv: os.LookupEnv, Environ: os.Environ, Setenv: os.Setenv}
			a.source.Catalog, _ = a.source.Plugins.Catalog() // loading the config reports the problems
			return err
		},
	}
	showVersion := root.Flags().BoolP("version", "V", false, "print the version")
	root.RunE = func(cmd *cobra.Command, _ []string) error {
		if *showVersion {
			return a.printVersion()
		}
		return cmd.Help()
	}
	root.PersistentFlags().StringVar(&a.profile, "profile", "", "keep config and state in ~/.openclaw-`NAME`")
	root.PersistentFlags().BoolVar(&a.asJSON, "json", false, "print JSON")
	root.PersistentFlags().BoolVar(&a.dev, "dev", false, "the same as --profile dev, on port "+devPort)
	root.PersistentFlags().StringVar(&a.logLevel, "log-level", "", "the gateway's log `level`: "+logLevels)
	root.PersistentFlags().Bool("no-color", false, "accepted for OpenClaw's sake: the output has no colours")
	root.MarkFlagsMutuallyExclusive("dev", "profile")
	commands := a.commands()
	if len(args) > 0 && commands[args[0]] != nil {
		root.AddCommand(commands[args[0]]())
	} else {
		for _, build := range commands {
			root.AddCommand(build())
		}
	}
	a.addCompletions(root)
	return root
}

func (a *app) commands() map[string]func() *cobra.Command {
	return map[string]func() *cobra.Command{
		"acp":        a.acpCommand,
		"agent":      a.agentCommand,
		"agents":     a.agentsCommand,
		"approvals":  a.approvalsCommand,
		"backup":     a.backupCommand,
		"channels":   a.channelsCommand,
		"config":     a.configCommand,
		"cron":       a.cronCommand,
		"dashboard":  a.dashboardCommand,
		"deliveries": a.deliveriesCommand,
		"doctor":     a.doctorCommand,
		"gateway":    a.gatewayCommand,
		"health":     a.healthCommand,
		"logs":       a.logsCommand,
		"message":    a.messageCommand,
		"models":     a.modelsCommand,
		"notes":      a.notesCommand,
		"onboard":    a.onboardCommand,
		"owners":     a.ownersCommand,
		"pairing":    a.pairingCommand,
		"plugins":    a.pluginsCommand,
		"restore":    a.restoreCommand,
		"route":      a.routeCommand,
		"sessions":   a.sessionsCommand,
		"skills":     a.skillsCommand,
		"status":     a.statusCommand,
		"system":     a.systemCommand,
		"usage":      a.usageCommand,
		"version":    a.versionCommand,
		"why":        a.whyCommand,
	}
}

func (a *app) versionCommand() *cobra.Command {
	cmd := command("version", "Print the version")
	cmd.PersistentPreRun = func(*cobra.Command, []string) { a.parsed = true } // it needs no home directory
	cmd.RunE = func(*cobra.Command, []string) error { return a.printVersion() }
	return cmd
}

// command returns a command that takes flags only.
func command(use, short string) *cobra.Command {
	return &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs}
}

// group returns a command that only holds others, and fails on a name that is none of them.
func group(use, short string, commands ...*cobra.Command) *cobra.Command {
	cmd := &cobra.Command{Use: use, Short: short, Args: cobra.NoArgs, RunE: func(cmd *cobra.Command, _ []string) error { return cmd.Help() }}
	cmd.AddCommand(commands...)
	return cmd
}

func programVersion() string {
	if info, ok := debug.ReadBuildInfo(); ok && version == "" && strings.HasPrefix(info.Main.Version, "v") {
		return info.Main.Version
	}
	return cmp.Or(version, "devel")
}

func (a *app) printVersion() error {
	line := fmt.Sprintf("pincer %s (%s, %s/%s)", programVersion(), runtime.Version(), runtime.GOOS, runtime.GOARCH)
	return a.printOutcome(map[string]string{"version": programVersion(), "go": runtime.Version()}, line)
}

// loadOffline loads the config for a command that connects to nothing.
func (a *app) loadOffline() (*config.Config, error) {
	source := a.source
	source.SkipCommands = true
	return source.Load()
}

func (a *app) client() control.Client {
	warn := func(text string) { fmt.Fprintln(a.errOut, text) }
	return control.Client{Paths: a.source.Paths, Warn: warn, Open: func() (*operator.Operator, error) {
		cfg, err := a.source.Load()
		if err != nil {
			return nil, err
		}
		// A command reports its own failure, so the log adds only why it is still waiting.
		log := logging.New(a.errOut, slog.LevelWarn, false, &a.redactor)
		g, err := gateway.Open(cfg, gateway.Options{Log: log, Redactor: &a.redactor})
		return operator.New(g, a.source, programVersion()), err
	}}
}

func (a *app) printf(format string, args ...any) { fmt.Fprintf(a.out, format, args...) }

func (a *app) printJSON(value any) error {
	encoder := json.NewEncoder(a.out)
	encoder.SetEscapeHTML(false)
	encoder.SetIndent("", "  ")
	return encoder.Encode(value)
}

// printOutcome prints value with --json, and otherwise the lines.
func (a *app) printOutcome(value any, lines ...string) error {
	if a.asJSON {
		return a.printJSON(value)
	}
	var text strings.Builder // a transcript has too many lines to write one by one
	for _, line := range lines {
		text.WriteString(printable(line) + "\n")
	}
	a.printf("%s", &text)
	return nil
}

// printList is printOutcome for a table. If there are no rows, it prints ifEmpty.
func (a *app) printList(value any, header []string, rows [][]string, ifEmpty string) error {
	if a.asJSON || len(rows) == 0 {
		return a.printOutcome(value, ifEmpty)
	}
	return a.printTable(header, rows)
}

// printTable aligns rows under a header.
func (a *app) printTable(header []string, rows [][]string) error {
	out := bufio.NewWriter(a.out) // or each cell is a system call
	table := tabwriter.NewWriter(out, 0, 0, 2, ' ', 0)
	for _, row := range append([][]string{header}, rows...) {
		for i, cell := range row {
			row[i] = strings.Join(strings.Fields(printable(cell)), " ")
		}
		fmt.Fprintln(table, strings.Join(row, "\t"))
	}
	return cmp.Or(table.Flush(), out.Flush())
}

// printable keeps text that others wrote from steering the terminal.
func printable(text string) string {
	return strings.Map(func(r rune) rune {
		if r == '\r' {
			return -1
		} else if unicode.IsControl(r) && r != '\n' && r != '\t' {
			return unicode.ReplacementChar
		}
		return r
	}, text)
}

func joinPresent(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}

func sentences(format string, subjects []string) (lines []string) {
	for _, subject := range subjects {
		lines = append(lines, fmt.Sprintf(format, subject))
	}
	return lines
}
