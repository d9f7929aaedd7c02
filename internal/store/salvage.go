package store

import (
	"cmp"
	"database/sql"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"math"
	"os"
	"slices"
	"strings"
	"time"

	sqlite3 "modernc.org/sqlite/lib"

	"pincer/internal/chat"
	"pincer/internal/support/disk"
)

// With writable_schema, SQLite reads a file that is shorter than its header says, or whose schema is broken.
const salvaging = "mode=ro&_pragma=writable_schema(1)"

// Salvaged says how much of a damaged database could be read.
type Salvaged struct {
	Rows int
	// Incomplete names the tables that may have lost rows.
	Incomplete []string
}

func (s Salvaged) String() string {
	if len(s.Incomplete) == 0 {
		return fmt.Sprintf("all %d rows were read", s.Rows)
	}
	return fmt.Sprintf("%d rows were read, and some may be missing from: %s", s.Rows, strings.Join(s.Incomplete, ", "))
}

// Repair puts what can be read of a damaged database in its place, and returns
// the name under which the damaged file is kept. Nothing may have it open.
func Repair(path string, kind Kind) (s Salvaged, kept string, err error) {
	path = disk.Resolve(path)
	fresh := path + ".salvaged"
	defer remove(fresh)
	s, err = Salvage(path, fresh, kind)
	if err != nil {
		return s, "", err
	}
	// Without the rows that say who the owners are, they would be inferred anew from the config.
	if kind == GatewayDB && slices.ContainsFunc(s.Incomplete, func(table string) bool { return strings.HasPrefix(table, "owners") }) {
		return s, "", errors.New("its list of owners cannot be read")
	}
	kept = path + time.Now().Format(".damaged-20060102-150405.000")
	// The side files go first, so that they can never be taken for the new file's.
	for i, file := range slices.Backward(Files(path)) {
		if err := os.Rename(file, Files(kept)[i]); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return s, "", err
		}
	}
	return s, kept, os.Rename(fresh, path)
}

func remove(path string) {
	for _, file := range Files(path) {
		_ = os.Remove(file) // most do not exist
	}
}

// Salvage copies the rows that can be read from a damaged database, which it
// leaves as it is, into a sound one at to. If there are none it gives ErrDamaged.
func Salvage(path, to string, kind Kind) (s Salvaged, err error) {
	remove(to)
	if err := disk.Create(to); err != nil {
		return s, err
	}
	err = visit(path, salvaging, func(from *Tx) error {
		// Only the header is asked, since the list of tables may be damaged too.
		application, applicationErr := first[int](from, `PRAGMA application_id`)
		version, err := first[int](from, `PRAGMA user_version`)
		if err := cmp.Or(applicationErr, err); err != nil {
			return err
		} else if application != applicationID || version < 1 || version > len(kind.migrations()) {
			return fmt.Errorf("%w, and %w", ErrDamaged, ErrUnknown)
		}
		return visit(to, "mode=rw", func(tx *Tx) error {
			if err := cmp.Or(apply(tx, 0, kind.migrations()[:version]), tx.exec("BEGIN")); err != nil {
				return err
			}
			// The search index is left out, since part of one is of no use and the gateway builds it anew.
			tables, err := collect(tx, scanColumn[string], `SELECT name FROM sqlite_schema
				WHERE type = 'table' AND name NOT LIKE 'sqlite%' AND name NOT GLOB 'search_*' ORDER BY name`)
			for _, table := range tables {
				c := tableCopy{from: from, to: tx, table: table}
				if err := c.run(); err != nil {
					return err
				}
				if s.Rows += c.rows; c.incomplete {
					s.Incomplete = append(s.Incomplete, table)
				}
			}
			return cmp.Or(err, tx.exec("COMMIT"))
		})
	})
	if err == nil && s.Rows == 0 && len(s.Incomplete) > 0 {
		err = fmt.Errorf("%w, and none of it can be read", ErrDamaged)
	}
	return s, err
}

// SalvageSendSetting reads a session's Settings.Send from a damaged database. It is empty if it cannot be read in any way.
func SalvageSendSetting(path string, key chat.SessionKey) (send string) {
	const query = `SELECT ifnull(body ->> '$.settings.send', '') FROM sessions `
	_ = visit(path, salvaging, func(tx *Tx) (err error) {
		for _, way := range []string{`WHERE key = ?`, `NOT INDEXED WHERE key = ? LIMIT 1`, `NOT INDEXED WHERE key = ? ORDER BY rowid DESC LIMIT 1`} {
			if send, err = first[string](tx, query+way, key); err == nil {
				break
			}
		}
		return err
	})
	return send
}

// A tableCopy is the salvage of one table.
type tableCopy struct {
	from, to *Tx
	table    string
	columns  []string
	// key is the first column of the primary key, and last is its value in the latest row that was read.
	key  string
	last any

	rows       int
	incomplete bool
}

// run reads up to the first damage from each end. Where rows are numbered, it also looks for those between two damaged places.
func (c *tableCopy) run() error {
	var columnsErr, keyErr error
	c.columns, columnsErr = collect(c.to, scanColumn[string], `SELECT name FROM pragma_table_info(?)`, c.table)
	c.key, keyErr = first[string](c.to, `SELECT name FROM pragma_table_info(?) WHERE pk = 1`, c.table)
	if err := cmp.Or(columnsErr, keyErr); err != nil {
		return err
	}
	// A table's own order needs no index, which may be the damaged part.
	order := c.key
	if numbered, err := first[bool](c.to, `SELECT NOT wr FROM pragma_table_list(?)`, c.table); err != nil {
		return err
	} else if numbered {
		order = "rowid"
	}
	c.key = order
	ended, err := c.read(`ORDER BY ` + order)
	if ended || err != nil {
		return err
	}
	c.incomplete = true
	// The step grows slowly, so that few sound rows are passed over and the search still ends soon.
	for gap := int64(1); order == "rowid" && !ended && err == nil && gap < math.MaxInt32; gap += 1 + gap/64 {
		before, _ := c.last.(int64)
		ended, err = c.read(`WHERE rowid > ? ORDER BY rowid`, before+gap)
		if found, _ := c.last.(int64); found > before {
			if err == nil {
				_, err = c.read(`WHERE rowid > ? AND rowid <= ? ORDER BY rowid DESC`, before, before+gap)
			}
			c.last, gap = found, 0
		}
	}
	if err == nil {
		_, err = c.read(`ORDER BY ` + order + ` DESC`)
	}
	return err
}

// read copies the rows that a clause picks, and reports whether it came to their end rather than to damage.
func (c *tableCopy) read(clause string, args ...any) (ended bool, err error) {
	columns := `"` + strings.Join(c.columns, `", "`) + `"`
	// A row that breaks a constraint is a copy of one that was read before.
	insert := `INSERT OR IGNORE INTO ` + c.table + ` (` + columns + `) VALUES (?` + strings.Repeat(", ?", len(c.columns)-1) + `)`
	values, targets := make([]any, len(c.columns)), []any{&c.last}
	for i := range values {
		targets = append(targets, &values[i])
	}
	_, err = collect(c.from, func(rows *sql.Rows, _ *struct{}) error {
		if err := rows.Scan(targets...); err != nil {
			return err
		}
		if c.garbled(values) {
			c.incomplete = true
			return nil
		}
		added, err := c.to.changed(insert, values...)
		if code(err) == sqlite3.SQLITE_CONSTRAINT { // a value of the wrong type
			c.incomplete = true
			return nil
		} else if added {
			c.rows++
		}
		return err
	}, `SELECT `+c.key+`, `+columns+` FROM `+c.table+` `+clause, args...)
	// A plain error means that the table has gone from the schema.
	if errors.Is(markDamage(err), ErrDamaged) || code(err) == sqlite3.SQLITE_ERROR {
		return false, nil
	}
	return err == nil, err
}

// garbled reports whether a row's JSON is broken.
func (c *tableCopy) garbled(values []any) bool {
	for i, column := range c.columns {
		if text, ok := values[i].(string); ok && holdsJSON(column) && !json.Valid([]byte(text)) {
			return true
		}
	}
	return false
}
