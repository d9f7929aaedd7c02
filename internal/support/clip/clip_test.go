package clip

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"pincer/internal/support/property"
)

func TestBytesKeepsAllTheCharactersThatFit(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		text, limit := rapid.String().Draw(t, "text"), rapid.IntRange(0, 40).Draw(t, "limit")
		kept := Bytes(text, limit)
		rest, isStart := strings.CutPrefix(text, kept)
		_, next := utf8.DecodeRuneInString(rest)
		if !isStart || !utf8.ValidString(kept) || len(kept) > limit || rest != "" && len(kept)+next <= limit {
			t.Fatalf("kept %q", kept)
		}
	})
}

func TestWhereTextIsCut(t *testing.T) {
	for _, c := range []struct{ got, want string }{
		{Lines("one two\nthree", 10), "one two\n"},
		{Lines("a\nlong second line", 10), "a\nlong sec"},
		{Lines("one two\nth", 10), "one two\nth"},
		{Ellipsis("żółw", 4), "żółw"},
		{Ellipsis("żółw", 3), "żół…"},
	} {
		if c.got != c.want {
			t.Errorf("got %q, want %q", c.got, c.want)
		}
	}
}
