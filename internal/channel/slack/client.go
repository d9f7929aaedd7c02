package slack

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
)

const (
	methodOpenSocket = "apps.connections.open"
	callTimeout      = time.Minute
	maxRedirects     = 3
	maxAnswer        = 32 << 20
)

// A client makes Web API calls. Its errors are classified and hold no credential.
type client struct {
	wire.REST
	root               *url.URL
	botToken, appToken string
}

func newClient(s *Settings) *client {
	root, _ := url.Parse(s.APIRoot) // Validate has checked it
	c := &client{REST: wire.REST{HTTP: wire.NewClient(), Explain: explain}, root: root, botToken: trim(s.BotToken), appToken: trim(s.AppToken)}
	// A download may be passed on to another of Slack's hosts.
	c.HTTP.CheckRedirect = func(next *http.Request, via []*http.Request) error {
		if via[0].Method != http.MethodGet || len(via) > maxRedirects || !c.trusts(next.URL.String()) {
			return http.ErrUseLastResponse
		}
		return nil
	}
	return c
}

// trusts reports whether an address that came over the network is Slack's, or the configured root's.
func (c *client) trusts(address string) bool {
	u, err := url.Parse(address)
	if err != nil || u.User != nil {
		return false
	}
	scheme := strings.Replace(u.Scheme, "ws", "http", 1)
	domains := []string{".slack.com", ".slack-edge.com", ".slack-files.com"}
	if c.root.Host == "slack-gov.com" {
		domains = []string{".slack-gov.com", ".slack-files-gov.com"}
	}
	return scheme == c.root.Scheme && u.Host == c.root.Host ||
		scheme == "https" && slices.ContainsFunc(domains, func(domain string) bool { return strings.HasSuffix("."+u.Host, domain) })
}

// call decodes the answer into result, unless that is nil.
func (c *client) call(ctx context.Context, method string, params url.Values, result any) error {
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	token := c.botToken
	if method == methodOpenSocket {
		token = c.appToken
	}
	// A form is the one encoding that every method accepts.
	resp, err := c.Open(ctx, wire.Call{Step: method, Method: http.MethodPost, URL: c.root.JoinPath(method).String(), Bearer: token, Body: params})
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	var v apiStatus
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxAnswer))
	if err == nil {
		err = json.Unmarshal(body, &v)
	}
	switch {
	case err != nil:
		return &channel.Error{Kind: channel.Uncertain, Err: fmt.Errorf("%s: read the answer: %w", method, err), Remedy: remedyAPIRoot}
	case !v.OK:
		failure := v.refusal(method)
		failure.RetryAfter = wire.RetryAfter(resp.Header)
		return failure
	case result != nil:
		_ = json.Unmarshal(body, result) // a field of another type must not undo a call that worked
	}
	return nil
}

// explain keeps a 401 from stopping the account. Slack refuses a token with status 200, so it came from something else.
func explain(failure *channel.Error, _ int, _ []byte) {
	if failure.Kind == channel.Unauthorized {
		failure.Kind, failure.Remedy = channel.Temporary, remedyAPIRoot
	}
}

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
