package json5

import (
	"fmt"
	"slices"
	"testing"

	"pgregory.net/rapid"

	"pincer/internal/support/property"
)

func TestUnsettingItemsAtOnceEqualsOneByOne(t *testing.T) {
	gap := rapid.SampledFrom([]string{"", " ", "\n", "\n  ", "\r\n\t", " // note\n  ", " /* a, b */ "})
	property.Check(t, func(t *rapid.T) {
		unwanted := rapid.SliceOfN(rapid.Bool(), 1, 6).Draw(t, "unwanted")
		text := []byte("{list: [")
		for i := range unwanted {
			text = fmt.Appendf(text, "%s{n: %d}%s", gap.Draw(t, "before"), i, gap.Draw(t, "after"))
			if i < len(unwanted)-1 || rapid.Bool().Draw(t, "last comma") {
				text = append(text, ',')
			}
		}
		want := fmt.Appendf(text, "%s]}", gap.Draw(t, "end"))
		got, err := UnsetItems(want, Path{{Key: "list"}}, func(i int) bool { return unwanted[i] })
		for i, gone := range slices.Backward(unwanted) {
			if gone && err == nil {
				want, err = Unset(want, Path{{Key: "list"}, Item(i)})
			}
		}
		if err != nil || string(got) != string(want) {
			t.Fatalf("got %q, want %q: %v", got, want, err)
		}
	})
}
