package cli

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"time"

	"github.com/spf13/cobra"

	"pincer/internal/agent/media"
	"pincer/internal/chat"
	"pincer/internal/deliver"
	"pincer/internal/operator"
	"pincer/internal/operator/control"
)

func (a *app) messageCommand() *cobra.Command {
	var s operator.Sending
	var path string
	send := command("send --target TARGET --message TEXT", "Send a message, written in Markdown")
	send.Example = `  pincer message send --channel telegram --target 123456789 --message "Back at six"`
	send.RunE = func(cmd *cobra.Command, _ []string) error {
		if path != "" {
			data, err := readMedia(path)
			if err != nil {
				return err
			}
			s.File, s.FilePath = media.NewFile(filepath.Base(path), data), a.source.Paths.Abs(path)
		}
		return a.printReceipt(control.Call(cmd.Context(), a.client(), operator.Send, s))
	}
	flags := send.Flags()
	flags.StringVar(&s.To.Channel, "channel", "", `the channel, or "last" (default: the target's prefix)`)
	flags.StringVar(&s.To.Account, "account", "", "the account to send from")
	flags.StringVarP(&s.To.Target, "target", "t", "", "the chat to send to")
	flags.StringVar(&s.To.Thread, "thread-id", "", "the thread or topic")
	flags.StringVarP(&s.Text, "message", "m", "", "the text")
	flags.StringVar(&path, "media", "", "a `file` to send")
	flags.StringVar(&s.ReplyTo, "reply-to", "", "the `id` of the message to quote")
	flags.BoolVar(&s.Silent, "silent", false, "do not notify the recipients")
	flags.BoolVar(&s.DryRun, "dry-run", false, "say where it would go, and send nothing")
	return group("message", "Send messages", send)
}

// maxFile is the most that a running gateway can be handed at once.
const maxFile = 90 << 20

func readMedia(path string) ([]byte, error) {
	if info, err := os.Stat(path); err != nil {
		return nil, fmt.Errorf("--media takes a local file: %w", err)
	} else if !info.Mode().IsRegular() || info.Size() > maxFile {
		return nil, fmt.Errorf("%s must be a file of at most %d MB", path, maxFile>>20)
	}
	return os.ReadFile(path)
}

func (a *app) printReceipt(r deliver.Receipt, err error) error {
	switch {
	case err != nil:
		return err
	case a.asJSON:
		err = a.printJSON(map[string]any{
			"action": "send", "channel": r.To.Channel, "accountId": r.To.Account, "to": r.To.Chat, "threadId": r.To.Thread,
			"dryRun": r.State == deliver.Planned, "id": r.ID, "state": r.State, "error": r.Error,
		})
	case r.State == deliver.Planned:
		a.printf("Would send to %s.\n", describe(r.To))
	case r.State == deliver.Sent:
		a.printf("Sent to %s.\n", describe(r.To))
	}
	return errors.Join(err, undelivered(&r))
}

// undelivered returns an error if there is a receipt and its message has not arrived.
func undelivered(r *deliver.Receipt) error {
	switch {
	case r != nil && r.State == deliver.Failed:
		return fmt.Errorf("sending to %s failed: %s; to try again: pincer deliveries retry %s", describe(r.To), r.Error, r.ID)
	case r != nil && r.State == deliver.Withheld:
		return errors.New(r.Error)
	case r != nil && r.State == deliver.Queued:
		return fmt.Errorf("the message to %s has not gone yet; it is queued as %s and the gateway will send it, so do not send it again", describe(r.To), r.ID)
	}
	return nil
}

func describe(at chat.Address) string {
	text := at.Channel
	if at.Account != "" {
		text += "/" + at.Account + " " + at.Chat
	}
	if at.Thread != "" {
		text += " thread " + at.Thread
	}
	return printable(text)
}

func (a *app) deliveriesCommand() *cobra.Command {
	cmd := command("deliveries", "List the replies that are queued or have failed")
	cmd.RunE = func(cmd *cobra.Command, _ []string) error {
		deliveries, err := control.Call(cmd.Context(), a.client(), operator.Deliveries, operator.None{})
		if err != nil {
			return err
		}
		var rows [][]string
		for _, d := range deliveries {
			rows = append(rows, []string{
				d.ID, string(d.State), d.Created.Local().Format(time.DateTime), describe(d.To), fmt.Sprintf("%d/%d", d.PartsSent, d.Parts), d.Error,
			})
		}
		return a.printList(deliveries, []string{"ID", "STATE", "CREATED", "TO", "SENT", "LAST ERROR"}, rows, "Everything has been delivered.")
	}
	cmd.AddCommand(&cobra.Command{
		Use: "retry ID", Short: "Send what is left of a failed reply", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			return a.printReceipt(control.Call(cmd.Context(), a.client(), operator.Retry, operator.ID{ID: args[0]}))
		},
	}, &cobra.Command{
		Use: "discard ID", Short: "Drop a queued or failed reply for good", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if _, err := control.Call(cmd.Context(), a.client(), operator.Discard, operator.ID{ID: args[0]}); err != nil {
				return err
			}
			return a.printOutcome(map[string]string{"id": args[0], "state": "discarded"}, "Discarded "+args[0]+".")
		},
	})
	return cmd
}
