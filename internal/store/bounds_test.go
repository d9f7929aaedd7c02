package store

import (
	"os"
	"testing"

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
		return tx.CapPending(2)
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

func TestAPanicInAReadLeavesTheDatabaseUsable(t *testing.T) {
	db, _ := openAgent(t)
	defer func() {
		_ = recover()
		must(t, db.Write(func(tx *Tx) error { return tx.CapPending(1) }))
	}()
	must(t, db.Read(func(*Tx) error { panic("a bug") }))
}
