package store

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"
)

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func openAgent(t testing.TB) (*DB, string) {
	t.Helper()
	path := AgentDB.In(filepath.Join(t.TempDir(), "odd #?% name"))
	db, err := Open(path, AgentDB)
	must(t, err)
	t.Cleanup(func() { must(t, db.Close()) })
	return db, path
}

func TestEveryCommitIsFlushed(t *testing.T) {
	db, path := openAgent(t)
	must(t, db.Close())
	db, err := Open(path, AgentDB)
	must(t, err)
	defer db.Close()
	for pragma, want := range map[string]string{"synchronous": "2", "journal_mode": "wal"} {
		got, err := Get(db, func(tx *Tx) ([]string, error) { return collect(tx, scanColumn[string], "PRAGMA "+pragma) })
		if err != nil || got[0] != want {
			t.Errorf("%s = %v, %v; want %s", pragma, got, err, want)
		}
	}
}

func TestAFailingWriteSpoilsNoOtherInItsCommit(t *testing.T) {
	db, _ := openAgent(t)
	errOdd := errors.New("odd")
	var writers sync.WaitGroup
	for i := range 100 {
		writers.Go(func() {
			err := db.Write(func(tx *Tx) error {
				if err := tx.Enqueue(&Job{SessionKey: "s", Event: fmt.Sprint(i % 2)}); err != nil || i%2 == 0 {
					return err
				}
				return errOdd
			})
			if errors.Is(err, errOdd) != (i%2 == 1) {
				t.Errorf("write %d: %v", i, err)
			}
		})
	}
	writers.Wait()
	jobs, err := Get(db, func(tx *Tx) ([]Job, error) { return tx.Jobs("s", -1) })
	must(t, err)
	if len(jobs) != 50 || strings.Contains(fmt.Sprint(jobs[0].Event, jobs[49].Event), "1") {
		t.Errorf("%d jobs were stored, want the 50 even ones", len(jobs))
	}
}

func TestWhatArrivesWhileTheDatabaseIsBusyIsAnsweredEachAloneAndBeforeItCloses(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, path := openAgent(t)
		note := func(tx *Tx) error { return tx.SeeAgain("waited", time.Now()) }
		look := func(tx *Tx) error { _, err := tx.Seen("waited"); return err }
		release, refusal := make(chan struct{}), errors.New("refused")
		results := make([]error, 9)
		var calls sync.WaitGroup
		for i, call := range []func() error{
			func() error { return db.Read(func(*Tx) error { <-release; return nil }) },
			func() error { return db.Read(look) },
			func() error { return db.Read(func(*Tx) error { return refusal }) },
			func() error { return db.Read(look) },
			func() error { return db.Read(func(*Tx) error { panic("a fault") }) },
			func() error { return db.Read(look) },
			func() error { return db.Write(note) },
			db.Close,
			func() error { return db.Write(note) },
		} {
			calls.Go(func() { results[i] = call() })
			synctest.Wait()
		}
		close(release)
		calls.Wait()
		for i, want := range []string{"<nil>", "<nil>", "refused", "<nil>", "a fault", "<nil>", "<nil>", "<nil>", "closed"} {
			if !strings.Contains(fmt.Sprint(results[i]), want) {
				t.Errorf("call %d gave %v, want %s", i, results[i], want)
			}
		}
		var seen bool
		must(t, Peek(path, AgentDB, func(db *DB) (err error) {
			seen, err = Get(db, func(tx *Tx) (bool, error) { return tx.Seen("waited") })
			return err
		}))
		if !seen {
			t.Error("the write that waited is not on disk")
		}
	})
}

func TestAFullDiskRefusesTheWriteAndRecovers(t *testing.T) {
	db, _ := openAgent(t)
	big := func(tx *Tx) error { return tx.Enqueue(&Job{SessionKey: "s", Instructions: strings.Repeat("x", 1<<20)}) }
	must(t, db.tx.exec("PRAGMA max_page_count = 30"))
	if err := db.Write(big); err == nil || !strings.Contains(err.Error(), "has space") {
		t.Fatalf("got %v, want an error with the remedy", err)
	}
	must(t, db.tx.exec("PRAGMA max_page_count = 100000"))
	must(t, db.Write(big))
}

func TestDequeueNeverTakesALaterJobWithTheSameRow(t *testing.T) {
	db, _ := openAgent(t)
	must(t, db.Write(func(tx *Tx) error {
		stopped, later := &Job{SessionKey: "s", Event: "stopped"}, &Job{SessionKey: "s", Event: "later"}
		must(t, tx.Enqueue(stopped))
		_, err := tx.Dequeue(stopped)
		must(t, errors.Join(err, tx.Enqueue(later)))
		if taken, _ := tx.Dequeue(stopped); taken || later.id != stopped.id {
			t.Errorf("taken = %v, with rows %d and %d", taken, stopped.id, later.id)
		}
		return nil
	}))
}

func TestAnUnknownDatabaseIsRefusedUnchanged(t *testing.T) {
	for change, want := range map[string]string{"PRAGMA user_version = 999": "newer pincer", "PRAGMA application_id = 0": "not a pincer database"} {
		db, path := openAgent(t)
		must(t, errors.Join(db.tx.exec(change), db.Close()))
		before, err := os.ReadFile(path)
		must(t, err)
		if _, err = Open(path, AgentDB); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("after %s: %v", change, err)
		}
		if after, _ := os.ReadFile(path); !bytes.Equal(before, after) {
			t.Errorf("after %s the file was changed", change)
		}
	}
}

func TestPeekCreatesNothing(t *testing.T) {
	dir := t.TempDir()
	must(t, Peek(AgentDB.In(dir), AgentDB, func(*DB) error { return errors.New("looked at nothing") }))
	if entries, _ := os.ReadDir(dir); len(entries) > 0 {
		t.Errorf("left %v", entries)
	}
}

func TestHistory(t *testing.T) {
	db, _ := openAgent(t)
	session := &Session{Key: "s"}
	must(t, db.Write(func(tx *Tx) error {
		return errors.Join(tx.SaveSession(session, time.Now()), tx.Append(session,
			Message{Role: User, Text: "covered"},
			Message{Role: Summary, Text: "stale", Details: Details{Covers: 1}},
			Message{Role: User, Text: "also covered"},
			Message{Role: User, Text: "typed", Prompt: "kept"},
			Message{Role: Summary, Text: "sum", Details: Details{Covers: 3}},
			Message{Role: User, Text: "another's", Partition: "other"},
			Message{Role: Assistant, Text: "last"},
		))
	}))
	for maxBytes, want := range map[int][]string{100: {"sum", "kept", "last", "whole"}, 8: {"sum", "last"}, 3: nil} {
		var got []string
		must(t, db.Read(func(tx *Tx) error {
			history, whole, err := tx.History(session, "", maxBytes)
			for _, m := range history {
				got = append(got, m.ForModel())
			}
			if whole {
				got = append(got, "whole")
			}
			return err
		}))
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("within %d bytes (-want +got):\n%s", maxBytes, diff)
		}
	}
}

// A turn must cost the same however many sessions there are.
func TestNoStatementOfATurnScansATable(t *testing.T) {
	db, _ := openAgent(t)
	must(t, db.Write(func(tx *Tx) error {
		job, now := &Job{SessionKey: "s"}, time.Now()
		session, err := tx.Session("s")
		_, seenErr := tx.FirstSight("e", now)
		must(t, errors.Join(err, seenErr, tx.AddPending("c", &job.Message), tx.TrimPending("c", 1), tx.Enqueue(job), tx.SaveSession(session, now)))
		_, pendingErr := tx.TakePending("c", 1)
		_, jobsErr := tx.Jobs("s", 1)
		_, _, historyErr := tx.History(session, "", 1)
		_, err = tx.Dequeue(job)
		_, _, nextErr := tx.NextJobs("s", 1)
		_, _, sendErr := tx.Restraints("s")
		reply := &Reply{}
		return errors.Join(err, pendingErr, jobsErr, historyErr, nextErr, sendErr, tx.NoteChat("s", &job.Message), tx.AddReply(reply), tx.SaveProgress(reply))
	}))
	for query := range db.tx.statements {
		rows, err := db.tx.conn.QueryContext(t.Context(), "EXPLAIN QUERY PLAN "+query, make([]any, 8)...)
		must(t, err)
		for rows.Next() {
			var step string
			must(t, rows.Scan(new(int), new(int), new(int), &step))
			if strings.HasPrefix(step, "SCAN") || strings.Contains(step, "TEMP B-TREE") {
				t.Errorf("%s: %s", query, step)
			}
		}
		must(t, errors.Join(rows.Err(), rows.Close()))
	}
}
