package cli

import (
	"log/slog"
	"os"

	"github.com/spf13/cobra"

	"pincer/internal/acp"
	"pincer/internal/logging"
	"pincer/internal/view"
)

func (a *app) acpCommand() *cobra.Command {
	var options acp.Options
	cmd := &cobra.Command{Use: "acp", Short: "Speak the Agent Client Protocol to an editor, on standard input and output", Args: cobra.NoArgs}
	cmd.Flags().StringVar(&options.Agent, "agent", "", "make and list this agent's sessions (default: make the default agent's, list all)")
	cmd.Flags().StringVar(&options.Session, "session", "", "attach new sessions to this `KEY`, such as main")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		options.Client, options.Version, options.Log = a.client(), programVersion(), logging.New(a.errOut, slog.LevelWarn, false, &a.redactor)
		options.View = func() (view.Reader, error) {
			cfg, err := a.loadOffline()
			if err == nil {
				a.redactor.Add(cfg.Secrets...)
			}
			return view.Reader{Config: cfg, Redact: a.redactor.Redact}, err
		}
		acp.Serve(cmd.Context(), os.Stdin, a.out, options)
		return nil
	}
	return cmd
}
