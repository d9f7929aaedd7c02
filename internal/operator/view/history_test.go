package view_test

import (
	"fmt"
	"slices"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"pincer/internal/agent/prompt"
	"pincer/internal/config/configtest"
	"pincer/internal/operator/view"
	"pincer/internal/store"
	"pincer/internal/support/property"
)

// newReader returns a reader of a main session with count numbered messages, and silent answers between them.
func newReader(t testing.TB, count int) view.Reader {
	cfg := configtest.Load(t, `{}`)
	reader := view.NewReader(cfg)
	reader.Open = &store.AgentDBs{Opened: func(*store.DB) error { return nil }}
	db, err := reader.Open.Open(cfg.Agents.Default.Dir)
	if err != nil {
		t.Fatal(err)
	}
	t.Cleanup(func() { db.Close() })
	var messages []store.Message
	for i := range count {
		if messages = append(messages, store.Message{Role: store.User, Text: strconv.Itoa(i)}); i%10 == 0 {
			messages = append(messages, store.Message{Role: store.Assistant, Text: prompt.Silence})
		}
	}
	err = db.Write(func(tx *store.Tx) error {
		session := &store.Session{Key: "agent:main:main"}
		if err := tx.SaveSession(session, time.Now()); err != nil {
			return err
		}
		return tx.Append(session, messages...)
	})
	if err != nil {
		t.Fatal(err)
	}
	return reader
}

func TestPagingEitherWayHasNoGapsOrRepeats(t *testing.T) {
	const count = 30
	reader := newReader(t, count)
	property.Check(t, func(t *rapid.T) {
		var q view.PageQuery
		if rapid.Bool().Draw(t, "forwards") {
			q.After = new(int64)
		}
		var all []view.Message
		for more := true; more; {
			q.Limit = rapid.IntRange(1, count+1).Draw(t, "limit")
			page, err := reader.History(q)
			if err != nil || len(page.Messages) == 0 || len(page.Messages) > q.Limit {
				t.Fatalf("got %+v, %v", page, err)
			}
			if more = page.HasMore; q.After != nil {
				all, q.After = append(all, page.Messages...), &page.Messages[len(page.Messages)-1].ID
			} else {
				all, q.Before = slices.Concat(page.Messages, all), page.Messages[0].ID
			}
		}
		for i, m := range all {
			if len(all) != count || m.Content[0].Text != strconv.Itoa(i) {
				t.Fatalf("message %d of %d is %+v", i, len(all), m)
			}
		}
	})
}

func BenchmarkOpenSession(b *testing.B) {
	for _, count := range []int{50, 50_000} {
		reader := newReader(b, count)
		b.Run(fmt.Sprint(count, " messages"), func(b *testing.B) {
			for b.Loop() {
				if page, err := reader.History(view.PageQuery{Limit: 50}); err != nil || len(page.Messages) != 50 {
					b.Fatal(len(page.Messages), err)
				}
			}
		})
	}
}
