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
	// Stranger is set if it counts towards the budget that all strangers share.
	Stranger bool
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
	return tx.exec(`INSERT INTO usage_by_day VALUES (?1, ?2, ?2 * ?3) ON CONFLICT DO UPDATE
		SET tokens = tokens + excluded.tokens, stranger_tokens = stranger_tokens + excluded.stranger_tokens`, s.Day, s.InputTokens+s.OutputTokens, s.Stranger)
}

// Spent is the tokens used on a day: in all, by all strangers and by one sender.
type Spent struct{ Total, ByStrangers, BySender int }

// Spent returns what has been used on a day.
func (tx *Tx) Spent(day, sender string) (Spent, error) {
	return head(collect(tx, func(rows *sql.Rows, s *Spent) error { return rows.Scan(&s.Total, &s.ByStrangers, &s.BySender) },
		`SELECT tokens, stranger_tokens, (SELECT ifnull(sum(input + output), 0) FROM usage WHERE day = ?1 AND sender = ?2)
		FROM usage_by_day WHERE day = ?1`, day, sender))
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
