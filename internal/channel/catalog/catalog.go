// Package catalog lists the platforms that this build knows.
package catalog

import (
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
	"pincer/internal/support/lazy"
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
		matrix,
	}
}

var matrixUser, matrixRoom = lazy.Regexp(`^@\S+:\S+$`), lazy.Regexp(`^[!#]\S+$`)

var matrix = &channel.Descriptor{
	ID:    "matrix",
	Label: "Matrix",
	SenderID: func(entry string) (string, bool) {
		id := strings.TrimPrefix(strings.ToLower(entry), "user:")
		return id, matrixUser().MatchString(id)
	},
	GroupID:       func(entry string) (string, bool) { return entry, matrixRoom().MatchString(entry) },
	ExactGroupIDs: true,
	OwnKeys: `actions.sendMessage allowFrom direct dm.groupChannels dm.groupEnabled dmPolicy requireMention selfChatMode sendReadReceipts
		groups.*.allowFrom groups.*.groupPolicy groups.*.toolsBySender`,
}
