package secret_test

import (
	"crypto/sha256"
	"encoding/json"
	"fmt"
	"log/slog"
	"net/url"
	"slices"
	"strings"
	"sync"
	"testing"

	"pgregory.net/rapid"

	"pincer/internal/support/property"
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

func TestProseSparesOnlyWhatCouldBeAWord(t *testing.T) {
	var r secret.Redactor
	r.Add("lm-studio", "20240101", "tr0ub4dor")
	if got := r.RedactProse("lm-studio 20240101 tr0ub4dor"); got != "lm-studio 20240101 [redacted]" {
		t.Error(got)
	}
}

func TestSamplingMissesNoCredential(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var r secret.Redactor
		keys := rapid.SliceOfN(rapid.StringMatching(`[ab]{12,30}`), 1, 4).Draw(t, "keys")
		for _, key := range keys {
			r.Add(secret.Value(key))
		}
		around := rapid.StringMatching(`[abc]{0,40}`)
		text := around.Draw(t, "before") + keys[0][rapid.IntRange(0, 1).Draw(t, "cut"):] + around.Draw(t, "after")
		want := slices.ContainsFunc(keys, func(key string) bool { return strings.Contains(text, key) })
		if r.InProse(text) != want {
			t.Fatalf("InProse(%q) is not %v", text, want)
		}
	})
}

func BenchmarkLongHistory(b *testing.B) {
	var r secret.Redactor
	for i := range 30 {
		r.Add(secret.Value(fmt.Sprintf("sk-%x", sha256.Sum256([]byte{byte(i)}))))
	}
	r.Add("the-model-key")
	history := strings.Repeat("Please ask the model about https://example.com/page, and note the key points.\n", 5000)
	b.SetBytes(int64(len(history)))
	for b.Loop() {
		r.RedactProse(history)
	}
}

func FuzzInVariable(f *testing.F) {
	f.Add("DATABASE_URL", "postgres://app:s3cret-word@db/app?token=abcdefgh&=")
	f.Add("Authorization", "Bearer sk-0123456789abcdef")
	f.Fuzz(func(t *testing.T, name, value string) {
		found := secret.InVariable(name, value)
		for _, v := range secret.InSetting(name, value) {
			if !slices.Contains(found, v) {
				t.Errorf("%q counts in a setting but not in a variable", string(v))
			}
		}
	})
}
