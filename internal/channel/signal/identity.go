package signal

import (
	"context"
	"errors"
	"strings"

	"pincer/internal/channel"
)

// checkAccount makes sure that the daemon will act as the account. One that was
// started with -a ignores which account it is asked for, and does not say which it has.
func (a *adapter) checkAccount(ctx context.Context) error {
	if a.settings.managed() {
		return nil
	}
	switch err := a.callUnchecked(ctx, "listAccounts", params{}, nil); {
	case err == nil: // it serves many, and refuses one that it does not have
		return a.callUnchecked(ctx, "version", params{}, nil)
	case !errors.Is(err, errNoMethod):
		return err
	}
	var identities []struct{ SafetyNumber string }
	if err := a.callUnchecked(ctx, "listIdentities", params{"number": a.self.ID}, &identities); errors.Is(err, errNoMethod) {
		return nil // a bridge or an emulator, whose account shows only in its events
	} else if err != nil {
		return err
	}
	// Each party gives half of a safety number, so only one's own has equal halves.
	for _, identity := range identities {
		if digits := strings.ReplaceAll(identity.SafetyNumber, " ", ""); digits != "" && digits[:len(digits)/2] == digits[len(digits)/2:] {
			return nil
		}
	}
	return &channel.Error{
		Kind: channel.Unauthorized, Err: errors.New("this signal-cli serves one account, and cannot show that it is " + a.self.ID),
		Remedy: "check account and transport.url; if both are right, start the daemon without -a",
	}
}
