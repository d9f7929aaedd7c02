package cli

import (
	"github.com/spf13/cobra"

	"pincer/internal/intake"
)

func (a *app) routeCommand() *cobra.Command {
	var msg intake.Sample
	cmd := &cobra.Command{
		Use:   "route --channel CHANNEL --peer KIND:ID",
		Short: "Explain where an imagined message would go",
		Long: "Explain where an imagined message would go, without connecting to anything.\n" +
			"Without --sender it is taken to come from an owner; with it, admission is explained too.",
		Example: "  pincer route --channel telegram --peer group:-1001234567890 --thread 42 --sender 123456789",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			cfg, err := a.loadOffline()
			if err != nil {
				return err
			}
			explanation, err := msg.Explain(cfg)
			if err != nil {
				return err
			}
			return a.printExplanation(explanation)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&msg.Channel, "channel", "", "the channel; it need not be set up")
	flags.StringVar(&msg.Account, "account", "", `the account (default "default")`)
	flags.StringVar(&msg.Peer, "peer", "", "the chat, as direct:ID, group:ID or channel:ID")
	flags.StringVar(&msg.Parent, "parent", "", "the chat that a thread branched from, as `KIND:ID`")
	flags.StringVar(&msg.Thread, "thread", "", "the thread or topic")
	flags.StringVar(&msg.Guild, "guild", "", "the Discord guild")
	flags.StringArrayVar(&msg.Roles, "role", nil, "a role of the sender; may be repeated")
	flags.StringVar(&msg.Team, "team", "", "the Slack team")
	flags.StringVar(&msg.Sender, "sender", "", "the sender's id")
	flags.StringVar(&msg.Text, "text", "", "the message, to check for mentions and commands")
	flags.BoolVar(&msg.Mentioned, "mentioned", false, "the message natively mentions the account")
	cmd.MarkFlagsOneRequired("channel")
	return cmd
}

func (a *app) printExplanation(e intake.Explanation) error {
	if a.asJSON {
		return a.printJSON(e)
	}
	a.printSteps(e.Steps)
	for _, dead := range e.DeadBindings {
		a.printf("%s can never match: %s\n", dead.Path, dead.Reason)
	}
	return nil
}
