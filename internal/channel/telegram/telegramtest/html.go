package telegramtest

import (
	"fmt"
	"html"
	"regexp"
	"strings"
)

var (
	tagPattern    = regexp.MustCompile(`^<(/?)([a-z-]+)((?: +[a-z-]+(?:="[^"<>]*")?)*) *>`)
	escapePattern = regexp.MustCompile(`^&(?:lt|gt|amp|quot|#[0-9]{1,7}|#x[0-9a-fA-F]{1,6});`)

	// requiredAttribute has every tag that Telegram knows.
	requiredAttribute = map[string]string{
		"b": "", "strong": "", "i": "", "em": "", "u": "", "ins": "", "s": "", "strike": "", "del": "",
		"code": "", "pre": "", "blockquote": "", "tg-spoiler": "",
		"a": `href="`, "span": `class="tg-spoiler"`, "tg-emoji": `emoji-id="`, "tg-time": `unix="`,
	}
)

// ParseHTML returns the text that Telegram would show for source. It refuses
// unknown or unbalanced tags and any <, > or & that is not escaped.
func ParseHTML(source string) (string, error) {
	var text strings.Builder
	var open []string
	for at := 0; at < len(source); {
		switch source[at] {
		case '>':
			return "", fmt.Errorf("unescaped > at byte offset %d", at)
		case '&':
			escape := escapePattern.FindString(source[at:])
			if escape == "" {
				return "", fmt.Errorf("unescaped & at byte offset %d", at)
			}
			text.WriteString(html.UnescapeString(escape))
			at += len(escape)
		case '<':
			tag := tagPattern.FindStringSubmatch(source[at:])
			if tag == nil {
				return "", fmt.Errorf("unescaped < at byte offset %d", at)
			}
			closing, name, attributes := tag[1] == "/", tag[2], tag[3]
			required, known := requiredAttribute[name]
			switch {
			case closing && (len(open) == 0 || open[len(open)-1] != name):
				return "", fmt.Errorf("unmatched end tag %q at byte offset %d", name, at)
			case closing:
				open = open[:len(open)-1]
			case !known || !strings.Contains(attributes, required):
				return "", fmt.Errorf("unsupported start tag %q at byte offset %d", name, at)
			default:
				open = append(open, name)
			}
			at += len(tag[0])
		default:
			text.WriteByte(source[at])
			at++
		}
	}
	if len(open) > 0 {
		return "", fmt.Errorf("can't find end tag corresponding to start tag %q", open[len(open)-1])
	}
	return text.String(), nil
}
