package secret_test

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"net/url"
	"strings"
	"sync"
	"testing"

	"pincer/internal/support/secret"
)

func TestValueIsNeverPrinted(t *testing.T) {
	settings := struct{ Key secret.Value }{"hunter2"}
	var out strings.Builder
	for _, verb := range []string{"%v", "%+v", "%#v", "%s", "%q", "%d"} {
		fmt.Fprintf(&out, verb, settings)
	}
	if err := json.NewEncoder(&out).Encode(settings); err != nil {
		t.Fatal(err)
	}
	slog.New(slog.NewTextHandler(&out, nil)).Info("", "key", settings.Key, "settings", settings)
	if strings.Contains(out.String(), "hunter2") {
		t.Error(out.String())
	}
}

func TestRedact(t *testing.T) {
	const awkward = `p@ss "w/rd`
	var r secret.Redactor
	if got := r.Redact("abcdef"); got != "abcdef" {
		t.Errorf("an empty redactor gives %q", got)
	}
	r.Add("abcdef", "", "none")
	r.Add("abcdef-longer", awkward)
	for text, want := range map[string]string{
		"abcdef abcdef-longer":     "[redacted] [redacted]",
		"none":                     "none",
		url.QueryEscape(awkward):   "[redacted]",
		url.PathEscape(awkward):    "[redacted]",
		fmt.Sprintf("%q", awkward): `"[redacted]"`,
	} {
		if got := r.Redact(text); got != want {
			t.Errorf("Redact(%q) = %q, want %q", text, got, want)
		}
	}
}

func TestConcurrentAddsForgetNothing(t *testing.T) {
	var r secret.Redactor
	var adders sync.WaitGroup
	for i := range 8 {
		adders.Go(func() {
			key := fmt.Sprint("secret", i)
			if r.Add(secret.Value(key)); r.Redact(key) == key {
				t.Errorf("%s is not masked", key)
			}
		})
	}
	adders.Wait()
}
