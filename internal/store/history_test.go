package store

import (
	"fmt"
	"math/rand/v2"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
)

func TestARememberedHistoryEqualsOneReadAfresh(t *testing.T) {
	db, path := openAgent(t)
	random := rand.New(rand.NewPCG(1, 1))
	session := &Session{Key: "s"}
	must(t, db.Write(func(tx *Tx) error { return tx.SaveSession(session, time.Now()) }))
	for step := range 150 {
		m := Message{Role: User, Text: fmt.Sprint("message ", step), Partition: []string{"", "", "other"}[random.IntN(3)]}
		must(t, db.Write(func(tx *Tx) error {
			switch random.IntN(20) {
			case 0, 1:
				m.Role, m.Covers = Summary, random.Int64N(int64(step+1))
			case 2:
				must(t, tx.exec(`DELETE FROM messages`))
			}
			return tx.Append(session, m)
		}))
		limit := []int{60, 1 << 20, 1 << 20}[random.IntN(3)]
		read := func(tx *Tx) ([]Message, error) {
			history, _, err := tx.History(session, "", limit)
			return history, err
		}
		got, err := Get(db, read)
		must(t, err)
		must(t, Peek(path, AgentDB, func(fresh *DB) error {
			want, err := Get(fresh, read)
			if diff := cmp.Diff(want, got); diff != "" {
				t.Fatalf("step %d (-want +got):\n%s", step, diff)
			}
			return err
		}))
		clear(got) // callers may do as they like with their copy
	}
}
