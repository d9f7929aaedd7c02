package slack

import (
	"errors"
	"fmt"

	"pincer/internal/channel"
)

const (
	remedyBotToken = "set botToken to the Bot User OAuth Token on the app's OAuth & Permissions page"
	remedyAppToken = "set appToken to an app-level token with connections:write, from the app's Basic Information page"
	remedyAPIRoot  = "check apiRoot, and any proxy in between"
)

// A code is Slack's word for why a call failed.
type code string

func (c code) Error() string { return string(c) }

// An apiStatus begins every answer of the Web API.
type apiStatus struct {
	OK     bool   `json:"ok"`
	Error  code   `json:"error"`
	Needed string `json:"needed"`
}

func (v apiStatus) refusal(method string) *channel.Error {
	failure := &channel.Error{Kind: channel.Permanent, Err: fmt.Errorf("%s: %w", method, v.Error)}
	switch v.Error {
	case "invalid_auth", "not_authed", "account_inactive", "token_revoked", "token_expired", "not_allowed_token_type":
		failure.Kind, failure.Remedy = channel.Unauthorized, remedyBotToken
		if method == methodOpenSocket {
			failure.Remedy = remedyAppToken
		}
	case "ratelimited", "rate_limited", "service_unavailable", "request_timeout", "team_added_to_org", "org_login_required":
		failure.Kind = channel.Temporary
	case "internal_error", "fatal_error": // Slack says that part of the call may have worked
		failure.Kind = channel.Uncertain
	case "missing_scope":
		failure.Remedy = fmt.Sprintf("give the app the scope %.80q and install it again", v.Needed)
	case "not_in_channel", "channel_not_found":
		failure.Remedy = "check the id, and invite the app to the channel"
	}
	return failure
}

// ignoreCode drops an error that only says there was nothing to do.
func ignoreCode(err error, harmless code) error {
	if errors.Is(err, harmless) {
		return nil
	}
	return err
}

// repeatable makes an Uncertain failure Temporary, for a step that is harmless to do twice.
func repeatable(err error) error {
	if failure, ok := errors.AsType[*channel.Error](err); ok && failure.Kind == channel.Uncertain {
		failure.Kind = channel.Temporary
	}
	return err
}
