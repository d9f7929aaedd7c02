package cli

import (
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/gateway"
)

func (a *app) routeCommand() *cobra.Command {
	var msg chat.Inbound
	var peer, parent string
	var mentioned bool
	cmd := &cobra.Command{
		Use:   "route --channel CHANNEL --peer KIND:ID",
		Short: "Explain where an imagined message would go",
		Long: "Explain where an imagined message would go, without connecting to anything.\n" +
			"Without --sender it is taken to come from an owner; with it, admission is explained too.",
		Example: "  pincer route --channel telegram --peer group:-1001234567890 --thread 42 --sender 123456789",
		Args:    cobra.NoArgs,
		RunE: func(*cobra.Command, []string) (err error) {
			if msg.Peer, err = parsePeer("--peer", peer); err != nil {
				return err
			}
			if msg.Parent, err = parsePeer("--parent", parent); err != nil {
				return err
			}
			origin := &msg.Origin
			origin.Channel, origin.Account = strings.ToLower(strings.TrimSpace(origin.Channel)), config.AccountID(origin.Account)
			origin.Thread, msg.Guild, msg.Team = strings.TrimSpace(origin.Thread), strings.TrimSpace(msg.Guild), strings.TrimSpace(msg.Team)
			msg.Sender.ID = senderID(a.source.Catalog.Find(origin.Channel), msg.Sender.ID)
			cfg, err := a.loadOffline()
			if err != nil {
				return err
			}
			explanation, err := gateway.Explain(cfg, &msg, mentioned)
			if err != nil {
				return err
			}
			return a.printExplanation(explanation)
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&msg.Origin.Channel, "channel", "", "the channel; it need not be set up")
	flags.StringVar(&msg.Origin.Account, "account", "", `the account (default "default")`)
	flags.StringVar(&peer, "peer", "", "the chat, as direct:ID, group:ID or channel:ID")
	flags.StringVar(&parent, "parent", "", "the chat that a thread branched from, as `KIND:ID`")
	flags.StringVar(&msg.Origin.Thread, "thread", "", "the thread or topic")
	flags.StringVar(&msg.Guild, "guild", "", "the Discord guild")
	flags.StringArrayVar(&msg.Roles, "role", nil, "a role of the sender; may be repeated")
	flags.StringVar(&msg.Team, "team", "", "the Slack team")
	flags.StringVar(&msg.Sender.ID, "sender", "", "the sender's id")
	flags.StringVar(&msg.Text, "text", "", "the message, to check for mentions and commands")
	flags.BoolVar(&mentioned, "mentioned", false, "the message natively mentions the account")
	cmd.MarkFlagsOneRequired("channel")
	return cmd
}

func parsePeer(flag, text string) (chat.Peer, error) {
	name, id, found := strings.Cut(text, ":")
	kind, known := chat.ParseKind(name)
	if text != "" && (!found || !known) {
		return chat.Peer{}, fmt.Errorf("%s takes direct:ID, group:ID or channel:ID, not %q", flag, text)
	}
	return chat.Peer{Kind: kind, ID: strings.TrimSpace(id)}, nil
}

// senderID reads a sender's id as the config would. What does not parse stays as typed.
func senderID(platform *channel.Descriptor, text string) string {
	if platform != nil {
		entry, _ := platform.TrimPrefix(text)
		if id, ok := platform.SenderID(entry); ok {
			return id
		}
	}
	return strings.TrimSpace(text)
}

func (a *app) printExplanation(e gateway.Explanation) error {
	if a.asJSON {
		return a.printJSON(e)
	}
	a.printSteps(e.Steps)
	for _, dead := range e.DeadBindings {
		a.printf("%s can never match: %s\n", dead.Path, dead.Reason)
	}
	return nil
}
