package discord

import (
	"errors"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/support/secret"
)

const defaultAPIRoot = "https://discord.com/api"

// Settings are the keys of one bot.
type Settings struct {
	Token   secret.Value `config:"token" env:"DISCORD_BOT_TOKEN"`
	APIRoot string       `config:"apiRoot"`
	// Proxy is a URL, which may hold a password.
	Proxy          secret.Value `config:"proxy"`
	SuppressEmbeds bool         `config:"suppressEmbeds"`
	Intents        struct {
		MessageContent bool `config:"messageContent"`
	} `config:"intents"`
	SlashCommand struct {
		// Ephemeral asks for private answers. Ours are not, so it turns slash commands off.
		Ephemeral bool `config:"ephemeral"`
	} `config:"slashCommand"`
}

func defaultSettings() *Settings {
	s := &Settings{APIRoot: defaultAPIRoot, SuppressEmbeds: true}
	s.Intents.MessageContent = true
	return s
}

// Validate implements channel.Settings. Its errors quote no value, since any may hold a credential.
func (s *Settings) Validate() error {
	switch {
	case s.token() == "":
		return errors.New("token is missing: set it or DISCORD_BOT_TOKEN to the token on the Bot page of the Discord Developer Portal")
	case strings.ContainsFunc(s.token(), func(r rune) bool { return r <= ' ' || r > '~' }):
		return errors.New("token holds a space or a character that no token has: copy it again from the Discord Developer Portal")
	case !wire.IsRoot(s.root()):
		return errors.New("apiRoot must be an http or https URL with no user name or query, such as " + defaultAPIRoot)
	}
	_, err := wire.ParseProxy(s.Proxy)
	return err
}

// Identity implements channel.Settings.
func (s *Settings) Identity() string { return s.token() }

// Open implements channel.Settings.
func (s *Settings) Open(account channel.Account) (channel.Adapter, error) {
	if err := s.Validate(); err != nil {
		return nil, err
	}
	return newAdapter(*s, account), nil
}

func (s *Settings) token() string {
	return strings.TrimPrefix(strings.TrimSpace(string(s.Token)), "Bot ")
}

func (s *Settings) root() string {
	return strings.TrimSuffix(strings.TrimRight(strings.TrimSpace(s.APIRoot), "/"), apiVersion)
}
