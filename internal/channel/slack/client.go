package slack

import (
	"context"
	"encoding/json"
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
	// formType is the one encoding that every method accepts.
	formType         = "application/x-www-form-urlencoded"
	methodOpenSocket = "apps.connections.open"
	callTimeout      = time.Minute
	maxRedirects     = 3
	maxAnswer        = 32 << 20
)

// A client makes Web API calls. Its errors are classified and hold no credential.
type client struct {
	http               *http.Client
	root               *url.URL
	botToken, appToken string
}

func newClient(s *Settings) *client {
	root, _ := url.Parse(s.APIRoot) // Validate has checked it
	c := &client{http: wire.NewClient(), root: root, botToken: trim(s.BotToken), appToken: trim(s.AppToken)}
	// A download may be passed on to another of Slack's hosts.
	c.http.CheckRedirect = func(next *http.Request, via []*http.Request) error {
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
	header := http.Header{"Authorization": {"Bearer " + token}, "Content-Type": {formType}}
	resp, err := c.do(ctx, method, http.MethodPost, c.root.JoinPath(method).String(), header, strings.NewReader(params.Encode()))
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	var v verdict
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

// do returns a response only if its status is 200.
func (c *client) do(ctx context.Context, step, verb, address string, header http.Header, body io.Reader) (*http.Response, error) {
	req, err := http.NewRequestWithContext(ctx, verb, address, body)
	if err != nil {
		return nil, &channel.Error{Kind: channel.Permanent, Err: fmt.Errorf("%s: %w", step, wire.WithoutURL(err))}
	}
	req.Header = header
	resp, err := wire.Do(c.http, step, req)
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusOK {
		return resp, nil
	}
	_ = resp.Body.Close()
	failure := wire.StatusError(step, resp)
	if failure.Kind == channel.Unauthorized { // Slack refuses a token with status 200
		failure.Kind, failure.Remedy = channel.Temporary, remedyAPIRoot
	}
	return nil, failure
}
