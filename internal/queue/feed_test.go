package queue_test

import (
	"errors"
	"slices"
	"strconv"
	"testing"

	"pincer/internal/chat"
	"pincer/internal/queue"
)

func TestFeedOfAStalledClientStaysSmall(t *testing.T) {
	feed := queue.NewFeed()
	changed, tool := chat.Event{SessionKey: "s"}, chat.Event{Kind: chat.ToolStarted, SessionKey: "s", Run: "r"}
	writing := func(n int) chat.Event {
		return chat.Event{Kind: chat.Writing, SessionKey: "s", Run: "r", Text: strconv.Itoa(n)}
	}
	for i := range 10_000 {
		feed.Add(writing(i))
		feed.Add(changed)
	}
	feed.Add(tool)
	feed.Add(writing(0))
	if got, err := feed.Take(); err != nil || !slices.Equal(got, []chat.Event{writing(9999), changed, tool, writing(0)}) {
		t.Fatal(got, err)
	}

	for range 10_000 {
		feed.Add(tool)
	}
	if _, err := feed.Take(); !errors.Is(err, queue.ErrBacklog) {
		t.Fatalf("got %v, want the backlog reported", err)
	}
}
