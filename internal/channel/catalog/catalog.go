// Package catalog lists the platforms that this build knows.
package catalog

import (
	"regexp"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/channel/irc"
	"pincer/internal/channel/telegram"
)

// All returns every known platform. Those without an adapter are here so that
// configs which name them can be checked, and their routes explained.
func All() channel.Catalog {
	return channel.Catalog{
		{ID: "whatsapp", Label: "WhatsApp", Prefixes: []string{"whatsapp"}, Personal: true, SenderID: whatsAppSender, GroupID: matching(`^[\d-]+@(g\.us|newsletter)$`)},
		telegram.Descriptor,
		{ID: "discord", Label: "Discord", Prefixes: []string{"discord"}, SenderID: user(`^\d+$`), GroupID: matching(`^\d+$`)},
		{ID: "slack", Label: "Slack", Prefixes: []string{"slack"}, SenderID: user(`^[uw][a-z0-9]+$`), GroupID: matching(`^[CG][A-Z0-9]+$`)},
		{ID: "signal", Label: "Signal", Prefixes: []string{"signal"}, Personal: true, ExactGroupIDs: true, SenderID: phoneOr(`^uuid:[0-9a-f-]+$`), GroupID: matching(`^[\w+/-]{6,}=*$`)},
		{ID: "imessage", Label: "iMessage", Personal: true, SenderID: phoneOr(`^\S+@\S+$`), GroupID: matching(`^(chat_id:)?\d+$`)},
		irc.Descriptor,
		{ID: "line", Label: "LINE", Prefixes: []string{"line"}, SenderID: user(`^u[0-9a-f]+$`), GroupID: matching(`^[CR][0-9a-f]+$`)},
		{ID: "googlechat", Label: "Google Chat", Prefixes: []string{"googlechat", "google-chat", "gchat"}, SenderID: user(`^users/\S+$`), GroupID: matching(`^spaces/\S+$`)},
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

func whatsAppSender(entry string) (string, bool) {
	local, server, _ := strings.Cut(entry, "@")
	local, _, _ = strings.Cut(local, ":")
	switch server {
	case "lid":
		return local + "@lid", true
	case "", "s.whatsapp.net":
		return channel.Phone(local)
	}
	return "", false
}
