package config_test

import (
	"errors"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pincer/internal/channel/telegram"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/config/configtest"
)

// bot returns a config with one Telegram account that has the given further keys.
func bot(keys string) string { return `{channels: {telegram: {botToken: "1:made-up", ` + keys + `}}}` }

func telegramAccount(cfg *config.Config) *config.Account { return cfg.Account("telegram", "default") }

func token(a *config.Account) string { return a.Settings.(*telegram.Settings).Identity() }

func person(id string) chat.Person { return chat.Person{ID: id} }

// check loads text and returns all that was found, whether or not it is fatal.
func check(site *configtest.Site, text string) []config.Problem {
	site.Write("openclaw.json", text)
	cfg, err := site.Load()
	if invalid, ok := errors.AsType[*config.InvalidError](err); ok {
		return invalid.Problems
	}
	return cfg.Warnings
}

func wantProblem(t *testing.T, problems []config.Problem, severity config.Severity, path, words string) config.Problem {
	t.Helper()
	for _, p := range problems {
		if p.Severity == severity && p.Path == path && strings.Contains(p.Message, words) {
			return p
		}
	}
	t.Fatalf("no %s at %q saying %q in:\n%v", severity, path, words, problems)
	return config.Problem{}
}

func equal[T any](t *testing.T, what string, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("%s (-want +got):\n%s", what, diff)
	}
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
