package googlechat

import (
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

const (
	// selfName is the API's alias for the calling app. Nothing gives its real id before an event does.
	selfName  = "users/app"
	cacheSize = 2048
)

type adapter struct {
	path     string
	botUser  string
	account  channel.Account
	api      *client
	verifier *verifier
	directs  *lru.Cache[string, string]   // the space of each user's direct chat
	sent     *lru.Cache[string, struct{}] // the names of our latest messages
	// warnings is limited, so that strangers cannot fill the log.
	warnings rate.Sometimes
}

var _ interface {
	channel.Editor
	channel.Fetcher
} = (*adapter)(nil)

// Open implements channel.Settings.
func (s *Settings) Open(account channel.Account) (channel.Adapter, error) {
	a := &adapter{path: s.webhookPath(), account: account, api: newClient(s), warnings: rate.Sometimes{Interval: time.Minute}}
	if name, ok := userName(s.BotUser); ok {
		a.botUser = name
	}
	a.verifier = newVerifier(s, a.api.REST)
	a.directs = wire.NewLRU[string, string](cacheSize)
	a.sent = wire.NewLRU[string, struct{}](cacheSize)
	return a, nil
}

func (a *adapter) Run(ctx context.Context, host channel.Host) error {
	defer a.api.HTTP.CloseIdleConnections()
	return wire.Webhook{Path: a.path, Handle: a.handle}.Run(ctx, host, a.account.SendOnly, a.probe)
}

// probe proves the key, that the project has a Chat app, and that events can be verified.
func (a *adapter) probe(ctx context.Context) (chat.Self, error) {
	self := chat.Self{Person: chat.Person{ID: selfName, Bot: true}}
	if a.botUser != "" {
		self.Aliases = []string{a.botUser}
	}
	err := a.api.call(ctx, "list spaces", http.MethodGet, "spaces?pageSize=1", nil, nil)
	if err == nil && !a.account.SendOnly {
		err = a.verifier.keys.fetch(ctx)
	}
	return self, err
}

// handle acknowledges whatever is authentic, since Google repeats an event that gets an error.
// In both formats an empty object means that the app has nothing to show yet.
func (a *adapter) handle(ctx context.Context, host channel.Host, header http.Header, body []byte) (status int, reply any) {
	token, found := strings.CutPrefix(header.Get("Authorization"), "Bearer ")
	if !found {
		token = tokenInBody(body)
	}
	if err := a.verifier.verify(ctx, token); err != nil {
		a.warnings.Do(func() {
			a.account.Log.Warn("a webhook request was refused", "error", err, "remedy", "if it came from Google Chat, check audienceType, audience and appPrincipal")
		})
		if errors.Is(err, errNoKey) {
			return http.StatusServiceUnavailable, nil
		}
		return http.StatusUnauthorized, nil
	}
	var e event
	// A field of another type is left empty, and the rest is still read.
	if err := json.Unmarshal(body, &e); err != nil {
		a.account.Log.Warn("an event was not fully understood", "error", err)
	}
	msg, ok := e.inbound(a.botUser)
	if !ok {
		return http.StatusOK, struct{}{}
	}
	if msg.Quote != nil && a.sent.Contains(msg.Quote.ID) {
		msg.Quote.Ours = true
	}
	return wire.Acknowledge(host.Receive(ctx, msg)), struct{}{}
}

// tokenInBody finds the copy of its token that an add-on's event has.
func tokenInBody(body []byte) string {
	var e struct {
		AuthorizationEventObject struct{ SystemIDToken string }
	}
	_ = json.Unmarshal(body, &e) // an empty token is refused
	return e.AuthorizationEventObject.SystemIDToken
}

func (a *adapter) Fetch(ctx context.Context, attachment chat.Attachment) (io.ReadCloser, error) {
	if attachment.Ref == "" {
		return nil, channel.Permanent.Errorf("a Google Drive file cannot be read; upload the file itself")
	}
	token, err := a.api.credential.token(ctx)
	if err != nil {
		return nil, err
	}
	address := a.api.root + "media/" + (&url.URL{Path: attachment.Ref}).EscapedPath() + "?alt=media"
	return a.api.Download(ctx, wire.Call{URL: address, Bearer: token})
}
