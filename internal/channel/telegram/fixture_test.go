package telegram

import (
	"testing"

	"pincer/internal/channel/channeltest"
	"pincer/internal/channel/telegram/telegramtest"
	"pincer/internal/secret"
)

const hookSecret = "only-telegram_knows-this"

var (
	ada   = telegramtest.User{ID: 111, Name: "Ada", Username: "ada"}
	forum = telegramtest.Forum(-1007001, "Workshop")
)

// A fixture is one bot on a loopback server, and settings that reach it.
type fixture struct {
	t        *testing.T
	server   *telegramtest.Server
	bot      *telegramtest.Bot
	host     *channeltest.Host
	settings *Settings
}

func newFixtureFor(t *testing.T, host *channeltest.Host) *fixture {
	f := &fixture{t: t, server: telegramtest.NewServer(t), host: host, settings: NewSettings()}
	f.bot = f.server.AddBot("Crab_bot")
	f.bot.Join(ada.DM(), forum)
	f.settings.APIRoot, f.settings.BotToken = f.bot.APIRoot, secret.Value(f.bot.Token)
	return f
}

func (f *fixture) withWebhook() *fixture {
	f.settings.WebhookURL, f.settings.WebhookSecret = f.host.WebhookURL(f.settings.WebhookPath), hookSecret
	return f
}
