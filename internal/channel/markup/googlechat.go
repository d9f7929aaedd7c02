package markup

import "strings"

// Google Chat has no escapes, so its adapter passes all text through MuteGoogleChat.
var googleChat = syntax{
	width: func(rune) int { return 1 },
	tags: func(m mark) tags {
		if m.kind == link {
			return tags{open: "<" + m.arg + "|", close: ">"}
		}
		return whatsAppTags[m.kind]
	},
	canLink: func(url string) bool { return telegramCanLink(url) && !strings.ContainsAny(url, "<|>") },
	nest:    telegramNest,
}

// MuteGoogleChat puts a zero-width space into whatever Google Chat would read as
// a mention, such as "<users/all>". It adds at most half to the text's size.
func MuteGoogleChat(text string) string {
	pieces := strings.Split(text, "<")
	for i, piece := range pieces[1:] {
		tag := strings.ToLower(strings.TrimSpace(piece))
		if strings.HasPrefix(tag, "users/") || strings.HasPrefix(tag, "chat-user") {
			pieces[i+1] = "\u200b" + piece
		}
	}
	return strings.Join(pieces, "<")
}
