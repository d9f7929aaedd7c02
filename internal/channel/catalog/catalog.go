// Package catalog lists the platforms that this build knows.
package catalog

import (
	"regexp"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/channel/discord"
	"pincer/internal/channel/irc"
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
		{ID: "signal", Label: "Signal", Prefixes: []string{"signal"}, GroupsAsSenders: true, Personal: true, ExactGroupIDs: true, SenderID: phoneOr(`^uuid:[0-9a-f-]+$`), GroupID: matching(`^[\w+/-]{6,}=*$`)},
		{ID: "imessage", Label: "iMessage", GroupsAsSenders: true, Personal: true, SenderID: phoneOr(`^\S+@\S+$`), GroupID: func(entry string) (string, bool) { return matching(`^\d+$`)(strings.TrimPrefix(entry, "chat_id:")) }},
		irc.Descriptor,
		{ID: "line", Label: "LINE", Prefixes: []string{"line"}, SenderID: user(`^u[0-9a-f]+$`), GroupID: matching(`^[CR][0-9a-f]+$`)},
		{ID: "googlechat", Label: "Google Chat", Workplace: true, Prefixes: []string{"googlechat", "google-chat", "gchat"}, SenderID: user(`^users/\S+$`), GroupID: matching(`^spaces/\S+$`)},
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

func phoneOr(pattern string) grammar {
	return func(entry string) (string, bool) {
		if number, ok := channel.Phone(entry); ok {
			return number, true
		}
		return user(pattern)(entry)
	}
}
