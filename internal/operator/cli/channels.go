package cli

import (
	"encoding/json"

	"github.com/mdp/qrterminal/v3"
	"github.com/spf13/cobra"

	"pincer/internal/operator"
	"pincer/internal/operator/control"
)

func (a *app) channelsCommand() *cobra.Command {
	var linking operator.Linking
	login := command("login", "Link a WhatsApp account, by QR code or by a code typed on the phone")
	login.Example = "  pincer channels login --channel whatsapp\n  pincer channels login --channel whatsapp --account shop --phone +15555550123"
	login.RunE = func(cmd *cobra.Command, _ []string) error {
		linked, err := control.Follow(cmd.Context(), a.client(), operator.Login, linking, a.showLoginStep)
		return a.printLinked("is linked as "+linked.Self, linked, err)
	}
	login.Flags().StringVar(&linking.Phone, "phone", "", "the account's `number`, to get a code instead of a QR")
	logout := command("logout", "Unlink an account and forget its keys")
	logout.RunE = func(cmd *cobra.Command, _ []string) error {
		linked, err := control.Call(cmd.Context(), a.client(), operator.Logout, linking)
		return a.printLinked("is unlinked", linked, err)
	}
	for _, cmd := range []*cobra.Command{login, logout} {
		cmd.Flags().StringVar(&linking.Channel, "channel", "whatsapp", "the channel")
		cmd.Flags().StringVar(&linking.Account, "account", "", "the account, if there are several")
	}
	status := a.statusCommand()
	status.Short = "Show whether each account is connected"
	return group("channels", "Link accounts and see how they are doing", a.channelListCommand(), a.channelAddCommand(), a.channelRemoveCommand(), login, logout, status, a.logsCommand())
}

// With --json, a login prints one object a line, so that a program can follow it.
func (a *app) printJSONLine(value any) error { return json.NewEncoder(a.out).Encode(value) }

func (a *app) showLoginStep(step operator.LoginStep) {
	if a.asJSON {
		_ = a.printJSONLine(step.LoginStep) // the result will meet the same error
		return
	}
	if step.QR != "" {
		qrterminal.GenerateHalfBlock(step.QR, qrterminal.L, a.out)
	}
	a.printf("%s\n", joinPresent("\n\n    ", step.Instructions, step.Code))
}

func (a *app) printLinked(state string, linked operator.Linked, err error) error {
	if err != nil {
		return err
	} else if a.asJSON {
		return a.printJSONLine(linked)
	}
	a.printf("%s/%s %s.\n", linked.Channel, linked.Account, state)
	return nil
}
