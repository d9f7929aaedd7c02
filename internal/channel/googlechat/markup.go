package googlechat

import (
	"strings"

	"pincer/internal/channel/markup"
)

// Google Chat has no escapes, so the adapter passes all text through muteMentions.
var dialect = &markup.Dialect{
	Width:    markup.Characters,
	Styles:   markup.ChatStyles,
	CanLink:  func(url string) bool { return markup.IsWebOrMail(url) && !strings.ContainsAny(url, "<|>") },
	Link:     func(url string) markup.Tags { return markup.Tags{Open: "<" + url + "|", Close: ">"} },
	BareCode: true,
}

// muteMentions puts a zero-width space into whatever Google Chat would read as
// a mention, such as "<users/all>". It adds at most half to the text's size.
func muteMentions(text string) string {
	pieces := strings.Split(text, "<")
	for i, piece := range pieces[1:] {
		tag := strings.ToLower(strings.TrimSpace(piece))
		if strings.HasPrefix(tag, "users/") || strings.HasPrefix(tag, "chat-user") {
			pieces[i+1] = "\u200b" + piece
		}
	}
	return strings.Join(pieces, "<")
}
