package markup_test

import (
	"html"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"

	"pincer/internal/channel/catalog"
	"pincer/internal/channel/markup"
)

func dialectOf(id string) *markup.Dialect { return catalog.All().Find(id).Format.Dialect }

// The renderer is tested with the dialects that the channels really use.
var (
	PlainUTF16   = dialectOf("line")
	TelegramHTML = dialectOf("telegram")
	IRC          = dialectOf("irc")
	WhatsApp     = dialectOf("whatsapp")
	Discord      = dialectOf("discord")
	Slack        = dialectOf("slack")
	GoogleChat   = dialectOf("googlechat")
)

var dialects = []*markup.Dialect{markup.PlainText, PlainUTF16, TelegramHTML, IRC, WhatsApp}

// A failer is a test or a property run.
type failer interface {
	Helper()
	Fatalf(format string, args ...any)
}

func squeeze(text string) string { return strings.Join(strings.Fields(text), "") }

func lengthIn(dialect *markup.Dialect, text string) int {
	switch dialect {
	case markup.PlainText:
		return utf8.RuneCountInString(text)
	case IRC:
		return len(text)
	default:
		return len(utf16.Encode([]rune(text)))
	}
}

func plainOf(part markup.Part) string {
	if part.Plain == "" {
		return part.Text
	}
	return part.Plain
}

// checkParts fails on a part that a platform would refuse, and returns what a
// reader would be shown.
func checkParts(t failer, parts []markup.Part, format markup.Format) string {
	t.Helper()
	var all strings.Builder
	for _, part := range parts {
		shown := part.Text
		switch format.Dialect {
		case TelegramHTML:
			shown = readTelegram(t, part.Text)
		case IRC:
			shown = readIRC(t, part.Text)
		}
		if max(lengthIn(format.Dialect, part.Text), lengthIn(format.Dialect, part.Plain)) > format.Limit {
			t.Fatalf("over the limit of %d: %q", format.Limit, part)
		}
		if part.Plain == part.Text || part.Plain == "" && shown != part.Text {
			t.Fatalf("Plain must be set exactly when it differs: %q", part)
		}
		for _, text := range []string{shown, plainOf(part)} {
			control := strings.ContainsFunc(text, func(r rune) bool {
				return unicode.IsControl(r) && r != '\t' && (r != '\n' || format.Dialect == IRC)
			})
			if control || !utf8.ValidString(text) || strings.TrimSpace(text) == "" {
				t.Fatalf("blank, invalid or holding a control code: %q", part)
			}
		}
		all.WriteString(shown)
	}
	return all.String()
}

var telegramToken = regexp.MustCompile(
	`<(/?)(b|i|s|a|code|pre|blockquote)( href="(?i:https?|mailto):[^"<>]+"| class="language-[^"<>]+")?>|&(?:lt|gt|amp);|[<>&]`)

// readTelegram applies the Bot API's rules for HTML.
func readTelegram(t failer, text string) string {
	t.Helper()
	var open []string
	entities := 0
	shown := telegramToken.ReplaceAllStringFunc(text, func(token string) string {
		match := telegramToken.FindStringSubmatch(token)
		name, inner := match[2], ""
		if len(open) > 0 {
			inner = open[len(open)-1]
		}
		switch {
		case len(token) == 1:
			t.Fatalf("bare %s in %q", token, text)
		case name == "":
			return html.UnescapeString(token)
		case match[1] == "/" && name == inner:
			open = open[:len(open)-1]
		case name == "code" && inner == "pre":
			open = append(open, name)
		case match[1] == "/", slices.Contains(open, name), inner == "code", inner == "pre",
			name == "blockquote" && inner != "",
			(name == "code" || name == "pre") && inner != "" && inner != "blockquote":
			t.Fatalf("%s inside %q in %q", token, open, text)
		default:
			open = append(open, name)
			entities++
		}
		return ""
	})
	if len(open) > 0 || entities > 100 {
		t.Fatalf("%d entities, with %q left open, in %q", entities, open, text)
	}
	return shown
}

func readIRC(t failer, text string) string {
	t.Helper()
	for _, toggle := range []string{"\x02", "\x1d", "\x1e", "\x11"} {
		if strings.Count(text, toggle)%2 != 0 {
			t.Fatalf("%q left on in %q", toggle, text)
		}
		text = strings.ReplaceAll(text, toggle, "")
	}
	return text
}

var whatsAppPair = regexp.MustCompile("(?s:```\n.+?\n```)|" +
	"`([^`\\s]([^`\n]*[^`\\s])?)`|\\*([^*\\s]([^*\n]*[^*\\s])?)\\*|_([^_\\s]([^_\n]*[^_\\s])?)_|~([^~\\s]([^~\n]*[^~\\s])?)~")

// checkWhatsApp requires every marker to be one of a pair that hugs text on one line.
func checkWhatsApp(t failer, text string) {
	t.Helper()
	for rest := text; strings.ContainsAny(rest, "*_~`"); {
		stripped := whatsAppPair.ReplaceAllString(rest, "$1$3$5$7")
		if stripped == rest {
			t.Fatalf("unpaired marker in %q", text)
		}
		rest = stripped
	}
}
