package store

import (
	"errors"
	"fmt"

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
