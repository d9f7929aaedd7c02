package e2e

import (
	"slices"
	"strings"
	"testing"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func wantEqual[T comparable](t testing.TB, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Fatalf("%s: got %+v, want %+v", what, got, want)
	}
}

func containsAll(text string, parts []string) bool {
	return !slices.ContainsFunc(parts, func(part string) bool { return !strings.Contains(text, part) })
}

func wantContains(t testing.TB, text string, parts ...string) {
	t.Helper()
	if !containsAll(text, parts) {
		t.Errorf("want all of %q in:\n%s", parts, text)
	}
}

func wantLacks(t testing.TB, text string, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if strings.Contains(text, part) {
			t.Errorf("want no %q in:\n%s", part, text)
		}
	}
}

// wantOnceInOrder checks that each part occurs exactly once, after the one before.
func wantOnceInOrder(t testing.TB, text string, parts ...string) {
	t.Helper()
	previous := -1
	for _, part := range parts {
		at := strings.Index(text, part)
		if at <= previous || strings.Count(text, part) != 1 {
			t.Errorf("want %q once each and in order, but %q is not, in:\n%s", parts, part, text)
			return
		}
		previous = at
	}
}

func wantNoCrash(t testing.TB, output string) {
	t.Helper()
	wantLacks(t, output, "WARNING: DATA RACE", "panic: ", "fatal error: ", "panicked")
}
