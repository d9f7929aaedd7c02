package markup_test

import (
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"pincer/internal/channel/markup"
	"pincer/internal/support/property"
)

func discordTexts(markdown string) (texts []string) {
	for _, part := range markup.Render(markdown, markup.Format{Dialect: Discord, Limit: 2000}) {
		texts = append(texts, part.Text)
	}
	return texts
}

func TestDiscordMarkup(t *testing.T) {
	for markdown, want := range map[string]string{
		"# Title\n__a__ _b_ ~~c~~ `d*e`":       "**Title**\n\n**a** *b* ~~c~~ `d*e`",
		"> one\n> two":                         "> one\n> two",
		"[docs](https://x.org/a_b)":            "[docs](https://x.org/a_b)",
		"[call](tel:123)":                      "call (tel:123)",
		"see https://x.org/_a_/~~b now":        "see https://x.org/_a_/~~b now",
		"__init__.py, 2**8, snake_case, ~/bin": `\_\_init\_\_.py, 2\*\*8, snake_case, ~/bin`,
		`\*not bold\* in C:\dir`:               `\*not bold\* in C:\\dir`,
		"<@123> <:big_crab:456> ||spoiler||":   "<@123> <:big_crab:456> ||spoiler||",
		"```py\nx = a_ * 2\n```":               "```py\nx = a_ * 2\n```",
		"````\n```\nfence\n````":               "\\`\\`\\`\nfence",
		"| a | b |\n|---|---|\n| one | 2 |":    "```\na   | b\n----+--\none | 2\n```",
	} {
		if got := discordTexts(markdown); !slices.Equal(got, []string{want}) {
			t.Errorf("%q is sent as %q, want %q", markdown, got, want)
		}
	}
}

func TestDiscordCutsTallProseButNotTallCode(t *testing.T) {
	lines := func(n int) string { return strings.TrimSuffix(strings.Repeat("line\n", n), "\n") }
	if got := discordTexts(lines(20)); !slices.Equal(got, []string{lines(17), lines(3)}) {
		t.Errorf("20 lines are sent as %q", got)
	}
	withCode := "Here:\n\n```go\n" + lines(100) + "\n```\n\nDone."
	if got := discordTexts(withCode); !slices.Equal(got, []string{withCode}) {
		t.Errorf("a code block is sent as %q", got)
	}
	parts := discordTexts("```go\n" + lines(500) + "\n```")
	for _, part := range parts {
		if len(parts) != 2 || len(part) > 2000 || !strings.HasPrefix(part, "```go\nline") || !strings.HasSuffix(part, "line\n```") {
			t.Errorf("one of %d parts of a long code block is %q", len(parts), part)
		}
	}
}

func TestDiscordPartsFitAndKeepTheirWords(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		markdown, limit := drawDocument(t), rapid.IntRange(16, 300).Draw(t, "limit")
		format := markup.Format{Dialect: Discord, Limit: limit}
		parts := markup.Render(markdown, format)
		checkWordsKept(t, markdown, parts)
		for _, part := range append(parts, markup.Render(drawNoise(t), format)...) {
			if utf8.RuneCountInString(part.Text) > limit || strings.TrimSpace(part.Text) == "" {
				t.Fatalf("%q is blank or over the limit of %d", part.Text, limit)
			}
		}
	})
}

func TestDiscordLiteralLinesStartNoBlocks(t *testing.T) {
	const text, want = "# a # b\n>>> 1 > 0\n-# c\n- d\n#general", "\\# a # b\n\\>>> 1 > 0\n\\-# c\n- d\n#general"
	if got := markup.Literal(text, markup.Format{Dialect: Discord, Limit: 2000}); len(got) != 1 || got[0].Text != want {
		t.Errorf("sent as %q, want %q", got, want)
	}
}
