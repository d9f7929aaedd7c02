package markup

import (
	"strings"
	"unicode"
)

// maxLinkLookBack bounds the search for the start of a URL, which keeps writing linear.
const maxLinkLookBack = 512

// Discord's apps fold a tall message away, which does less harm to code than cutting it would.
var discordMarkdown = syntax{
	width:          func(rune) int { return 1 },
	tags:           discordTags,
	canLink:        discordCanLink,
	needsBackslash: discordNeedsBackslash,
	maxLines:       17,
	tallCode:       true,
}

var discordFixedTags = [...]tags{
	bold:   {open: "**", close: "**"},
	italic: {open: "*", close: "*"},
	strike: {open: "~~", close: "~~"},
	code:   {open: "`", close: "`"},
	quote:  {open: "> "},
}

func discordTags(m mark) tags {
	switch m.kind {
	case link:
		return tags{open: "[", close: "](" + m.arg + ")"}
	case codeBlock:
		return tags{open: "```" + m.arg + "\n", close: "\n```", multiline: true}
	}
	return discordFixedTags[m.kind]
}

func discordCanLink(address string) bool {
	return (strings.HasPrefix(address, "https://") || strings.HasPrefix(address, "http://")) &&
		!strings.ContainsAny(address, `()<>\`) && !strings.ContainsFunc(address, unicode.IsSpace)
}

// discordNeedsBackslash spares URLs, and names such as those of custom emoji, where a backslash would show.
func discordNeedsBackslash(before, rest string) bool {
	switch rest[0] {
	case '*', '`', '\\':
	case '#', '>', '-':
		return before == "" && discordStartsBlock(rest)
	case '~':
		if !strings.HasSuffix(before, "~") && !strings.HasPrefix(rest, "~~") {
			return false
		}
	case '_':
		if before != "" && len(rest) > 1 && isAlphanumeric(rune(before[len(before)-1])) && isAlphanumeric(rune(rest[1])) {
			return false
		}
	default:
		return false
	}
	before = before[max(0, len(before)-maxLinkLookBack):]
	word := before[strings.LastIndexByte(before, ' ')+1:]
	return !strings.Contains(word, "http://") && !strings.Contains(word, "https://")
}

// discordStartsBlock reports whether a line would be shown as a heading, a quote or small print.
func discordStartsBlock(line string) bool {
	switch marker, _, spaced := strings.Cut(line, " "); marker {
	case "#", "##", "###", "-#", ">", ">>>":
		return spaced
	}
	return false
}
