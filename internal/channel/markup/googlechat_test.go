package markup

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pincer/internal/support/property"
)

func TestGoogleChat(t *testing.T) {
	for markdown, want := range map[string]string{
		"**a** *b* ~~c~~ `d`":         "*a* _b_ ~c~ `d`",
		"```go\na < b && c\n```":      "```\na < b && c\n```",
		"[a](https://x.org/?a=1&b=2)": "<https://x.org/?a=1&b=2|a>",
		"[a](https://x.org/a|b)":      "a (https://x.org/a|b)",
		"[all](users/all)":            "all (users/all)",
	} {
		if got := Render(markdown, Format{GoogleChat, 4000}); len(got) != 1 || got[0].Text != want {
			t.Errorf("%q gave %q, want %q", markdown, got, want)
		}
	}
}

func TestMutedGoogleChatTextMentionsNobodyAndReadsTheSame(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"<", ">", "users/", "USERS/", "all", "<users/all>", "chat-user", " ", "\n", "`"})
	property.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		muted := MuteGoogleChat(text)
		read := strings.ToLower(squeeze(muted))
		if strings.Contains(read, "<users/") || strings.Contains(read, "<chat-user") || strings.ReplaceAll(muted, "\u200b", "") != text {
			t.Fatalf("%q gave %q", text, muted)
		}
	})
}
