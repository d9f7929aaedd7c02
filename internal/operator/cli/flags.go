package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"slices"
	"strconv"
	"strings"
	"time"

	"pincer/internal/chat"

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
		if err := run(cmd, args); err != nil {
			return cmp.Or(context.Cause(cmd.Context()), err)
		}
		return nil
	}
	return cmd
}

// refuseFlag makes one of OpenClaw's flags fail with the reason, rather than as unknown.
func refuseFlag(cmd *cobra.Command, name, reason string) {
	flags := cmd.PersistentFlags()
	flags.BoolFunc(name, reason, func(string) error { return unsupportedFlagError("--" + name + " is not supported: " + reason) })
	flags.Lookup(name).Hidden = true
}

type unsupportedFlagError string

func (r unsupportedFlagError) Error() string { return string(r) }

// withUsage adds the command's usage to an error in the command line.
func withUsage(cmd *cobra.Command, err error) error {
	return fmt.Errorf("%s\nUsage: %s\nSee: %s --help", strings.TrimSpace(err.Error()), cmd.UseLine(), cmd.CommandPath())
}

// A count is the value of a flag that cannot be negative.
type count int

func (c *count) Set(text string) error {
	n, err := strconv.ParseUint(text, 10, 31)
	if err != nil {
		return errors.New("it takes a whole number from 0")
	}
	*c = count(n)
	return nil
}

func (c *count) String() string { return strconv.Itoa(int(*c)) }

func (*count) Type() string { return "int" }

// A grant is the value of --trust.
type grant chat.Trust

const grantUsage = "keep an `owner`'s or the \"local\" rights, even where guests read the answer or have written in the session"

var grantNames = []string{chat.Guest: "", chat.Owner: "owner", chat.Local: "local"}

func (g *grant) Set(text string) error {
	i := slices.Index(grantNames, strings.ToLower(text))
	if i <= 0 {
		return errors.New(`it takes "owner" or "local"`)
	}
	*g = grant(i)
	return nil
}

func (g *grant) String() string { return grantNames[*g] }

func (*grant) Type() string { return "string" }
