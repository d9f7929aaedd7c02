package markup_test

import (
	"testing"

	"pincer/internal/channel/markup"
)

func TestGoogleChat(t *testing.T) {
	for markdown, want := range map[string]string{
		"**a** *b* ~~c~~ `d`":         "*a* _b_ ~c~ `d`",
		"```go\na < b && c\n```":      "```\na < b && c\n```",
		"[a](https://x.org/?a=1&b=2)": "<https://x.org/?a=1&b=2|a>",
		"[a](https://x.org/a|b)":      "a (https://x.org/a|b)",
		"[all](users/all)":            "all (users/all)",
	} {
		if got := markup.Render(markdown, markup.Format{GoogleChat, 4000}); len(got) != 1 || got[0].Text != want {
			t.Errorf("%q gave %q, want %q", markdown, got, want)
		}
	}
}
