package disk

import (
	"path/filepath"
	"testing"

	"pgregory.net/rapid"

	"pincer/internal/support/property"
)

func TestBelowAgreesWithRel(t *testing.T) {
	path := rapid.StringMatching(`/?((a|ab|A|\.|\.\.|)/){0,3}(a|ab|\.\.|)`)
	property.Check(t, func(t *rapid.T) {
		dir, path := path.Draw(t, "dir"), path.Draw(t, "path")
		want, err := filepath.Rel(dir, path)
		if got, inside := Below(dir, path); inside != (err == nil && filepath.IsLocal(want)) || inside && got != want {
			t.Fatalf("got %q, %t, but Rel gives %q, %v", got, inside, want, err)
		}
	})
}
