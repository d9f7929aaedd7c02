package cli

import (
	"os"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pincer/internal/config"
	"pincer/internal/store"
)

// addCompletions has the shell offer agents, channels and session keys wherever a command takes one.
func (a *app) addCompletions(cmd *cobra.Command) {
	for name, choices := range map[string]func(*config.Config) []string{
		"agent": agentChoices, "session-sqlite-agent": agentChoices, "channel": channelChoices, "reply-channel": channelChoices, "session-key": sessionChoices,
	} {
		if cmd.Flags().Lookup(name) != nil || cmd.PersistentFlags().Lookup(name) != nil {
			_ = cmd.RegisterFlagCompletionFunc(name, a.complete(choices)) // it fails for an inherited flag, which has one
		}
	}
	if cmd.HasParent() && cmd.Parent().Name() == "sessions" && strings.HasSuffix(cmd.Use, " KEY") {
		cmd.ValidArgsFunction = a.complete(sessionChoices)
	}
	for _, child := range cmd.Commands() {
		a.addCompletions(child)
	}
}

func (a *app) complete(choices func(*config.Config) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		// Only now has --profile been parsed.
		paths, err := config.FindPaths(os.Getenv, a.profile)
		a.source.Paths = paths
		cfg, invalid := a.loadForSessions()
		if err != nil || invalid != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		// A key holds ids that strangers chose, and bash expands what it is offered.
		unfit := func(choice string) bool {
			return !strings.HasPrefix(choice, typed) || choice != printable(choice) || strings.ContainsAny(choice, "$`\\\"'<>(){}|;& \t\n")
		}
		return slices.DeleteFunc(choices(cfg), unfit), cobra.ShellCompDirectiveNoFileComp
	}
}

func agentChoices(cfg *config.Config) []string { return cfg.Agents.IDs() }

func channelChoices(cfg *config.Config) []string { return cfg.Catalog.IDs() }

func sessionChoices(cfg *config.Config) (keys []string) {
	for _, agent := range cfg.Agents.All {
		_ = store.PeekAgent(agent, func(tx *store.Tx) error { // a shell has no place for an error
			sessions, _, err := tx.Sessions(time.Time{}, -1)
			for i := range sessions {
				keys = append(keys, string(sessions[i].Key))
			}
			return err
		})
	}
	return keys
}
