package line

import (
	"cmp"
	"errors"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/support/secret"
)

const (
	defaultAPIRoot  = "https://api.line.me"
	defaultDataRoot = "https://api-data.line.me"
)

// Settings are the keys of one Messaging API channel.
type Settings struct {
	Token       secret.Value `config:"channelAccessToken" env:"LINE_CHANNEL_ACCESS_TOKEN"`
	TokenFile   secret.Value `config:"tokenFile,file"`
	Secret      secret.Value `config:"channelSecret" env:"LINE_CHANNEL_SECRET"`
	SecretFile  secret.Value `config:"secretFile,file"`
	WebhookPath string       `config:"webhookPath"`
	APIRoot     string       `config:"apiRoot"`
}

func defaultSettings() *Settings {
	return &Settings{WebhookPath: "/line/webhook", APIRoot: defaultAPIRoot}
}

func (s *Settings) token() string  { return strings.TrimSpace(string(cmp.Or(s.TokenFile, s.Token))) }
func (s *Settings) secret() string { return strings.TrimSpace(string(cmp.Or(s.SecretFile, s.Secret))) }

// Validate implements channel.Settings.
func (s *Settings) Validate() error {
	switch {
	case s.token() == "":
		return errors.New("channelAccessToken is missing: set it, tokenFile or LINE_CHANNEL_ACCESS_TOKEN to the token on the channel's Messaging API tab")
	case s.secret() == "":
		return errors.New("channelSecret is missing: set it, secretFile or LINE_CHANNEL_SECRET to the secret on the channel's Basic settings tab")
	case !strings.HasPrefix(s.WebhookPath, "/"):
		return errors.New("webhookPath must start with /")
	case !wire.IsRoot(s.APIRoot):
		return errors.New("apiRoot must be an http or https URL with no user name or query, such as " + defaultAPIRoot)
	}
	return nil
}

// Identity implements channel.Settings. A channel has one secret and one webhook, but many tokens.
func (s *Settings) Identity() string { return s.secret() }

// Open implements channel.Settings.
func (s *Settings) Open(account channel.Account) (channel.Adapter, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	return newAdapter(*s, account)
}
