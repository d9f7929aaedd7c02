// Package catalog lists the platforms that this build knows.
package catalog

import (
	"regexp"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/channel/discord"
	"pincer/internal/channel/googlechat"
	"pincer/internal/channel/imessage"
	"pincer/internal/channel/irc"
	"pincer/internal/channel/line"
	"pincer/internal/channel/signal"
	"pincer/internal/channel/slack"
	"pincer/internal/channel/telegram"
	"pincer/internal/channel/whatsapp"
)

// All returns every known platform. Those without an adapter are here so that
// configs which name them can be checked, and their routes explained.
func All() channel.Catalog {
	return channel.Catalog{
		whatsapp.Descriptor,
		telegram.Descriptor,
		discord.Descriptor,
		slack.Descriptor,
		signal.Descriptor,
		imessage.Descriptor,
		irc.Descriptor,
		line.Descriptor,
		googlechat.Descriptor,
		{ID: "matrix", Label: "Matrix", ExactGroupIDs: true, SenderID: user(`^@\S+:\S+$`), GroupID: matching(`^[!#]\S+$`)},
	}
}

type grammar = func(entry string) (string, bool)

func matching(pattern string) grammar {
	return func(entry string) (string, bool) { return entry, regexp.MustCompile(pattern).MatchString(entry) }
}

func user(pattern string) grammar {
	return func(entry string) (string, bool) {
		return matching(pattern)(strings.TrimPrefix(strings.ToLower(entry), "user:"))
	}
}
