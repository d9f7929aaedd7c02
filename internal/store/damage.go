package store

import (
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"strings"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"
)

// ErrDamaged is wrapped by the error for a file whose contents are broken. A disk that is full or failing never gives it.
var ErrDamaged = errors.New("it is damaged")

// code returns the SQLite result in an error without its finer detail, or zero.
func code(err error) int {
	if failure, ok := errors.AsType[*sqlite.Error](err); ok {
		return failure.Code() & 0xff
	}
	return 0
}

// markDamage wraps ErrDamaged around an error in which SQLite reports damage.
func markDamage(err error) error {
	if c := code(err); (c == sqlite3.SQLITE_CORRUPT || c == sqlite3.SQLITE_NOTADB) && !errors.Is(err, ErrDamaged) {
		return fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return err
}

// Damage returns why an agent's database has been taken out of use, or nil.
func (db *DB) Damage() error {
	if err := db.damage.Load(); err != nil {
		return *err
	}
	return nil
}

// noteDamage takes an agent's database out of use, because writing to it could destroy what can still be salvaged.
// The gateway's own stays in use, since every agent depends on it.
func (db *DB) noteDamage(cause error) error {
	err := fmt.Errorf("%s: %w; see: pincer doctor", db.path, markDamage(cause))
	if db.damaged != nil {
		db.damage.Store(&err)
		db.damaged(err)
	}
	return err
}

// holdsJSON reports whether the columns of a name hold JSON, in any table of pincer's.
func holdsJSON(column string) bool { return column == "body" || column == "details" }

// isBadJSON reports whether err says that some JSON could not be read.
func isBadJSON(err error) bool {
	_, syntax := errors.AsType[*json.SyntaxError](err)
	return syntax || code(err) == sqlite3.SQLITE_ERROR && strings.Contains(err.Error(), "malformed JSON")
}

// garbled returns the damage behind an error about JSON, or nil if err is about something else.
func (tx *Tx) garbled(err error) error {
	if !isBadJSON(err) {
		return nil
	}
	if damage := markDamage(tx.checkJSON()); errors.Is(damage, ErrDamaged) {
		return damage
	}
	return nil
}

// checkJSON gives ErrDamaged if a row's JSON is broken. SQLite has no checksums, so it does not notice damage inside a long value.
func (tx *Tx) checkJSON() error {
	type column struct{ table, name string }
	columns, err := collect(tx, func(rows *sql.Rows, c *column) error { return rows.Scan(&c.table, &c.name) },
		`SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c WHERE t.type = 'table'`)
	for _, c := range columns {
		if err != nil || !holdsJSON(c.name) {
			continue
		}
		var value sql.RawBytes
		_, err = collect(tx, func(rows *sql.Rows, _ *struct{}) error {
			if err := rows.Scan(&value); err != nil || json.Valid(value) {
				return err
			}
			return fmt.Errorf("%w: a row of %s is garbled", ErrDamaged, c.table)
		}, `SELECT `+c.name+` FROM `+c.table+` WHERE `+c.name+` IS NOT NULL`)
	}
	return err
}
