package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pincer/internal/chat"
)

func TestSalvageLosesOnlyTheRowsOnTheDamagedPages(t *testing.T) {
	const rows, pageSize = 3000, 4096
	db, path := openAgent(t)
	mark := func(i int) string { return fmt.Sprintf("row-%04d.", i) }
	must(t, db.Write(func(tx *Tx) (err error) {
		for i := range rows {
			err = errors.Join(err, tx.exec(`INSERT INTO pending (chat, body) VALUES ('c', ?)`, `"`+mark(i)+`"`))
		}
		return err
	}))
	must(t, db.Close())
	data, err := os.ReadFile(path)
	must(t, err)
	left := rows
	for _, i := range []int{0, 1000, 2000, rows - 1} {
		page := data[bytes.LastIndex(data, []byte(mark(i)))/pageSize*pageSize:][:pageSize]
		left -= bytes.Count(page, []byte(`"row-`))
		clear(page)
	}
	must(t, os.WriteFile(path, data, 0o600))

	salvaged, _, err := Repair(path, AgentDB)
	must(t, errors.Join(err, Check(path, true)))
	if salvaged.Rows != left || left == rows || !slices.Equal(salvaged.Incomplete, []string{"pending"}) {
		t.Errorf("%s, where %d are left", salvaged, left)
	}
}

func TestHeldMessagesOutliveATornLineAndARefusal(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "held")
	hold := func(id string) {
		must(t, OpenHeld(dir).Add("main", []HeldMessage{{Message: chat.Inbound{EventID: id}}}))
	}
	release := func(refuse string) (taken []string) {
		err := OpenHeld(dir).Release("main", func(m HeldMessage) error {
			if m.Message.EventID == refuse {
				return errors.New("refused")
			}
			taken = append(taken, m.Message.EventID)
			return nil
		})
		if (err != nil) != (refuse != "") {
			t.Errorf("refusing %q gave %v", refuse, err)
		}
		return taken
	}
	hold("a")
	path := filepath.Join(dir, "main.jsonl")
	data, err := os.ReadFile(path)
	must(t, errors.Join(err, os.WriteFile(path, append(data, `{"self":{"id`...), 0o600)))
	hold("b")
	hold("c")
	got := strings.Join(slices.Concat(release("b"), release(""), release("")), " ")
	if got != "a c b" {
		t.Errorf("got %q", got)
	}
}

func TestAGarbledRowThatAnUpgradeWouldIndexIsDamageThatCanBeRepaired(t *testing.T) {
	path := AgentDB.In(t.TempDir())
	must(t, os.WriteFile(path, nil, 0o600))
	must(t, visit(path, "mode=rw", func(tx *Tx) error {
		return errors.Join(apply(tx, 0, AgentDB.migrations()[:13]),
			tx.exec(`INSERT INTO inbox (session_key, event, state, body) VALUES ('s', 'bad', 'waiting', '{"sour'), ('s', 'good', 'waiting', '{}')`))
	}))
	if _, err := Open(path, AgentDB); !errors.Is(err, ErrDamaged) {
		t.Fatalf("opening gave %v", err)
	}
	_, _, err := Repair(path, AgentDB)
	must(t, err)
	db, err := Open(path, AgentDB)
	must(t, err)
	defer db.Close()
	if jobs, err := Get(db, func(tx *Tx) ([]Job, error) { return tx.Jobs("s", -1) }); len(jobs) != 1 {
		t.Errorf("%d jobs are left: %v", len(jobs), err)
	}
}
