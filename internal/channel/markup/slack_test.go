package markup_test

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pincer/internal/channel/markup"
	"pincer/internal/support/property"
)

func TestSlack(t *testing.T) {
	for markdown, want := range map[string]string{
		"**a** *b* ~~c~~ `d`":                 "*a* _b_ ~c~ `d`",
		"> a\n> b":                            "> a\n> b",
		"```go\na < b\n```":                   "```\na &lt; b\n```",
		"[a > b](https://x.org/?a=1&b=2)":     "<https://x.org/?a=1&amp;b=2|a &gt; b>",
		"[a](https://x.org/a|b)":              "a (https://x.org/a|b)",
		"<!channel> <@U1> <!subteam^S1> & co": "&lt;!channel&gt; &lt;@U1&gt; &lt;!subteam^S1&gt; &amp; co",
		"[all](!everyone) &lt;!here&gt;":      "all (!everyone) &lt;!here&gt;",
	} {
		if got := markup.Render(markdown, markup.Format{Slack, 4000}); len(got) != 1 || got[0].Text != want {
			t.Errorf("%q gave %q, want %q", markdown, got, want)
		}
	}
}

func TestSlackTextOpensNothingButLinks(t *testing.T) {
	webLink := regexp.MustCompile(`<(?i:https?|mailto):[^<>|]+\|[^<>]+>`)
	pieces := rapid.SampledFrom([]string{
		"<", ">", "!channel", "@U1", "<!here>", "&lt;", "&#60;", "|", "[", "](", ")", "[a](https://x.org/", "`", "```", "*", "\\", "\n", " ", "語",
	})
	property.Check(t, func(t *rapid.T) {
		markdown, limit := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), ""), rapid.IntRange(markup.MinLimit, 80).Draw(t, "limit")
		for _, part := range markup.Render(markdown, markup.Format{Slack, limit}) {
			if strings.Contains(webLink.ReplaceAllString(part.Text, ""), "<") || len(part.Text) > limit {
				t.Fatalf("%q gave %q", markdown, part.Text)
			}
		}
	})
}
