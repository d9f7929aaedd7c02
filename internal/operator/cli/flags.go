package cli

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"
)

const (
	devPort   = "19001"
	logLevels = "trace, debug, info, warn, error, fatal, silent"
)

// applyGlobalFlags sets the variables that those flags stand for.
func (a *app) applyGlobalFlags() (err error) {
	if a.dev {
		a.profile, err = "dev", os.Setenv("OPENCLAW_GATEWAY_PORT", cmp.Or(os.Getenv("OPENCLAW_GATEWAY_PORT"), devPort))
	}
	if a.logLevel == "" || err != nil {
		return err
	} else if !slices.Contains(strings.Split(logLevels, ", "), a.logLevel) {
		return fmt.Errorf("--log-level takes one of %s, not %q", logLevels, a.logLevel)
	}
	return os.Setenv("OPENCLAW_LOG_LEVEL", a.logLevel)
}

// withTimeout gives a command OpenClaw's --timeout.
func withTimeout(cmd *cobra.Command) *cobra.Command {
	var ms count
	cmd.Flags().Var(&ms, "timeout", "give up after this many `milliseconds`")
	run := cmd.RunE
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		if ms > 0 {
			ctx, cancel := context.WithTimeoutCause(cmd.Context(), time.Duration(ms)*time.Millisecond, fmt.Errorf("no answer within the --timeout of %d ms", ms))
			defer cancel()
			cmd.SetContext(ctx)
		}
		err := run(cmd, args)
		if err != nil {
			return cmp.Or(context.Cause(cmd.Context()), err)
		}
		return nil
	}
	return cmd
}

// refuseFlag makes one of OpenClaw's flags fail with the reason, rather than as unknown.
func refuseFlag(cmd *cobra.Command, name, reason string) {
	flags := cmd.PersistentFlags()
	flags.BoolFunc(name, reason, func(string) error { return refusal("--" + name + " is not supported: " + reason) })
	flags.Lookup(name).Hidden = true
}

type refusal string

func (r refusal) Error() string { return string(r) }
