package server

import (
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pincer/internal/chat"
)

func TestALongTextIsShownLessOftenAndNeverLost(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		more, tool := chat.Event{Kind: chat.Writing, Text: "more"}, chat.Event{Kind: chat.ToolStarted}
		r := run{shown: "short", shownAt: time.Now()}
		want := func(e chat.Event, want ...chat.Event) {
			t.Helper()
			if got := r.pace(e); !slices.Equal(got, want) {
				t.Errorf("got %v, want %v", got, want)
			}
		}
		want(more, more)
		r.shown = strings.Repeat("a", 500_000)
		want(more)
		want(tool, more, tool)
		want(more)
		time.Sleep(time.Second)
		want(more, more)
		want(tool, tool)
	})
}
