package whatsapp

import (
	"context"
	"database/sql"
	"errors"
)

const createChats = `CREATE TABLE IF NOT EXISTS pincer_chats (
	address      TEXT PRIMARY KEY,
	timer        INTEGER NOT NULL,
	timer_set_at INTEGER NOT NULL
) WITHOUT ROWID`

// A timer makes a chat's messages disappear.
type timer struct {
	seconds uint32
	setAt   int64
}

// A chatRecord is what is remembered about a chat across restarts.
type chatRecord struct {
	address string
	timer   timer
	stored  bool
}

// chat returns the record under the first address that has one, or else a new one under the last.
func (db *database) chat(ctx context.Context, addresses ...string) (record chatRecord, err error) {
	for _, record.address = range addresses {
		row := db.pool.QueryRowContext(ctx, "SELECT timer, timer_set_at FROM pincer_chats WHERE address = ?", record.address)
		if err := row.Scan(&record.timer.seconds, &record.timer.setAt); !errors.Is(err, sql.ErrNoRows) {
			record.stored = true
			return record, err
		}
	}
	return record, nil
}

func (db *database) saveChat(ctx context.Context, record chatRecord) error {
	_, err := db.pool.ExecContext(ctx, "INSERT OR REPLACE INTO pincer_chats VALUES (?, ?, ?)", record.address, record.timer.seconds, record.timer.setAt)
	return err
}
