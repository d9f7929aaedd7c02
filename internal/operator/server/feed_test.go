package server

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"pincer/internal/gateway"
)

func TestFeedOfAStalledClientStaysSmall(t *testing.T) {
	feed := gateway.NewFeed()
	changed, tool := gateway.Event{SessionKey: "s"}, gateway.Event{Kind: gateway.ToolStarted, SessionKey: "s", Run: "r"}
	writing := func(n int) gateway.Event {
		return gateway.Event{Kind: gateway.Writing, SessionKey: "s", Run: "r", Text: strconv.Itoa(n)}
	}
	for i := range 10_000 {
		feed.Add(writing(i))
		feed.Add(changed)
	}
	feed.Add(tool)
	feed.Add(writing(0))
	if got, err := feed.Take(); err != nil || !slices.Equal(got, []gateway.Event{writing(9999), changed, tool, writing(0)}) {
		t.Fatal(got, err)
	}

	for range 10_000 {
		feed.Add(tool)
	}
	if _, err := feed.Take(); !errors.Is(err, gateway.ErrBacklog) {
		t.Fatalf("got %v, want the backlog reported", err)
	}
}
