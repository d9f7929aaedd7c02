package store

import (
	"database/sql"

	"pincer/internal/model"
)

// A Spend is what one sender cost in one chat, on one model and day.
type Spend struct {
	// Day is a date such as "2027-01-31", in the agent's time zone.
	Day string
	// Sender and Chat start with their channel, as in "telegram:123".
	Sender, Chat string
	Model        string
	Calls        int
	model.Usage
}

// AddSpend adds to the tallies.
func (tx *Tx) AddSpend(s Spend) error {
	err := tx.exec(`INSERT INTO usage VALUES (?, ?, ?, ?, ?, ?, ?, ?) ON CONFLICT DO UPDATE SET calls = calls + excluded.calls,
		input = input + excluded.input, cached = cached + excluded.cached, output = output + excluded.output`,
		s.Day, s.Sender, s.Chat, s.Model, s.Calls, s.InputTokens, s.CachedTokens, s.OutputTokens)
	if err != nil {
		return err
	}
	return tx.exec(`INSERT INTO usage_by_day VALUES (?, ?) ON CONFLICT DO UPDATE SET tokens = tokens + excluded.tokens`, s.Day, s.InputTokens+s.OutputTokens)
}

// Spent returns the tokens used on a day, in all and by one sender.
func (tx *Tx) Spent(day, sender string) (total, bySender int, err error) {
	_, err = collect(tx, func(rows *sql.Rows, _ *struct{}) error { return rows.Scan(&total, &bySender) },
		`SELECT ifnull((SELECT tokens FROM usage_by_day WHERE day = ?1), 0), ifnull(sum(input + output), 0) FROM usage WHERE day = ?1 AND sender = ?2`, day, sender)
	return total, bySender, err
}

// EachSpend shows see the tallies from a day on. It holds none, since there is one for each day, sender and chat.
func (tx *Tx) EachSpend(from string, see func(Spend)) error {
	var s Spend
	_, err := collect(tx, func(rows *sql.Rows, _ *struct{}) error {
		err := rows.Scan(&s.Day, &s.Sender, &s.Chat, &s.Model, &s.Calls, &s.InputTokens, &s.CachedTokens, &s.OutputTokens)
		if err == nil {
			see(s)
		}
		return err
	}, `SELECT day, sender, chat, model, calls, input, cached, output FROM usage WHERE day >= ?`, from)
	return err
}
