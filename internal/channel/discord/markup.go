package discord

import (
	"strings"
	"unicode"

	"github.com/yuin/goldmark/v2/util"

	"pincer/internal/channel/markup"
)

// maxLinkLookBack bounds the search for the start of a URL, which keeps writing linear.
const maxLinkLookBack = 512

// Discord's apps fold a tall message away, which does less harm to code than cutting it would.
var dialect = &markup.Dialect{
	Name:  "discord",
	Width: markup.Characters,
	Styles: markup.Styles{
		Bold: markup.Around("**"), Italic: markup.Around("*"), Strike: markup.Around("~~"), Code: markup.Around("`"),
		Quote: markup.QuotedLines, CodeBlock: fence(""),
	},
	CodeIn:         fence,
	CanLink:        canLink,
	Link:           func(url string) markup.Tags { return markup.Tags{Open: "[", Close: "](" + url + ")"} },
	NeedsBackslash: needsBackslash,
	MaxLines:       17,
	TallCode:       true,
}

func fence(language string) markup.Tags {
	return markup.Tags{Open: "```" + language + "\n", Close: "\n```", Multiline: true}
}

func canLink(address string) bool {
	return (strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")) &&
		!strings.ContainsAny(address, `()<>\`) && !strings.ContainsFunc(address, unicode.IsSpace)
}

// needsBackslash leaves alone URLs, and names such as those of custom emoji, where a backslash would show.
func needsBackslash(before, rest string) bool {
	switch rest[0] {
	case '*', '`', '\\':
	case '#', '>', '-':
		return before == "" && startsBlock(rest)
	case '~':
		if !strings.HasSuffix(before, "~") && !strings.HasPrefix(rest, "~~") {
			return false
		}
	case '_':
		if before != "" && len(rest) > 1 && util.IsAlphaNumeric(before[len(before)-1]) && util.IsAlphaNumeric(rest[1]) {
			return false
		}
	default:
		return false
	}
	before = before[max(0, len(before)-maxLinkLookBack):]
	word := before[strings.LastIndexByte(before, ' ')+1:]
	return !strings.Contains(word, "http://") && !strings.Contains(word, "https://")
}

// startsBlock reports whether a line would be shown as a heading, a quote or small print.
func startsBlock(line string) bool {
	switch marker, _, spaced := strings.Cut(line, " "); marker {
	case "#", "##", "###", "-#", ">", ">>>":
		return spaced
	}
	return false
}
