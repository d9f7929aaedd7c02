package channeltest

import (
	"reflect"
	"strings"
	"testing"

	"pincer/internal/channel"
	"pincer/internal/chat"
)

// Must ends the test unless err is nil.
func Must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// WantEqual compares deeply.
func WantEqual[T any](t testing.TB, got, want T) {
	t.Helper()
	if !reflect.DeepEqual(got, want) {
		t.Errorf("got %+v, want %+v", got, want)
	}
}

// WantFailure checks an error's kind, and that its text or remedy has words.
func WantFailure(t testing.TB, err error, kind channel.Failure, words string) {
	t.Helper()
	if err == nil {
		t.Fatalf("no error, want one with %q", words)
	}
	if f := channel.Classify(err); f.Kind != kind || !strings.Contains(f.Error()+f.Remedy, words) {
		t.Errorf("got %q (%q) of kind %v, want %q of kind %v", f, f.Remedy, f.Kind, words, kind)
	}
}

// WantDeletion checks that got withdraws original.
func WantDeletion(t testing.TB, got, original chat.Inbound) {
	t.Helper()
	if !got.Withdraws(&original) || got.Origin != original.Origin || got.Peer != original.Peer || got.Text != "" {
		t.Errorf("got %+v, want the deletion of %+v", got, original)
	}
}
