package line

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
)

var errReplyToken = errors.New("the reply token is used or has expired")

type receipt struct {
	SentMessages []struct{ ID, QuoteToken string }
}

// An acceptedError answers a repeated push with the first one's receipt.
type acceptedError struct{ receipt }

func (acceptedError) Error() string { return "a request with this retry key was accepted before" }

type client struct {
	wire.REST
	root, dataRoot, token string
}

func newClient(s *Settings) *client {
	c := &client{REST: wire.REST{HTTP: wire.NewClient(), Explain: explain}, root: strings.TrimRight(s.APIRoot, "/"), token: s.token()}
	c.dataRoot = c.root
	if c.root == defaultAPIRoot {
		c.dataRoot = defaultDataRoot
	}
	return c
}

func (c *client) get(ctx context.Context, step, path string, result any) error {
	return c.Do(ctx, wire.Call{Step: step, Method: http.MethodGet, URL: c.root + "/v2/bot/" + path, Bearer: c.token}, result)
}

func (c *client) post(ctx context.Context, path string, header http.Header, body, result any) error {
	return c.Do(ctx, wire.Call{Step: path, Method: http.MethodPost, URL: c.root + "/v2/bot/" + path, Bearer: c.token, Header: header, Body: body}, result)
}

// lineSays holds the refusals that share their status with others. LINE has no error codes.
var lineSays = struct{ badReplyToken, quotaUsed wire.Phrases }{
	badReplyToken: wire.Phrases{"invalid reply token"},
	quotaUsed:     wire.Phrases{"monthly limit"},
}

func explain(failure *channel.Error, status int, body []byte) {
	var answer struct {
		Message string
		receipt
	}
	_ = json.Unmarshal(body, &answer) // a proxy may answer in HTML
	switch {
	case status == http.StatusBadRequest && lineSays.badReplyToken.In(answer.Message):
		failure.Err = errReplyToken
		return
	case status == http.StatusConflict:
		failure.Err = acceptedError{answer.receipt}
		return
	case status >= http.StatusInternalServerError:
		failure.Kind = channel.Uncertain // LINE may deliver in spite of any of these
	case status == http.StatusUnauthorized:
		failure.Remedy = "issue a new channel access token in the LINE Developers Console, and put it in channelAccessToken"
	case status == http.StatusTooManyRequests && lineSays.quotaUsed.In(answer.Message):
		// Retrying would hold up the chat's replies, which need no quota.
		failure.Kind = channel.Permanent
		failure.Remedy = "raise the plan in LINE Official Account Manager or wait for next month, then run: pincer deliveries retry"
	}
	if answer.Message != "" {
		failure.Err = fmt.Errorf("%w: %.200q", failure.Err, answer.Message)
	}
}
