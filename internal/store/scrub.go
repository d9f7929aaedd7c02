package store

import (
	"bytes"
	"cmp"
	"context"
	"database/sql"
	"encoding/binary"
	"errors"
	"fmt"
	"time"
)

// Scrub leaves nothing that was deleted in the database's files. It works in
// short transactions, so that chats carry on between them.
//
// SQLite itself zeroes what it frees. That leaves the words in the search index,
// the old copies of rows that it has moved between pages, and the WAL.
func (db *DB) Scrub() error {
	if err := db.alone((*Tx).clearResidue); err != nil {
		return err
	}
	if err := db.purgeIndex(); err != nil {
		return err
	}
	// A write can make SQLite renumber a page, from ahead of a pass to behind it. That is
	// rare, and a page would have to escape each pass, so a few do where none is quiet.
	const passes = 4
	for range passes {
		if quiet, err := db.zeroAllGaps(); err != nil {
			return err
		} else if quiet {
			break
		}
	}
	return db.emptyWAL()
}

// zeroAllGaps passes over every page, and reports whether nothing else was written meanwhile.
func (db *DB) zeroAllGaps() (quiet bool, err error) {
	const firstPage = 2 // the one before holds only the schema
	quiet = true
	from, changes := firstPage, 0
	err = db.inBatches(func(tx *Tx) (bool, error) {
		before, beforeErr := tx.totalChanges()
		next, zeroErr := tx.zeroGaps(from)
		after, afterErr := tx.totalChanges()
		tx.AfterCommit(func() {
			quiet = quiet && (from == firstPage || before == changes)
			from, changes = next, after
		})
		return next > 0, cmp.Or(beforeErr, zeroErr, afterErr)
	})
	return quiet, err
}

// Compact erases as Scrub does, and also gives unused space back to the file system. Other work on the database waits meanwhile.
func (db *DB) Compact() error {
	if err := db.purgeIndex(); err != nil {
		return err
	}
	return db.alone((*Tx).rewrite)
}

// rewrite copies what is in use to new pages.
func (tx *Tx) rewrite() error {
	_, err := tx.conn.ExecContext(context.Background(), `PRAGMA auto_vacuum = NONE; VACUUM; DELETE FROM residue`)
	return cmp.Or(err, tx.checkpoint())
}

// alone runs statements that no transaction may be open for.
func (db *DB) alone(run func(*Tx) error) error {
	db.connMu.Lock()
	defer db.connMu.Unlock()
	if err := db.Damage(); err != nil {
		return err
	}
	return run(db.tx)
}

// clearResidue rewrites a file that an older pincer has left deleted text in.
func (tx *Tx) clearResidue() error {
	found, err := first[bool](tx, `SELECT count(*) FROM residue`)
	if !found {
		return err
	}
	return tx.rewrite()
}

var errBeingRead = errors.New("another program is reading the database")

// emptyWAL has to wait for readers, such as a search or a backup. Chats carry on between its tries.
func (db *DB) emptyWAL() error {
	const tries, pause = 50, 100 * time.Millisecond
	for try := 1; ; try++ {
		err := db.alone(func(tx *Tx) error {
			return cmp.Or(tx.setBusyTimeout(10*time.Millisecond), tx.checkpoint(), tx.setBusyTimeout(busyTimeout))
		})
		if !errors.Is(err, errBeingRead) || try == tries {
			return err
		}
		time.Sleep(pause)
	}
}

func (tx *Tx) setBusyTimeout(wait time.Duration) error {
	_, err := tx.conn.ExecContext(context.Background(), fmt.Sprint(`PRAGMA busy_timeout = `, wait.Milliseconds()))
	return err
}

// checkpoint moves the WAL into the database's file, and empties it.
func (tx *Tx) checkpoint() error {
	var busy bool // which is no error to SQLite
	err := tx.conn.QueryRowContext(context.Background(), `PRAGMA wal_checkpoint(TRUNCATE)`).Scan(&busy, new(int), new(int))
	if busy {
		return errBeingRead
	}
	return err
}

// zeroGaps clears the unused middle of a batch of pages. It returns the page that follows them, or 0 after the last.
func (tx *Tx) zeroGaps(from int) (next int, err error) {
	const (
		batch = 128
		// Beyond this, a page that starts with another's number could be taken for part of a tree. It is 128 GiB.
		maxPages = 2 << 24
	)
	last, countErr := first[int](tx, `PRAGMA page_count`)
	hasMaps, err := first[bool](tx, `SELECT auto_vacuum > 0 FROM pragma_auto_vacuum`)
	err = cmp.Or(countErr, err)
	switch {
	case err != nil:
		return 0, err
	case last >= maxPages:
		return 0, errors.New("the database is too large to be erased in place")
	case hasMaps: // so could the pages in which auto_vacuum lists the others
		return 0, errors.New("another program has turned on auto_vacuum in the database")
	}
	type page struct {
		number int
		data   []byte
	}
	var stale []page
	var data sql.RawBytes
	_, err = collect(tx, func(rows *sql.Rows, number *int) error {
		err := rows.Scan(number, &data)
		if gap := gapOf(data); bytes.Count(gap, []byte{0}) < len(gap) {
			stale = append(stale, page{*number, bytes.Clone(data)})
		}
		return err
	}, `WITH RECURSIVE batch(n) AS (SELECT ?1 UNION ALL SELECT n + 1 FROM batch WHERE n < ?2)
		SELECT pgno, data FROM batch CROSS JOIN sqlite_dbpage ON pgno = n`, from, min(from+batch-1, last))
	if err != nil {
		return 0, err
	}
	for _, p := range stale {
		clear(gapOf(p.data))
		if err := tx.exec(`UPDATE sqlite_dbpage SET data = ? WHERE pgno = ?`, p.data, p.number); err != nil {
			return 0, err
		}
	}
	if from+batch > last {
		return 0, nil
	}
	return from + batch, nil
}

// gapOf returns what lies between the cell pointers and the cells of a B-tree page, as
// https://sqlite.org/fileformat.html#b_tree_pages lays them out. Other pages have no gap.
func gapOf(page []byte) []byte {
	const interiorIndex, interiorTable, leafIndex, leafTable = 2, 5, 10, 13
	var header int
	switch {
	case len(page) == 0:
		return nil
	case page[0] == interiorIndex, page[0] == interiorTable:
		header = 12
	case page[0] == leafIndex, page[0] == leafTable:
		header = 8
	default:
		return nil
	}
	start, end := header+2*int(binary.BigEndian.Uint16(page[3:])), int(binary.BigEndian.Uint16(page[5:]))
	if start > end || end > len(page) {
		return nil
	}
	return page[start:end]
}
