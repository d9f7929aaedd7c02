package telegram

import (
	"unicode/utf16"

	"pincer/internal/channel/markup"
)

// Telegram's limit applies once tags and escapes are parsed. Counting them too
// also keeps a message under the separate cap on the size of its links.
var dialect = &markup.Dialect{
	Name:  "telegram",
	Width: utf16.RuneLen,
	Styles: markup.Styles{
		Bold: element("b"), Italic: element("i"), Strike: element("s"), Code: element("code"),
		Quote: element("blockquote"), CodeBlock: element("pre"),
	},
	CodeIn: func(language string) markup.Tags {
		return markup.Tags{Open: `<pre><code class="language-` + markup.EscapeAttribute(language) + `">`, Close: "</code></pre>", Multiline: true}
	},
	CanLink: markup.IsWebOrMail,
	Link: func(url string) markup.Tags {
		return markup.Tags{Open: `<a href="` + markup.EscapeAttribute(url) + `">`, Close: "</a>", Multiline: true}
	},
	BareCode: true,
	Escape:   markup.EscapeHTML,
	MaxMarks: 100, // further entities are silently ignored
}

func element(name string) markup.Tags {
	return markup.Tags{Open: "<" + name + ">", Close: "</" + name + ">", Multiline: true}
}
