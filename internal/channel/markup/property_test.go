package markup_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"unicode"

	"pgregory.net/rapid"

	"pincer/internal/channel/markup"
	"pincer/internal/support/property"
)

func drawFormat(t *rapid.T) markup.Format {
	return markup.Format{rapid.SampledFrom(dialects).Draw(t, "dialect"), rapid.IntRange(16, 300).Draw(t, "limit")}
}

// drawPhrase returns well-formed inline Markdown, using each wrapper at most once on a path.
func drawPhrase(t *rapid.T, wrappers []string) string {
	words := make([]string, rapid.IntRange(1, 4).Draw(t, "words"))
	for i := range words {
		words[i] = rapid.SampledFrom([]string{"one", "two", "`three four`", "a<b", "c&d", "汉字", "x😀y", "longerthansixteenletters"}).Draw(t, "word")
		if n := rapid.IntRange(0, 2*len(wrappers)).Draw(t, "wrapper"); n < len(wrappers) {
			inner := drawPhrase(t, slices.Delete(slices.Clone(wrappers), n, n+1))
			words[i] = fmt.Sprintf(wrappers[n], "from "+inner+" to")
		}
	}
	return strings.Join(words, " ")
}

func drawDocument(t *rapid.T) string {
	blocks := make([]string, rapid.IntRange(1, 5).Draw(t, "blocks"))
	for i := range blocks {
		shape := rapid.SampledFrom([]string{
			"%s\n%s", "# %s\n%s", "> %s\n> > %s", "- %s\n  - %s", "7. %s\n9. %s",
			"**a %s\n%s b**", "a|b\n-|-\n%s|%s", "%s\n```\n  code\n\nmore\n```\n%s",
		}).Draw(t, "shape")
		wrappers := []string{"**%s**", "_%s_", "~~%s~~", "[%s](https://x.org/1)"}
		blocks[i] = fmt.Sprintf(shape, drawPhrase(t, wrappers), drawPhrase(t, wrappers))
	}
	return strings.Join(blocks, "\n\n")
}

func drawNoise(t *rapid.T) string {
	return strings.Join(rapid.SliceOfN(rapid.SampledFrom([]string{
		"*", "**", "_", "~~", "`", "```", "\n", "\n", "\n\n", " ", " ", "    ", "\t", "> ", "- ", "1. ", "# ", "|", "\n-|-\n", "---",
		"[", "![", "]", "](", ")", "](https://x.org)", "<", ">", "&", `\`, `"`, "a", "word", "汉", "😀", "\u0301", "\x01", "\xff", "\r",
	}), 0, 80).Draw(t, "noise"), "")
}

func letters(text string) string {
	return strings.Map(func(r rune) rune {
		if unicode.IsLetter(r) || unicode.IsDigit(r) || r == '😀' {
			return r
		}
		return -1
	}, text)
}

// checkWordsKept allows additions, because a link cut in two gives its URL twice.
func checkWordsKept(t failer, markdown string, parts []markup.Part) {
	t.Helper()
	var all strings.Builder
	for _, part := range parts {
		all.WriteString(plainOf(part))
	}
	rest := all.String()
	for _, r := range letters(markdown) {
		var found bool
		_, rest, found = strings.Cut(rest, string(r))
		if !found {
			t.Fatalf("%q of %.300q is lost in %.300q", r, markdown, all.String())
		}
	}
}

func TestWellFormedMarkdownKeepsItsWordsInValidParts(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		markdown, format := drawDocument(t), drawFormat(t)
		parts := markup.Render(markdown, format)
		shown := checkParts(t, parts, format)
		checkWordsKept(t, markdown, parts)

		words := func(text string) string { return strings.ReplaceAll(letters(text), "httpsxorg1", "") }
		if words(shown) != words(markdown) {
			t.Fatalf("%q is shown as %q", markdown, shown)
		}
		if format.Dialect == WhatsApp {
			for _, part := range parts {
				checkWhatsApp(t, part.Text)
			}
		}
	})
}

func checkAnyText(t failer, text string, format markup.Format) {
	t.Helper()
	parts := markup.Render(text, format)
	checkParts(t, parts, format)
	// Languages, ticks, character references and a URL's twin are shown in other ways or once.
	if !slices.ContainsFunc([]string{"```", "~~~", "x]", "X]", ";", "]("}, func(s string) bool { return strings.Contains(markup.Clean(text), s) }) {
		checkWordsKept(t, markup.Clean(text), parts)
	}

	visible := func(text string) []rune {
		return slices.DeleteFunc([]rune(text), func(r rune) bool { return unicode.In(r, unicode.Cc, unicode.Cf, unicode.White_Space) })
	}
	if shown := checkParts(t, markup.Literal(text, format), format); !slices.Equal(visible(shown), visible(text)) {
		t.Fatalf("literal %q is shown as %q", text, shown)
	}
}

func TestMalformedMarkdownGivesValidParts(t *testing.T) {
	property.Check(t, func(t *rapid.T) { checkAnyText(t, drawNoise(t), drawFormat(t)) })
}

func FuzzRender(f *testing.F) {
	for dialect := range dialects {
		f.Add(sampleReply, uint8(dialect), uint8(60))
		f.Add("> - **a\n>\t1. `b`** [c](https://x.org 't')\\\n\n|a|\n|-|\n|b|c\n👨‍👩‍👧\xff", uint8(dialect), uint8(0))
	}
	f.Fuzz(func(t *testing.T, text string, dialect, limit uint8) {
		checkAnyText(t, text, markup.Format{dialects[int(dialect)%len(dialects)], 16 + int(limit)})
	})
}
