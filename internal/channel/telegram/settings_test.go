package telegram

import (
	"strings"
	"testing"

	"pincer/internal/support/secret"
)

func TestValidateNamesTheKeyAndNoValue(t *testing.T) {
	for _, c := range []struct {
		key   string
		spoil func(*Settings)
	}{
		{"botToken", func(s *Settings) { s.BotToken = " " }},
		{"apiRoot", func(s *Settings) { s.APIRoot = "example.test/hunter2" }},
		{"apiRoot", func(s *Settings) { s.APIRoot = "https://me:hunter2@example.test" }},
		{"apiRoot", func(s *Settings) { s.APIRoot = "https://example.test/?key=hunter2" }},
		{"proxy", func(s *Settings) { s.Proxy = "ftp://me:hunter2@example.test" }},
		{"timeoutSeconds", func(s *Settings) { s.TimeoutSeconds = 0 }},
		{"webhookUrl", func(s *Settings) { s.WebhookURL = "/hunter2" }},
		{"webhookSecret", func(s *Settings) { s.WebhookSecret = "" }},
		{"webhookSecret", func(s *Settings) { s.WebhookSecret = " \t" }},
		{"webhookSecret", func(s *Settings) { s.WebhookSecret = "hunter2!x" }},
		{"webhookSecret", func(s *Settings) { s.WebhookSecret = secret.Value(strings.Repeat("a", 257)) }},
		{"webhookPath", func(s *Settings) { s.WebhookPath = "hunter2" }},
		{"webhookHost", func(s *Settings) { s.WebhookHost = "" }},
		{"webhookPort", func(s *Settings) { s.WebhookPort = 65536 }},
	} {
		s := defaultSettings()
		s.BotToken, s.WebhookURL, s.WebhookSecret = "1:hunter2", "https://example.test/hook", "hunter2"
		if err := s.Validate(); err != nil {
			t.Fatal(err)
		}
		c.spoil(s)
		if err := s.Validate(); err == nil || !strings.HasPrefix(err.Error(), c.key) || strings.Contains(err.Error(), "hunter2") {
			t.Errorf("a bad %s gives %v", c.key, err)
		}
	}
}

func TestTokenFileWins(t *testing.T) {
	f := newFixture(t)
	identity := f.settings.Identity()
	f.settings.TokenFile, f.settings.BotToken = f.settings.BotToken, "1:stale"
	f.connect()
	if f.settings.Identity() != identity {
		t.Error("the identity depends on where the token came from")
	}
}

func TestAPIRootSpellings(t *testing.T) {
	f := newFixture(t)
	for _, suffix := range []string{"/", "/bot" + f.bot.Token, "/bot" + f.bot.Token + "/"} {
		f.settings.APIRoot = f.server.URL + suffix
		if err := f.open().Send(t.Context(), toAda("hi")); err != nil {
			t.Errorf("with %q: %v", suffix, err)
		}
	}
}
