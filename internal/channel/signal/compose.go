package signal

import (
	"fmt"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"pincer/internal/channel/markup"
)

// Signal takes styles as ranges beside the text. These codes, which package markup keeps
// out of any text, switch a style on and off until compose turns them into ranges.
const (
	bold      = '\x02'
	italic    = '\x1d'
	strike    = '\x1e'
	monospace = '\x11'
)

var dialect = &markup.Dialect{Width: utf16.RuneLen, Styles: markup.Styles{
	Bold: toggle(bold), Italic: toggle(italic), Strike: toggle(strike), Code: toggle(monospace),
	Quote: markup.QuotedLines, CodeBlock: toggle(monospace),
}}

func toggle(code rune) markup.Tags {
	return markup.Tags{Open: string(code), Close: string(code), Multiline: true}
}

// placeholder stands in a text where a mention is shown.
const placeholder = '\uFFFC'

// A composed text has its styles and mentions beside it, as "start:length:what" in UTF-16 units.
type composed struct {
	text             string
	styles, mentions []string
}

var styleNames = map[rune]string{bold: "BOLD", italic: "ITALIC", strike: "STRIKETHROUGH", monospace: "MONOSPACE"}

// compose reads text in the Signal dialect. An @ and an id that isMember knows becomes a mention.
func compose(marked string, isMember func(id string) bool) (c composed) {
	var text strings.Builder
	opened := map[rune]int{}
	units, last := 0, ' '
	for marked != "" {
		r, size := utf8.DecodeRuneInString(marked)
		marked = marked[size:]
		if style := styleNames[r]; style != "" {
			if start, open := opened[r]; open {
				c.styles = append(c.styles, fmt.Sprintf("%d:%d:%s", start, units-start, style))
				delete(opened, r)
			} else {
				opened[r] = units
			}
			continue
		}
		if _, inCode := opened[monospace]; r == '@' && !inCode && !unicode.IsLetter(last) && !unicode.IsDigit(last) {
			word := leadingID(marked)
			if id, ok := senderID(word); ok && isMember(id) {
				c.mentions = append(c.mentions, fmt.Sprintf("%d:1:%s", units, recipient(id)))
				r, marked = placeholder, marked[len(word):]
			}
		}
		text.WriteRune(r)
		units, last = units+utf16.RuneLen(r), r
	}
	c.text = text.String()
	return c
}

// leadingID returns what could be a number or a UUID at the start of text.
func leadingID(text string) string {
	const uuidLength = len(uuidPrefix) + 36
	if strings.HasPrefix(text, uuidPrefix) {
		return text[:min(len(text), uuidLength)]
	}
	return text[:len(text)-len(strings.TrimLeft(strings.TrimPrefix(text, "+"), "0123456789"))]
}
