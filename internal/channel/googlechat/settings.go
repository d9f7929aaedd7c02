package googlechat

import (
	"cmp"
	"errors"
	"net/url"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/support/secret"
)

const (
	byAppURL        = "app-url"
	byProjectNumber = "project-number"
)

// Settings are the keys of one Chat app.
type Settings struct {
	ServiceAccount     secret.Value `config:"serviceAccount" env:"GOOGLE_CHAT_SERVICE_ACCOUNT"`
	ServiceAccountFile secret.Value `config:"serviceAccountFile,file" env:"GOOGLE_CHAT_SERVICE_ACCOUNT_FILE"`
	AudienceType       string       `config:"audienceType"`
	Audience           string       `config:"audience"`
	// AppPrincipal is the numeric id of the service account that signs an add-on's events.
	AppPrincipal string `config:"appPrincipal"`
	BotUser      string `config:"botUser"`
	WebhookPath  string `config:"webhookPath"`
	WebhookURL   string `config:"webhookUrl"`
	// APIRoot, if set, stands for all of Google's hosts.
	APIRoot string `config:"apiRoot"`
}

func defaultSettings() *Settings { return &Settings{} }

func (s *Settings) keyFile() secret.Value { return cmp.Or(s.ServiceAccountFile, s.ServiceAccount) }

func (s *Settings) webhookPath() string {
	if u, err := url.Parse(s.WebhookURL); s.WebhookPath == "" && s.WebhookURL != "" && err == nil {
		return cmp.Or(u.Path, "/")
	}
	return cmp.Or(s.WebhookPath, "/googlechat")
}

func (s *Settings) root(host string) string {
	return cmp.Or(strings.TrimRight(s.APIRoot, "/"), "https://"+host)
}

// Validate implements channel.Settings.
func (s *Settings) Validate() error {
	_, isUser := userName(s.BotUser)
	switch {
	case s.keyFile() == "":
		return errors.New("serviceAccountFile is missing: set it to the path of a service account's JSON key, or serviceAccount to that JSON")
	case s.AudienceType != byAppURL && s.AudienceType != byProjectNumber:
		return errors.New(`audienceType must be "app-url" or "project-number", like the Authentication Audience in the app's configuration`)
	case strings.TrimSpace(s.Audience) == "":
		return errors.New("audience is missing: set it to the app's endpoint URL or project number, as audienceType says")
	case strings.Trim(s.AppPrincipal, "0123456789") != "":
		return errors.New("appPrincipal must be the add-on's numeric client id, not an email address")
	case s.BotUser != "" && !isUser:
		return errors.New("botUser must have the form users/<id>")
	case !strings.HasPrefix(s.webhookPath(), "/"):
		return errors.New("webhookPath must start with /, and webhookUrl with https://")
	case s.APIRoot != "" && !wire.IsRoot(s.APIRoot):
		return errors.New("apiRoot must be an http or https URL with no user name or query")
	}
	_, err := parseServiceAccount(s.keyFile())
	return err
}

// Identity implements channel.Settings.
func (s *Settings) Identity() string { return string(s.keyFile()) }

// Open implements channel.Settings.
func (s *Settings) Open(account channel.Account) (channel.Adapter, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	return newAdapter(*s, account), nil
}
