package googlechat

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
)

type client struct {
	wire.REST
	root       string
	credential *credential
}

func newClient(s *Settings) *client {
	account, _ := parseServiceAccount(s.keyFile()) // Validate has checked it
	c := &client{root: s.root("chat.googleapis.com") + "/v1/"}
	c.REST = wire.REST{HTTP: wire.NewClient(), Explain: c.explain}
	c.credential = &credential{serviceAccount: account, rest: c.REST, url: s.root("oauth2.googleapis.com") + "/token"}
	return c
}

func (c *client) call(ctx context.Context, step, method, path string, body, result any) error {
	token, err := c.credential.token(ctx)
	if err != nil {
		return err
	}
	return c.Do(ctx, wire.Call{Step: step, Method: method, URL: c.root + path, Bearer: token, Body: body}, result)
}

func (c *client) explain(failure *channel.Error, status int, body []byte) {
	// The API's errors are objects, and the token endpoint's are strings.
	var api struct{ Error struct{ Message string } }
	var oauth struct {
		Error       string
		Description string `json:"error_description"`
	}
	_, _ = json.Unmarshal(body, &api), json.Unmarshal(body, &oauth)
	if message := cmp.Or(api.Error.Message, oauth.Description, oauth.Error); message != "" {
		failure.Err = fmt.Errorf("%w: %.300q", failure.Err, message)
	}
	switch {
	case status == http.StatusUnauthorized, status == http.StatusBadRequest && oauth.Error != "":
		failure.Kind, failure.Remedy = channel.Unauthorized, remedyKey
		c.credential.last.Store(nil)
	case status == http.StatusForbidden, status == http.StatusNotFound:
		failure.Remedy = "check that the Chat API is enabled and the app configured in the service account's project, and that the app was added to the chat"
	case status == http.StatusConflict: // a clash with another write
		failure.Kind = channel.Temporary
	}
}
