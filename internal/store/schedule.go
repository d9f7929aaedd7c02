package store

import "database/sql"

// A ScheduleKind names one set of the scheduler's records, each of which is a T.
type ScheduleKind[T any] string

// All returns the records of this kind by their ids.
func (k ScheduleKind[T]) All(tx *Tx) (map[string]*T, error) {
	all := map[string]*T{}
	_, err := collect(tx, func(rows *sql.Rows, id *string) error {
		record := new(T)
		err := rows.Scan(id, jsonColumn{record})
		all[*id] = record
		return err
	}, `SELECT id, body FROM schedules WHERE kind = ?`, string(k))
	return all, err
}

// Has reports whether there is a record with the id.
func (k ScheduleKind[T]) Has(tx *Tx, id string) (bool, error) {
	return first[bool](tx, `SELECT 1 FROM schedules WHERE kind = ? AND id = ?`, string(k), id)
}

// Put adds or replaces a record.
func (k ScheduleKind[T]) Put(tx *Tx, id string, record *T) error {
	_, err := tx.insert(`INSERT OR REPLACE INTO schedules VALUES (?, ?, ?)`, record, string(k), id)
	return err
}

// Delete removes a record, if it is there.
func (k ScheduleKind[T]) Delete(tx *Tx, id string) error {
	return tx.exec(`DELETE FROM schedules WHERE kind = ? AND id = ?`, string(k), id)
}
