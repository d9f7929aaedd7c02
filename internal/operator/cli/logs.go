package cli

import (
	"encoding/json"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pincer/internal/support/logging"
)

func (a *app) logsCommand() *cobra.Command {
	limit := 200
	var follow bool
	var channel string
	cmd := command("logs", "Print the end of the gateway's log")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		var configured string
		if cfg, err := a.loadOffline(); err == nil { // a broken config is a reason to want the log
			configured = cfg.Logging.File
		} else {
			fmt.Fprintln(a.errOut, "The config cannot be used, so this is the default log file; see: pincer doctor")
		}
		path, shown := a.source.Paths.LogFile(configured), false
		err := logging.Tail(cmd.Context(), path, limit, follow, func(line string) {
			shown = true
			if channel == "" || channel == "all" || strings.Contains(line, `"`+strings.ToLower(channel)) {
				a.printLogLine(line)
			}
		})
		if err == nil && !shown && !follow && limit > 0 {
			fmt.Fprintf(a.errOut, "Nothing has been logged to %s.\n", path)
		}
		return err
	}
	cmd.Flags().VarP((*count)(&limit), "limit", "n", "how many lines to start with")
	cmd.Flags().Var((*count)(&limit), "lines", "the same as --limit")
	cmd.Flags().StringVar(&channel, "channel", "", "of those lines, only the ones that name this channel")
	cmd.Flags().BoolVarP(&follow, "follow", "f", false, "go on printing new lines")
	cmd.Flags().Bool("plain", false, "accepted for OpenClaw's sake: the output has no colours")
	return cmd
}

func (a *app) printLogLine(line string) {
	switch {
	case !a.asJSON:
		a.printf("%s\n", printable(logging.Text(line)))
	case json.Valid([]byte(line)):
		a.printf("%s\n", line)
	default:
		_ = a.printJSONLine(map[string]string{"raw": line}) // as with printf, a reader that has gone ends the process
	}
}
