// Package foreign reads OpenClaw's files without changing a byte of them or leaving anything beside them.
package foreign

import (
	"context"
	"database/sql"
	"errors"
	"io"
	"net/url"
	"os"
	"path/filepath"
	"strings"

	_ "modernc.org/sqlite" // the driver
)

const walHeaderSize = 32

// AgentDatabase is the name of the database in an agent's directory.
const AgentDatabase = "openclaw-agent.sqlite"

// StateDatabase returns the path of the database that all agents share.
func StateDatabase(state string) string { return filepath.Join(state, "state", "openclaw.sqlite") }

// A DB is one consistent view of a SQLite database.
type DB struct {
	pool    *sql.DB
	tx      *sql.Tx
	scratch string
}

// Open opens a database. Even a read-only connection would create or update the
// side files of one in WAL mode, so each state of those files has its own way in.
func Open(path string) (db *DB, err error) {
	db = &DB{}
	options := "mode=ro&immutable=1"
	if wal, statErr := os.Stat(path + "-wal"); statErr == nil && wal.Size() > walHeaderSize {
		options = "mode=ro&readonly_shm=1&_pragma=busy_timeout(5000)"
		if _, statErr := os.Stat(path + "-shm"); statErr != nil { // SQLite cannot do without one
			options = "mode=ro"
			path, err = db.copyAside(path)
		}
	}
	if err == nil {
		name := url.URL{Scheme: "file", Path: "/" + strings.TrimPrefix(filepath.ToSlash(path), "/"), RawQuery: options}
		db.pool, err = sql.Open("sqlite", name.String())
	}
	if err == nil {
		db.tx, err = db.pool.BeginTx(context.Background(), nil)
	}
	if err != nil {
		db.Close()
		return nil, err
	}
	return db, nil
}

func (db *DB) copyAside(path string) (copied string, err error) {
	if db.scratch, err = os.MkdirTemp("", "pincer-import-"); err != nil {
		return "", err
	}
	copied = filepath.Join(db.scratch, "copy.sqlite")
	return copied, errors.Join(copyFile(copied, path), copyFile(copied+"-wal", path+"-wal"))
}

func copyFile(to, from string) error {
	source, err := os.Open(from)
	if err != nil {
		return err
	}
	defer source.Close()
	target, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	_, err = io.Copy(target, source)
	return errors.Join(err, target.Close())
}

// Close ends the view. Nothing was written, so nothing can be lost.
func (db *DB) Close() {
	if db.tx != nil {
		_ = db.tx.Rollback()
	}
	if db.pool != nil {
		db.pool.Close()
	}
	_ = os.RemoveAll(db.scratch)
}

// Each scans each row of a query into columns and then calls visit.
func (db *DB) Each(query string, args, columns []any, visit func() error) error {
	rows, err := db.tx.Query(query, args...)
	if err != nil {
		return err
	}
	defer rows.Close()
	for rows.Next() {
		if err := rows.Scan(columns...); err != nil {
			return err
		}
		if err := visit(); err != nil {
			return err
		}
	}
	return rows.Err()
}

// Version returns the number of the database's schema.
func (db *DB) Version() (version int, err error) {
	err = db.tx.QueryRow(`PRAGMA user_version`).Scan(&version)
	return version, err
}

// Has reports whether a table exists and has a column.
func (db *DB) Has(table, column string) (found bool, err error) {
	err = db.tx.QueryRow(`SELECT count(*) > 0 FROM pragma_table_info(?) WHERE name = ?`, table, column).Scan(&found)
	return found, err
}

// EachIn is Each for a table that only some releases have. rest follows the table's name in the query.
func (db *DB) EachIn(table string, names []string, rest string, columns []any, visit func() error) error {
	if found, err := db.Has(table, names[0]); err != nil || !found {
		return err
	}
	return db.Each("SELECT "+strings.Join(names, ", ")+" FROM "+table+" "+rest, nil, columns, visit)
}
