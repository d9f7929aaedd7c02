package deliver

import (
	"strings"
	"testing"
	"unicode/utf8"
)

func TestADraftRendersOnlyTheStartOfALongAnswer(t *testing.T) {
	long := strings.Repeat("€", 1<<20)
	got := opening(long)
	if len(got) < 40_000 || len(got) > 1<<17 || !strings.HasPrefix(long, got) || !utf8.ValidString(got) {
		t.Errorf("got %d bytes, which end in %q", len(got), got[max(len(got)-6, 0):])
	}
	if got := opening("short"); got != "short" {
		t.Errorf("got %q", got)
	}
}
