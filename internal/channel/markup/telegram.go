package markup

import (
	"net/url"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
)

// Telegram's limit applies once tags and escapes are parsed. Counting them too
// also keeps a message under the separate cap on the size of its links.
var telegramHTML = syntax{
	width:    utf16.RuneLen,
	tags:     telegramTags,
	escape:   escapeHTML,
	canLink:  telegramCanLink,
	nest:     telegramNest,
	maxMarks: 100, // further entities are silently ignored
}

var telegramFixedTags = [...]tags{
	bold:      {"<b>", "</b>", true},
	italic:    {"<i>", "</i>", true},
	strike:    {"<s>", "</s>", true},
	code:      {"<code>", "</code>", true},
	quote:     {"<blockquote>", "</blockquote>", true},
	codeBlock: {"<pre>", "</pre>", true},
}

var attributeEscaper = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;", `"`, "&quot;")

func telegramTags(m mark) tags {
	switch {
	case m.kind == link:
		return tags{`<a href="` + attributeEscaper.Replace(m.arg) + `">`, "</a>", true}
	case m.kind == codeBlock && m.arg != "":
		return tags{`<pre><code class="language-` + attributeEscaper.Replace(m.arg) + `">`, "</code></pre>", true}
	}
	return telegramFixedTags[m.kind]
}

func escapeHTML(r rune) string {
	switch r {
	case '&':
		return "&amp;"
	case '<':
		return "&lt;"
	case '>':
		return "&gt;"
	}
	return ""
}

// telegramCanLink is strict, because Telegram silently drops a link that it
// finds invalid, and a tg: link could mention a user or act in the app.
func telegramCanLink(address string) bool {
	u, err := url.Parse(address)
	if err != nil || strings.ContainsFunc(address, unicode.IsSpace) {
		return false
	}
	switch u.Scheme {
	case "http", "https":
		return u.User == nil && strings.Contains(u.Hostname(), ".")
	case "mailto":
		return strings.Contains(u.Opaque, "@")
	}
	return false
}

// telegramNest keeps code out of every entity but a quote. In a link, the link wins.
func telegramNest(s style) style {
	switch {
	case !s.has(code):
		return s
	case s.has(link):
		return slices.DeleteFunc(slices.Clone(s), func(m mark) bool { return m.kind == code })
	}
	return s.only(quote).with(code)
}
