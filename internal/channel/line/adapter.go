package line

import (
	"cmp"
	"context"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync/atomic"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
	"golang.org/x/time/rate"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

type adapter struct {
	settings  Settings
	account   channel.Account
	api       *client
	names     wire.Cache[string] // by path
	sendModes *sendModes
	ours      *wire.IDs
	self      atomic.Pointer[chat.Self]
	// recent holds the latest messages, since LINE gives only the id of a quoted one and has no way to read it.
	recent *lru.Cache[messageKey, quotable]
	// warnings is limited, so that strangers cannot fill the log.
	warnings rate.Sometimes
}

var _ interface {
	channel.Typer
	channel.Fetcher
} = (*adapter)(nil)

// Open implements channel.Settings.
func (s *Settings) Open(account channel.Account) (channel.Adapter, error) {
	ours, err := wire.OpenSentIDs(account.Dir)
	if err != nil {
		return nil, err
	}
	return &adapter{
		settings: *s, account: account, api: newClient(s),
		names: wire.NewCache[string](), sendModes: loadSendModes(account), ours: ours,
		recent: wire.NewLRU[messageKey, quotable](maxRecent), warnings: rate.Sometimes{Interval: time.Minute},
	}, nil
}

func (a *adapter) Run(ctx context.Context, host channel.Host) error {
	defer a.api.HTTP.CloseIdleConnections()
	return wire.Webhook{Path: a.settings.WebhookPath, Handle: a.handle}.Run(ctx, host, a.account.SendOnly, a.probe)
}

func (a *adapter) probe(ctx context.Context) (chat.Self, error) {
	var bot struct{ UserID, DisplayName string }
	if err := a.api.get(ctx, "read the bot's profile", "info", &bot); err != nil {
		return chat.Self{}, err
	}
	self := chat.Self{Person: chat.Person{ID: strings.ToLower(bot.UserID), Name: bot.DisplayName, Bot: true}, Handles: []string{bot.DisplayName}}
	a.self.Store(&self)
	if a.account.SendOnly {
		return self, nil
	}
	var webhook struct{ Active bool }
	err := a.api.get(ctx, "read the webhook's settings", "channel/webhook/endpoint", &webhook)
	// With no URL set, LINE answers 404.
	if err == nil && !webhook.Active || err != nil && channel.Classify(err).Kind == channel.Permanent {
		err = &channel.Error{
			Err:    cmp.Or(err, errors.New("the channel's webhook is switched off")),
			Remedy: `on the Messaging API tab of the LINE Developers Console, set the webhook URL and switch on "Use webhook"`,
		}
	}
	return self, err
}

// Typing shows the loading animation, which only direct chats have.
func (a *adapter) Typing(ctx context.Context, to chat.Address) error {
	if !isUser(to.Chat) {
		return channel.Permanent.Errorf("groups have no loading animation")
	}
	return a.api.post(ctx, "chat/loading/start", nil, map[string]any{"chatId": to.Chat, "loadingSeconds": 5}, nil)
}

func (a *adapter) Fetch(ctx context.Context, attachment chat.Attachment) (io.ReadCloser, error) {
	address := a.api.dataRoot + "/v2/bot/message/" + url.PathEscape(attachment.Ref) + "/content"
	resp, err := a.api.Open(ctx, wire.Call{Step: "download a file", Method: http.MethodGet, URL: address, Bearer: a.api.token})
	if err != nil {
		return nil, err
	}
	if resp.StatusCode == http.StatusAccepted {
		_ = resp.Body.Close()
		return nil, &channel.Error{Err: errors.New("the file is still being prepared by LINE")}
	}
	return resp.Body, nil
}
