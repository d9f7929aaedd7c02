package store

import (
	"bytes"
	"errors"
	"fmt"
	"math/rand/v2"
	"os"
	"slices"
	"strings"
	"testing"
	"testing/synctest"

	"pincer/internal/chat"
)

func wantErased(t *testing.T, path, trace string) {
	t.Helper()
	for _, file := range Files(path) {
		data, _ := os.ReadFile(file) // not all of them exist
		if bytes.Contains(data, []byte(trace)) {
			t.Errorf("%q is still in %s", trace, file)
		}
	}
}

// Each deletion makes SQLite move the rows of the sessions that are deleted later.
func TestScrubbingLeavesNoCopyOfARowThatWasMoved(t *testing.T) {
	const sessions = 8
	db, path := openAgent(t)
	random := rand.New(rand.NewPCG(1, 2))
	word := func(i int) string { return fmt.Sprintf("secret%dword ", i) }
	key := func(i int) chat.SessionKey { return chat.SessionKey(fmt.Sprint("agent:a:direct:55501", i)) }
	for i := range sessions {
		say(t, db, key(i))
	}
	var kept int
	must(t, db.Write(func(tx *Tx) error {
		for range 1000 {
			i, length := random.IntN(sessions), 1+random.IntN(40)
			if random.IntN(50) == 0 {
				length = 1000 // over several pages
			}
			if i == sessions-1 {
				kept++
			}
			session, err := tx.Session(key(i))
			if err := errors.Join(err, tx.Append(session, Message{Role: User, Text: strings.Repeat(word(i), length)})); err != nil {
				return err
			}
		}
		return nil
	}))
	must(t, db.Index(t.Context()))
	for i := range sessions - 1 {
		erase(t, db, key(i))
		must(t, db.Scrub())
		wantErased(t, path, fmt.Sprint(i, "word"))
	}
	must(t, Check(path, true))
	left, err := Get(db, func(tx *Tx) (int, error) {
		return first[int](tx, `SELECT count(*) FROM messages WHERE replace(text, ?, '') = ''`, word(sessions-1))
	})
	if left != kept {
		t.Errorf("%d of %d messages are left whole, %v", left, kept, err)
	}
}

// Deleting much makes FTS5 begin a merge, which copies the words of the messages that are deleted next.
func TestScrubbingLeavesNoWordThatAMergeUnderWayHadCopied(t *testing.T) {
	db, path := openAgent(t)
	random := rand.New(rand.NewPCG(1, 2))
	for _, key := range []chat.SessionKey{"kept", "gone"} {
		var texts []string
		for range indexRows {
			var text strings.Builder
			for range 10 {
				fmt.Fprint(&text, random.Uint64(), key, "word ")
			}
			texts = append(texts, text.String())
		}
		say(t, db, key, texts...)
	}
	bury(t, db)
	must(t, db.Write(func(tx *Tx) error { // the merge is begun, and then left to the purge
		return tx.exec(`INSERT INTO search_words (search_words, rank) VALUES ('automerge', 0), ('deletemerge', 0), ('merge', -8)`)
	}))
	erase(t, db, "gone")
	must(t, db.Scrub())
	wantErased(t, path, "goneword")
	must(t, Check(path, true))
}

func TestDeletingLeavesAllMergingToThePurge(t *testing.T) {
	db, _ := openAgent(t)
	say(t, db, "gone", slices.Repeat([]string{"word"}, 4*indexRows)...)
	must(t, db.Index(t.Context()))
	segments := func() []int {
		ids, err := Get(db, func(tx *Tx) ([]int, error) {
			return collect(tx, scanColumn[int], `SELECT DISTINCT segid FROM search_words_idx`)
		})
		must(t, err)
		return ids
	}
	before := segments()
	erase(t, db, "gone")
	if after := segments(); len(before) == 0 || !slices.Equal(before, after) {
		t.Errorf("the index had the segments %v, and now has %v", before, after)
	}
}

func TestPurgesDoNotRaiseTheIndexsLevelsWithoutEnd(t *testing.T) {
	const mostLevels = 64 // that FTS5 keeps when it gathers segments
	db, _ := openAgent(t)
	must(t, db.alone(func(tx *Tx) error { return tx.exec(`PRAGMA synchronous = OFF`) }))
	say(t, db, "a", slices.Repeat([]string{"word"}, indexRows)...)
	must(t, db.Index(t.Context()))
	for id := range mostLevels + 20 {
		must(t, db.Write(func(tx *Tx) error { return tx.exec(`DELETE FROM messages WHERE id = ?`, id+1) }))
		must(t, db.purgeIndex())
	}
	structure, err := Get(db, func(tx *Tx) ([]byte, error) {
		return first[[]byte](tx, `SELECT block FROM search_words_data WHERE id = 10`)
	})
	must(t, err)
	if levels := structure[8]; levels > mostLevels+5 { // the count follows a cookie and a version
		t.Errorf("the index has %d levels", levels)
	}
}

func TestPagesAreNotClearedWhereAutoVacuumHasItsOwn(t *testing.T) {
	db, path := openAgent(t)
	say(t, db, "a", "zyzzyva")
	must(t, db.alone(func(tx *Tx) error { return errors.Join(tx.exec(`PRAGMA auto_vacuum = FULL`), tx.exec(`VACUUM`)) }))
	erase(t, db, "a")
	if err := db.Scrub(); err == nil || !strings.Contains(err.Error(), "auto_vacuum") {
		t.Errorf("got %v", err)
	}
	must(t, db.Compact())
	wantErased(t, path, "zyzzyva")
	must(t, db.Scrub())
}

func TestScrubbingWaitsForAReaderWhileWritesGoOn(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		db, path := openAgent(t)
		say(t, db, "a", "zyzzyva")
		scrubbed := make(chan error)
		must(t, Peek(path, AgentDB, func(reader *DB) error {
			return reader.Read(func(tx *Tx) error {
				_, err := tx.Session("a")
				erase(t, db, "a")
				go func() { scrubbed <- db.Scrub() }()
				synctest.Wait()
				say(t, db, "b", "apples")
				return err
			})
		}))
		must(t, <-scrubbed)
		wantErased(t, path, "zyzzyva")
	})
}

func TestAnUpgradeClearsWhatAnOlderPincerDeleted(t *testing.T) {
	path := AgentDB.In(t.TempDir())
	must(t, os.WriteFile(path, nil, 0o600))
	must(t, visit(path, "mode=rw", func(tx *Tx) error {
		return errors.Join(apply(tx, 0, AgentDB.migrations()[:2]), tx.exec(`PRAGMA secure_delete = 0`),
			tx.exec(`INSERT INTO imports VALUES ('k', json_quote(?))`, strings.Repeat("zyzzyva ", 50_000)), tx.exec(`DELETE FROM imports`))
	}))
	db, err := Open(path, AgentDB)
	must(t, err)
	defer db.Close()
	wantErased(t, path, "zyzzyva")
}

func TestALongSessionIsShortenedFromItsStart(t *testing.T) {
	db, _ := openAgent(t)
	say(t, db, "kept", "apples")
	say(t, db, "long", append(slices.Repeat([]string{"-"}, 2*deleteRows), "pears")...)
	if deleted, err := db.ShortenSession("long"); deleted != 2*deleteRows {
		t.Errorf("%d were deleted, %v", deleted, err)
	}
	wantFound(t, db, "apples", "kept: apples")
	wantFound(t, db, "pears", "long: pears")
}
