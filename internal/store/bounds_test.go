package store

import (
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pincer/internal/chat"
)

func TestTheOldestContextOfAllChatsGoesFirst(t *testing.T) {
	db, _ := openAgent(t)
	must(t, db.Write(func(tx *Tx) error {
		for _, key := range []string{"a", "b", "a"} {
			if err := tx.AddPending(key, &chat.Inbound{}); err != nil {
				return err
			}
		}
		return tx.CapPending(2, time.Time{})
	}))
	left, err := Get(db, func(tx *Tx) ([]string, error) {
		return collect(tx, scanColumn[string], `SELECT group_concat(chat ORDER BY id) FROM pending`)
	})
	if err != nil || left[0] != "b,a" {
		t.Errorf("got %v, %v", left, err)
	}
}

func TestTheWALShrinksAfterALargeWrite(t *testing.T) {
	db, path := openAgent(t)
	for _, size := range []int{10 << 20, 1} {
		must(t, db.Write(func(tx *Tx) error { return tx.exec(`INSERT INTO outbox (body) VALUES (hex(zeroblob(?)))`, size/2) }))
	}
	info, err := os.Stat(path + "-wal")
	must(t, err)
	if info.Size() > 8<<20 {
		t.Errorf("the WAL has %d bytes", info.Size())
	}
}

func TestAPanicInATransactionLeavesTheDatabaseUsable(t *testing.T) {
	db, _ := openAgent(t)
	for _, transact := range []func(func(*Tx) error) error{db.Read, db.Write} {
		if err := transact(func(*Tx) error { panic("a bug") }); err == nil {
			t.Error("the panic went unreported")
		}
		must(t, db.Write(func(tx *Tx) error { return tx.CapPending(1, time.Time{}) }))
	}
}

func TestOldEventsAreForgottenAcrossBatches(t *testing.T) {
	db, _ := openAgent(t)
	must(t, db.Write(func(tx *Tx) error {
		return tx.exec(`WITH RECURSIVE n(i) AS (SELECT 1 UNION ALL SELECT i + 1 FROM n WHERE i < ?) INSERT INTO seen SELECT 'e' || i, i % 2 FROM n`, 2*seenBatch+2)
	}))
	must(t, db.ForgetSeen(t.Context(), time.UnixMilli(1)))
	left, err := Get(db, func(tx *Tx) ([]int, error) { return collect(tx, scanColumn[int], `SELECT at FROM seen`) })
	if err != nil || len(left) != seenBatch+1 || slices.Contains(left, 0) {
		t.Errorf("%d are left, want the %d new ones: %v", len(left), seenBatch+1, err)
	}
}

func TestTheNewestSessionsAreFoundWithoutReadingTheRest(t *testing.T) {
	db, _ := openAgent(t)
	must(t, db.Read(func(tx *Tx) error {
		_, _, err := tx.Sessions(time.Time{}, 1)
		return err
	}))
	for query := range db.tx.statements {
		if !strings.Contains(query, "FROM sessions") {
			continue
		}
		var step string
		must(t, db.tx.conn.QueryRowContext(t.Context(), "EXPLAIN QUERY PLAN "+query, 0, 1).Scan(new(int), new(int), new(int), &step))
		if !strings.Contains(step, "sessions_by_time") {
			t.Errorf("%s: %s", query, step)
		}
	}
}
