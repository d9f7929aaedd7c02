package cli

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"sync"

	"github.com/spf13/cobra"

	"pincer/internal/config"
	"pincer/internal/importer"
	"pincer/internal/operator/acp"
	"pincer/internal/operator/view"
	"pincer/internal/support/logging"
)

func (a *app) acpCommand() *cobra.Command {
	var options acp.Options
	cmd := command("acp", "Speak the Agent Client Protocol to an editor, on standard input and output")
	cmd.Flags().StringVar(&options.Agent, "agent", "", "make and list this agent's sessions (default: make the default agent's, list all)")
	cmd.Flags().StringVar(&options.Session, "session", "", "attach new sessions to this `KEY`, such as main")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options.Client, options.Version, options.Log = a.client(), programVersion(), logging.New(a.errOut, slog.LevelWarn, false, &a.redactor)
		var imported sync.Once
		options.View = func() (view.Reader, error) {
			cfg, err := a.loadOffline()
			if err != nil {
				return view.Reader{}, err
			}
			a.redactor.Add(cfg.Secrets...)
			imported.Do(func() { a.importPending(cmd.Context(), cfg) })
			return view.Reader{Config: cfg, Redactor: &a.redactor}, nil
		}
		acp.Serve(cmd.Context(), os.Stdin, a.out, options)
		return nil
	}
	return cmd
}

// importPending imports OpenClaw's sessions, so that the editor can list them before its first prompt.
func (a *app) importPending(ctx context.Context, cfg *config.Config) {
	if len(importer.Pending(cfg)) == 0 {
		return
	}
	if _, err := a.runImport(ctx, importer.Selection{}); err != nil {
		fmt.Fprintf(a.errOut, "OpenClaw's sessions could not be imported: %s; see: pincer doctor\n", a.redactor.Redact(err.Error()))
	}
}
