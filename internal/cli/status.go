package cli

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pincer/internal/control"
	"pincer/internal/gateway"
	"pincer/internal/store"
)

func (a *app) statusCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "status",
		Short: "Show whether the gateway is running and each account is connected",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			_, err := a.printStatus(cmd.Context())
			return err
		},
	}
}

func (a *app) healthCommand() *cobra.Command {
	return &cobra.Command{
		Use:   "health",
		Short: "As status, but fail unless the gateway is running and every account is connected",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			report, err := a.printStatus(cmd.Context())
			if err == nil && !report.OK {
				return errReported
			}
			return err
		},
	}
}

func (a *app) printStatus(ctx context.Context) (gateway.Report, error) {
	report, err := control.Status.Call(ctx, a.client(), struct{}{})
	switch {
	case err != nil:
		return report, err
	case a.asJSON:
		return report, a.printJSON(report)
	case report.Running:
		a.printf("The gateway is running.\n")
	default:
		a.printf("The gateway is not running.\n")
	}
	for _, s := range report.Accounts {
		a.printf("%s\n", printable(joinPresent(": ", s.Channel+"/"+s.Account, string(s.State), joinPresent("; ", s.Cause, s.Remedy))))
	}
	return report, nil
}

func joinPresent(separator string, parts ...string) string {
	return strings.Join(slices.DeleteFunc(parts, func(s string) bool { return s == "" }), separator)
}

func (a *app) whyCommand() *cobra.Command {
	limit := 20
	var channel, chat, sender string
	cmd := &cobra.Command{
		Use:   "why",
		Short: "Show each decision about recent messages, and the setting behind it",
		Args:  cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			notes, err := control.Why.Call(cmd.Context(), a.client(), struct{}{})
			if err != nil {
				return err
			}
			differs := func(wanted, value string) bool { return wanted != "" && !strings.EqualFold(wanted, value) }
			notes = slices.DeleteFunc(notes, func(n store.Note) bool {
				platform := a.source.Catalog.Find(n.Origin.Channel)
				return differs(channel, n.Origin.Channel) || differs(chat, n.Origin.Chat) || differs(senderID(platform, sender), n.Sender)
			})
			notes = notes[len(notes)-min(len(notes), limit):]
			if a.asJSON {
				return a.printJSON(append([]store.Note{}, notes...))
			} else if len(notes) == 0 {
				a.printf("No such message has come in lately.\n")
			}
			for _, n := range notes {
				a.printf("%s  %s, from %s\n", n.At.Local().Format(time.DateTime), describe(n.Origin), printable(n.Sender))
				a.printSteps(n.Steps)
			}
			return nil
		},
	}
	cmd.Flags().VarP((*count)(&limit), "limit", "n", "how many messages to show")
	cmd.Flags().StringVar(&channel, "channel", "", "only this channel")
	cmd.Flags().StringVar(&chat, "chat", "", "only this chat")
	cmd.Flags().StringVar(&sender, "sender", "", "only this sender")
	return cmd
}

func (a *app) printSteps(steps []store.Step) {
	for _, step := range steps {
		if step.Key != "" {
			step.Result += "  [" + step.Key + "]"
		}
		a.printf("  %-10s %s\n", step.Stage, printable(step.Result))
	}
}
