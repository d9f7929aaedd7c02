package slack

import (
	"errors"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/support/secret"
)

const (
	defaultAPIRoot = "https://slack.com/api"
	socketMode     = "socket"
	httpMode       = "http"
)

// Settings are the keys of one app in one workspace.
type Settings struct {
	Mode          string       `config:"mode"`
	BotToken      secret.Value `config:"botToken" env:"SLACK_BOT_TOKEN"`
	AppToken      secret.Value `config:"appToken" env:"SLACK_APP_TOKEN"`
	SigningSecret secret.Value `config:"signingSecret"`
	WebhookPath   string       `config:"webhookPath"`
	APIRoot       string       `config:"apiRoot"`
	UnfurlLinks   bool         `config:"unfurlLinks"`
	UnfurlMedia   bool         `config:"unfurlMedia"`
	SlashCommand  SlashCommand `config:"slashCommand"`
}

// SlashCommand describes the one command that the app has registered with Slack.
type SlashCommand struct {
	Enabled bool   `config:"enabled"`
	Name    string `config:"name"`
	// Ephemeral forbids an answer that others could read.
	Ephemeral bool `config:"ephemeral"`
}

func defaultSettings() *Settings {
	return &Settings{
		Mode: socketMode, WebhookPath: "/slack/events", APIRoot: defaultAPIRoot, UnfurlMedia: true,
		SlashCommand: SlashCommand{Name: "openclaw", Ephemeral: true},
	}
}

// Validate implements channel.Settings.
func (s *Settings) Validate() error {
	switch {
	case s.Mode != socketMode && s.Mode != httpMode:
		return errors.New(`mode must be "socket" or "http"`)
	case trim(s.BotToken) == "":
		return errors.New("botToken is missing: set it or SLACK_BOT_TOKEN to the app's Bot User OAuth Token (xoxb-...)")
	case s.Mode == socketMode && trim(s.AppToken) == "":
		return errors.New("appToken is missing: set it or SLACK_APP_TOKEN to an app-level token (xapp-...) with connections:write")
	case s.Mode == httpMode && trim(s.SigningSecret) == "":
		return errors.New(`signingSecret is required with mode "http": copy it from the app's Basic Information page`)
	case !strings.HasPrefix(s.WebhookPath, "/"):
		return errors.New("webhookPath must start with /")
	case !wire.IsRoot(s.APIRoot):
		return errors.New("apiRoot must be an http or https URL with no user name or query, such as " + defaultAPIRoot)
	}
	return nil
}

// Identity implements channel.Settings. Slack deals an app's events out among its sockets.
func (s *Settings) Identity() string {
	if s.Mode == socketMode {
		return trim(s.AppToken)
	}
	return trim(s.BotToken)
}

// Open implements channel.Settings.
func (s *Settings) Open(account channel.Account) (channel.Adapter, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	return newAdapter(*s, account), nil
}

func trim(value secret.Value) string { return strings.TrimSpace(string(value)) }
