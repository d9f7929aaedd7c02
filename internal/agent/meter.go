package agent

import (
	"errors"
	"fmt"
	"time"

	"pincer/internal/model"
	"pincer/internal/store"
)

var errBudget = errors.New("the daily token budget is spent")

// A meter counts one turn's tokens against its agent's and its sender's budgets.
type meter struct {
	turn    *Turn
	unsaved []store.Spend
}

func today(zone *time.Location) string { return time.Now().In(zone).Format(time.DateOnly) }

// payer returns whom the turn is charged to, and in which chat.
func (m *meter) payer() (sender, chat string) {
	msg := m.turn.Last().OnBehalfOf()
	return msg.Origin.Channel + ":" + msg.Sender.ID, msg.Origin.Channel + ":" + msg.Peer.ID
}

// Add implements Meter.
func (m *meter) Add(ref string, usage model.Usage) {
	spend := store.Spend{Day: today(m.turn.Agent.Zone), Model: ref, Calls: 1, Usage: usage}
	spend.Sender, spend.Chat = m.payer()
	m.unsaved = append(m.unsaved, spend)
}

// Check implements Meter.
func (m *meter) Check() error {
	t := m.turn
	limits := t.Agent.Limits
	if t.Last().Asker.IsOwner() {
		limits.GuestDailyTokens = 0
	}
	if limits.DailyTokens == 0 && limits.GuestDailyTokens == 0 {
		return nil
	}
	var total, own int
	sender, _ := m.payer()
	err := t.DB.Read(func(tx *store.Tx) (err error) {
		total, own, err = tx.Spent(today(t.Agent.Zone), sender)
		return err
	})
	for _, spend := range m.unsaved {
		total, own = total+spend.InputTokens+spend.OutputTokens, own+spend.InputTokens+spend.OutputTokens
	}
	switch {
	case limits.DailyTokens > 0 && total >= limits.DailyTokens:
		return fmt.Errorf("%w: agent %s has used %d tokens; see limits.dailyTokens", errBudget, t.Agent.ID, total)
	case limits.GuestDailyTokens > 0 && own >= limits.GuestDailyTokens:
		return fmt.Errorf("%w: %s has used %d tokens; see limits.guestDailyTokens", errBudget, sender, own)
	}
	return err
}

func (m *meter) save(tx *store.Tx) error {
	for _, spend := range m.unsaved {
		if err := tx.AddSpend(spend); err != nil {
			return err
		}
	}
	tx.AfterCommit(func() { m.unsaved = nil })
	return nil
}

// flush saves what a turn spent if it ended without a commit, as one that is interrupted does.
func (m *meter) flush() {
	if len(m.unsaved) > 0 {
		_ = m.turn.Queue.Write(m.turn.DB, m.save) // the queue has logged the failure
	}
}
