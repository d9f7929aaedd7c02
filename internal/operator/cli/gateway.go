package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"os/signal"
	"strings"
	"syscall"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"
	"golang.org/x/term"

	"pincer/internal/config"
	"pincer/internal/gateway"
	"pincer/internal/operator"
	"pincer/internal/operator/control"
	"pincer/internal/operator/server"
	"pincer/internal/support/logging"
)

func (a *app) gatewayCommand() *cobra.Command {
	var verbose bool
	var port server.Flags
	run := func(cmd *cobra.Command, _ []string) error { return a.runGateway(cmd.Context(), port, verbose) }
	cmd := &cobra.Command{Use: "gateway", Short: "Run the gateway in the foreground", Args: cobra.NoArgs, RunE: run}
	alias := &cobra.Command{Use: "run", Short: cmd.Short, Args: cobra.NoArgs, RunE: run}
	probe := a.healthCommand()
	probe.Use = "probe"
	cmd.AddCommand(alias, probe, withTimeout(a.callCommand()))
	cmd.AddCommand(a.serviceCommands()...)
	for _, flags := range []*pflag.FlagSet{cmd.Flags(), alias.Flags()} {
		flags.IntVar(&port.Port, "port", 0, "listen on this port (default: gateway.port, or 18789)")
		flags.StringVar(&port.Bind, "bind", "", "listen on loopback, lan, tailnet or custom")
		flags.StringVar(&port.Auth, "auth", "", "require a token or a password")
		flags.StringVar(&port.Token, "token", "", "the token to require")
		flags.StringVar(&port.Password, "password", "", "the password to require")
		flags.BoolVar(&verbose, "verbose", false, "log every admitted message, with its text")
		flags.Bool("force", false, "accepted for OpenClaw's sake: pincer never ends whatever holds its port")
		flags.Bool("allow-unconfigured", true, "accepted for OpenClaw's sake: pincer needs no config")
	}
	return cmd
}

func (a *app) callCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "call METHOD", Short: "Call a method of the running gateway's WebSocket API", Args: cobra.ExactArgs(1)}
	params := cmd.Flags().String("params", "{}", "the method's parameters, as `JSON`")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if !json.Valid([]byte(*params)) {
			return errors.New(`--params takes JSON, such as '{"limit": 5}'`)
		}
		method := operator.Method[json.RawMessage, json.RawMessage, json.RawMessage](args[0])
		payload, err := control.Call(cmd.Context(), control.Client{Paths: a.source.Paths}, method, json.RawMessage(*params))
		if err != nil {
			return err
		}
		return a.printJSON(payload)
	}
	return cmd
}

func (a *app) dashboardCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "dashboard", Short: "Print the link to the running gateway's page, with its token", Args: cobra.NoArgs}
	cmd.Flags().Bool("no-open", true, "accepted for OpenClaw's sake: pincer opens no browser")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		port, err := control.Call(cmd.Context(), control.Client{Paths: a.source.Paths}, operator.Address, operator.None{})
		if err != nil {
			return err
		} else if !port.HasPage {
			fmt.Fprintln(a.errOut, "The page is off; see gateway.controlUi.enabled.")
		}
		if a.asJSON {
			return a.printJSON(map[string]string{"url": port.PageURL()})
		}
		a.printf("%s\n", port.PageURL())
		return nil
	}
	return cmd
}

// showLink says where the page is. The token goes to a terminal only, since anything else may be a log.
func (a *app) showLink(log *slog.Logger, port operator.Port) {
	if !port.HasPage {
		return
	}
	if out, ok := a.out.(*os.File); ok && term.IsTerminal(int(out.Fd())) {
		a.printf("\nChat with your agent at %s\n\n", port.PageURL())
	} else {
		log.Info("the page is up; for a link that signs you in, run: pincer dashboard", "url", port.URL)
	}
}

func (a *app) runGateway(ctx context.Context, flags server.Flags, verbose bool) (err error) {
	hangUp := make(chan os.Signal, 1)
	signal.Notify(hangUp, syscall.SIGHUP)
	cfg, err := a.source.Load()
	if err != nil {
		return err
	}
	a.collector.serve()
	a.source.Setenv = nil // a reload may fail halfway, so it does not touch the proxy
	lock, err := control.Acquire(ctx, cfg.Paths)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Release()) }()
	if err := flags.Settle(cfg); err != nil {
		return err
	}
	// The port comes first, so that a gateway which cannot have it takes no message.
	listener, err := server.Listen(&cfg.Server)
	if err != nil {
		return err
	}
	defer listener.Close()

	output := logging.Open(logging.Options{
		Console: a.errOut, JSON: cfg.Logging.JSON || a.asJSON, File: cfg.Paths.LogFile(cfg.Logging.File), Verbose: verbose, Redactor: &a.redactor,
	})
	log := output.Logger
	adopt := func(cfg *config.Config) {
		output.SetLevels(cfg.Logging.ConsoleLevel, cfg.Logging.Level)
		logProblems(log, cfg.Warnings)
	}
	a.redactor.Add(cfg.Secrets...)
	adopt(cfg)

	g, err := gateway.Open(cfg, gateway.Options{Log: log, Redactor: &a.redactor})
	if err != nil {
		return err
	}
	op := operator.New(g, a.source, programVersion())
	if err := op.Serve(); err != nil {
		return errors.Join(err, g.Close())
	}
	g.OnReload(adopt)
	withdraw, stopControl, err := lock.Serve(op)
	if err != nil {
		return errors.Join(err, g.Close())
	}
	defer stopControl()

	port := server.Start(listener, op)
	log.Info("gateway started", "version", programVersion(), "state", cfg.Paths.State, "port", cfg.Server.Port)
	a.showLink(log, operator.PortOf(&cfg.Server))

	watchErr := a.source.Watch(ctx, cfg, hangUp, func(next *config.Config, err error) {
		if err == nil {
			err = flags.Settle(next)
		}
		if err == nil {
			err = g.Reload(next)
		}
		op.NoteReload(err)
		if err != nil {
			log.Error("the config was not reloaded, and the last good one stays in force", "error", err)
		} else {
			log.Info("config reloaded")
		}
	})
	if watchErr != nil {
		log.Warn("edits to the config will need a restart", "error", watchErr)
		<-ctx.Done()
	}
	log.Info("gateway stopping")
	withdraw()
	port.Close()
	return g.Close()
}

func logProblems(log *slog.Logger, problems []config.Problem) {
	var unused []string
	for _, p := range problems {
		if p.Severity == config.Unused {
			unused = append(unused, p.Path)
		} else {
			log.Warn("config: " + p.String())
		}
	}
	if len(unused) > 0 {
		log.Warn("config: pincer does not act on some keys", "keys", strings.Join(unused, " "))
	}
}
