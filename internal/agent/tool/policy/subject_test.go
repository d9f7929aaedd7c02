package policy

import (
	"regexp"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pincer/internal/support/property"
)

func TestPatternsAgreeWithRegexps(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		pattern, name := rapid.StringMatching(`[ab/*]{0,5}`).Draw(t, "pattern"), rapid.StringMatching(`[ab/]{0,5}`).Draw(t, "name")
		if want := regexp.MustCompile("^" + strings.ReplaceAll(pattern, "*", ".*") + "$").MatchString(name); matches(pattern, name) != want {
			t.Fatalf("want %v", want)
		}
	})
}
