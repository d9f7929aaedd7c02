package googlechat

import (
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pincer/internal/support/property"
)

func TestMutedGoogleChatTextMentionsNobodyAndReadsTheSame(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"<", ">", "users/", "USERS/", "all", "<users/all>", "chat-user", " ", "\n", "`"})
	property.Check(t, func(t *rapid.T) {
		text := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		muted := muteMentions(text)
		read := strings.ToLower(strings.Join(strings.Fields(muted), ""))
		if strings.Contains(read, "<users/") || strings.Contains(read, "<chat-user") || strings.ReplaceAll(muted, "\u200b", "") != text {
			t.Fatalf("%q gave %q", text, muted)
		}
	})
}
