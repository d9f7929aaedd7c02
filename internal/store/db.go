// Package store keeps the gateway's state in SQLite: one database for each
// agent, and one for the gateway itself. All SQL lives here.
package store

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"runtime/debug"
	"strings"
	"sync"
	"sync/atomic"
	"time"

	"modernc.org/sqlite"

	"pincer/internal/support/backoff"
	"pincer/internal/support/disk"
	"pincer/internal/support/stack"
)

// ErrClosed is returned by a database that has been closed.
var ErrClosed = errors.New("the database is closed")

// busyTimeout is how long a statement waits for another connection's lock.
const busyTimeout = 5 * time.Second

// A DB is one database, on one connection. Writes that arrive together share
// a commit, so that many chats pay for one disk flush and a lone one waits for nothing.
// A caller that finds it idle does its own work, which saves waking another thread. What arrives
// meanwhile is left to one goroutine, or SQLite's deep stack would grow in that of every waiting chat.
type DB struct {
	path, options string
	prepare       func(*Tx) error
	// replaced, if set, is called when the file is found to have gone.
	replaced func()
	// damaged, if set, is called when the file is found to be damaged. Nothing is read or written after that.
	damaged func(error)
	damage  atomic.Pointer[error]
	// behind, if set, is signalled when the search index may have a batch to catch up on.
	behind chan<- struct{}

	indexMu sync.Mutex // held while the search index is added to or purged

	connMu sync.Mutex // held for each transaction
	tx     *Tx

	mu            sync.Mutex
	file          os.FileInfo // of the file that is open
	reads, writes []*request
	closed, busy  bool
	working       sync.WaitGroup // while busy
}

type request struct {
	apply       func(*Tx) error
	afterCommit []func()
	done        chan error
}

// fdatasync is what SQLite itself uses wherever it exists: as durable as
// fsync, without the wait for a timestamp.
var preferFdatasync = sync.OnceFunc(func() { _, _ = sqlite.Fdatasync(true) })

// Open opens the database at path for writing, creating or migrating it as needed.
func Open(path string, kind Kind) (*DB, error) {
	preferFdatasync()
	if err := disk.Create(path); err != nil {
		return nil, err
	}
	// Without a size limit, the WAL would stay as large as the largest transaction.
	return open(path, "mode=rw&_pragma=synchronous(FULL)&_pragma=fullfsync(1)&_pragma=journal_size_limit(8388608)", kind.migrate)
}

// Peek lends look a read-only view of a database that a gateway may be
// writing. If nothing has been stored there yet, look is not called.
func Peek(path string, kind Kind, look func(*DB) error) error {
	return peek(path, "mode=ro", kind, look)
}

// Glance is Peek for a short read that must leave no file behind.
func Glance(path string, kind Kind, look func(*DB) error) error {
	return peek(path, traceless(path), kind, look)
}

func traceless(path string) (options string) {
	if _, err := os.Stat(path + "-wal"); err != nil {
		return "mode=ro&immutable=1" // nobody has it open, and even a reader would create the side files
	}
	return "mode=ro"
}

func peek(path, options string, kind Kind, look func(*DB) error) error {
	_, err := os.Stat(path)
	var db *DB
	if err == nil {
		db, err = open(path, options, kind.checkCurrent)
	}
	switch {
	case errors.Is(err, fs.ErrNotExist):
		return nil
	case errors.Is(err, errOlder):
		return peekAtCopy(path, kind, look)
	case err != nil:
		return err
	}
	return errors.Join(look(db), db.Close())
}

// peekAtCopy migrates a copy, because the pincer that wrote the database may still be running.
func peekAtCopy(path string, kind Kind, look func(*DB) error) error {
	dir, err := os.MkdirTemp("", "pincer-")
	if err != nil {
		return err
	}
	defer os.RemoveAll(dir)
	if err := Snapshot(path, kind.In(dir)); err != nil {
		return err
	}
	db, err := Open(kind.In(dir), kind)
	if err != nil {
		return err
	}
	return errors.Join(look(db), db.Close())
}

func open(path, options string, prepare func(*Tx) error) (*DB, error) {
	db := &DB{path: path, options: options, prepare: prepare}
	if err := db.connect(); err != nil {
		return nil, err
	}
	return db, nil
}

// connect opens the file at db.path. If that fails, db stays as it was.
func (db *DB) connect() error {
	options := fmt.Sprintf("_pragma=busy_timeout(%d)&_pragma=secure_delete(1)&%s", busyTimeout.Milliseconds(), db.options)
	name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(db.path), "/"), RawQuery: options}
	pool, err := sql.Open("sqlite", name.String())
	if err != nil {
		return &fs.PathError{Op: "opening", Path: db.path, Err: err}
	}
	conn, err := pool.Conn(context.Background())
	if err != nil {
		return errors.Join(&fs.PathError{Op: "opening", Path: db.path, Err: markDamage(err)}, pool.Close())
	}
	tx := &Tx{pool: pool, conn: conn, statements: map[string]*sql.Stmt{}, db: db}
	file, err := os.Stat(db.path)
	if err = cmp.Or(err, db.prepare(tx)); err != nil {
		err = cmp.Or(tx.garbled(err), markDamage(err)) // building or checking an index reads JSON
		return errors.Join(&fs.PathError{Op: "opening", Path: db.path, Err: err}, tx.close())
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	db.tx, db.file = tx, file
	return nil
}

func (db *DB) is(file os.FileInfo) bool {
	db.mu.Lock()
	defer db.mu.Unlock()
	return os.SameFile(file, db.file)
}

// Removed reports whether the open file is no longer the one at its path.
func (db *DB) Removed() bool {
	file, err := os.Stat(db.path)
	return errors.Is(err, fs.ErrNotExist) || err == nil && !db.is(file)
}

// reopen starts a new file if the open one has been removed, since nobody could read what was written to that.
func (db *DB) reopen() error {
	if !db.Removed() {
		return nil
	}
	db.connMu.Lock()
	defer db.connMu.Unlock()
	_ = db.tx.close() // first, or the new connection would share its side files
	db.mu.Lock()
	db.file = nil // the system may give the new file the old one's identity
	db.mu.Unlock()
	if err := disk.Create(db.path); err != nil {
		return err
	}
	if db.replaced != nil {
		db.replaced()
	}
	return db.connect()
}

// Close finishes the writes that are waiting and closes the database.
func (db *DB) Close() error {
	db.mu.Lock()
	if db.closed {
		db.mu.Unlock()
		return nil
	}
	db.closed = true
	db.mu.Unlock()
	db.working.Wait()

	db.connMu.Lock()
	defer db.connMu.Unlock()
	return db.tx.close()
}

// Read runs read on a consistent view of what has been committed.
func (db *DB) Read(read func(*Tx) error) error { return db.submit(&db.reads, read) }

// Get is Read for a query with one result.
func Get[T any](db *DB, query func(*Tx) (T, error)) (result T, err error) {
	err = db.Read(func(tx *Tx) error {
		result, err = query(tx)
		return err
	})
	return result, err
}

// Write runs apply in a transaction and returns nil once that is on disk.
// apply may run more than once, so it must change nothing but the database and
// its own results, and it must not wait for anything.
func (db *DB) Write(apply func(*Tx) error) error { return db.submit(&db.writes, apply) }

// inBatches runs batch, each time in a transaction of its own, until it reports that nothing is left.
func (db *DB) inBatches(batch func(*Tx) (more bool, err error)) (err error) {
	for more := true; more && err == nil; {
		err = db.Write(func(tx *Tx) (err error) {
			more, err = batch(tx)
			return err
		})
	}
	return err
}

// Insist is Write, tried again until ctx ends. It passes each error to failed, and gives up on damage, which no wait mends.
func (db *DB) Insist(ctx context.Context, apply func(*Tx) error, failed func(error)) error {
	ctx, giveUp := context.WithCancel(ctx)
	defer giveUp()
	return backoff.Insist(ctx, func() error { return db.Write(apply) }, func(err error) {
		if failed(err); db.Damage() != nil {
			giveUp()
		}
	})
}

func (db *DB) submit(queue *[]*request, apply func(*Tx) error) error {
	r := &request{apply: apply, done: make(chan error, 1)}
	db.mu.Lock()
	if db.closed {
		db.mu.Unlock()
		return ErrClosed
	}
	*queue = append(*queue, r)
	idle := !db.busy
	if idle {
		db.busy = true
		db.working.Add(1)
	}
	db.mu.Unlock()
	if idle && db.work() {
		go db.drain()
	}
	if err := <-r.done; err != nil {
		return err
	}
	for _, f := range r.afterCommit {
		f()
	}
	return nil
}

// work does what is waiting, and reports whether more has come meanwhile. If so the database stays busy.
func (db *DB) work() (more bool) {
	stack.Reserve()
	db.mu.Lock()
	reads, writes := db.reads, db.writes
	db.reads, db.writes = nil, nil
	db.mu.Unlock()
	for len(reads) > 0 {
		reads = db.read(reads)
	}
	if len(writes) > 0 {
		db.commit(writes)
	}
	db.mu.Lock()
	defer db.mu.Unlock()
	db.busy = len(db.reads)+len(db.writes) > 0
	if !db.busy {
		db.working.Done()
	}
	return db.busy
}

func (db *DB) drain() {
	for more := true; more; {
		more = db.work()
	}
}

// read answers a batch in one transaction, up to the first read that fails, and returns the rest.
func (db *DB) read(batch []*request) (rest []*request) {
	err := db.transact("BEGIN", func(tx *Tx) error {
		for {
			if err := batch[0].apply(tx); err != nil || len(batch) == 1 || tx.aborted != nil {
				return err
			}
			batch[0].done <- nil
			batch = batch[1:]
		}
	})
	batch[0].done <- err
	return batch[1:]
}

// commit writes a batch at once or, if that fails, one by one, so that only
// the writes at fault are refused.
func (db *DB) commit(batch []*request) {
	err := db.reopen()
	if err == nil {
		err = db.transact("BEGIN IMMEDIATE", func(tx *Tx) error {
			for _, w := range batch {
				err := w.apply(tx)
				w.afterCommit, tx.afterCommit = tx.afterCommit, nil
				if err != nil {
					return err
				}
			}
			return nil
		})
	}
	for i, w := range batch {
		if err != nil && len(batch) > 1 {
			db.commit(batch[i : i+1])
		} else {
			w.done <- err
		}
	}
}

func (db *DB) transact(begin string, body func(*Tx) error) (err error) {
	db.connMu.Lock()
	defer db.connMu.Unlock()
	if err := db.Damage(); err != nil {
		return err
	}
	committed := false
	defer func() {
		if cause := recover(); cause != nil { // one chat's fault must not end the others'
			err = fmt.Errorf("internal error in %s: %v\n%s", db.path, cause, debug.Stack())
		}
		db.tx.begun, db.tx.aborted = false, nil
		if !committed {
			db.tx.afterCommit = nil
			_ = db.tx.exec("ROLLBACK") // after some errors SQLite has already done it
		}
	}()
	db.tx.begun = true
	err = db.tx.exec(begin)
	if err == nil {
		if err = body(db.tx); err == nil {
			err = db.tx.exec("COMMIT")
		}
		committed = err == nil
	}
	if damage := db.tx.garbled(err); damage != nil {
		return db.noteDamage(damage)
	}
	switch {
	case code(err) == 0, errors.Is(err, ErrDamaged): // damage that is marked already is another database's
		return err
	case errors.Is(markDamage(err), ErrDamaged):
		return db.noteDamage(err)
	default:
		return fmt.Errorf("%s: %w; check that its disk has space and can be written", db.path, err)
	}
}
