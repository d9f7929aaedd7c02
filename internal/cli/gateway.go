package cli

import (
	"context"
	"errors"
	"io"
	"log/slog"
	"os"
	"os/signal"
	"path/filepath"
	"strings"
	"syscall"

	"github.com/spf13/cobra"

	"pincer/internal/config"
	"pincer/internal/control"
	"pincer/internal/gateway"
	"pincer/internal/logging"
)

func (a *app) gatewayCommand() *cobra.Command {
	var verbose bool
	run := func(cmd *cobra.Command, _ []string) error { return a.runGateway(cmd.Context(), verbose) }
	cmd := &cobra.Command{Use: "gateway", Short: "Run the gateway in the foreground", Args: cobra.NoArgs, RunE: run}
	cmd.AddCommand(&cobra.Command{Use: "run", Short: cmd.Short, Args: cobra.NoArgs, RunE: run})
	flags := cmd.PersistentFlags()
	flags.BoolVar(&verbose, "verbose", false, "log every admitted message, with its text")
	flags.Bool("allow-unconfigured", true, "accepted for OpenClaw's sake: pincer needs no config")
	return cmd
}

func (a *app) runGateway(ctx context.Context, verbose bool) (err error) {
	hangUp := make(chan os.Signal, 1)
	signal.Notify(hangUp, syscall.SIGHUP)
	cfg, err := a.source.Load()
	if err != nil {
		return err
	}
	lock, err := control.Acquire(ctx, cfg.Paths)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, lock.Release()) }()

	var level slog.LevelVar
	log := logging.New(a.logOutput(cfg), &level, cfg.Logging.JSON || a.asJSON, &a.redactor)
	adopt := func(cfg *config.Config) {
		if level.Set(cfg.Logging.Level); verbose {
			level.Set(slog.LevelDebug)
		}
		a.redactor.Add(cfg.Secrets...)
		logProblems(log, cfg.Warnings)
	}
	adopt(cfg)

	g, err := gateway.Open(cfg, gateway.Options{Log: log, Redactor: &a.redactor})
	if err != nil {
		return err
	}
	if err := g.Serve(); err != nil {
		return errors.Join(err, g.Close())
	}
	withdraw, stopControl, err := lock.Serve(g)
	if err != nil {
		return errors.Join(err, g.Close())
	}
	defer stopControl()
	log.Info("gateway started", "version", programVersion(), "state", cfg.Paths.State)

	watchErr := a.source.Watch(ctx, cfg, hangUp, func(next *config.Config, err error) {
		if err == nil {
			adopt(next)
			err = g.Reload(next)
		}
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
	return g.Close()
}

// logOutput returns standard error, and the log file too if there is one. That stays open until exit.
func (a *app) logOutput(cfg *config.Config) io.Writer {
	if cfg.Logging.File == "" {
		return a.errOut
	}
	_ = os.MkdirAll(filepath.Dir(cfg.Logging.File), 0o700) // opening the file will say what is wrong
	file, err := os.OpenFile(cfg.Logging.File, os.O_CREATE|os.O_APPEND|os.O_WRONLY, 0o600)
	if err != nil {
		logging.New(a.errOut, nil, cfg.Logging.JSON, &a.redactor).Warn("logging.file cannot be written, so the log goes here only", "error", err)
		return a.errOut
	}
	return io.MultiWriter(a.errOut, file)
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
