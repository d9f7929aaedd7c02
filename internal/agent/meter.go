package agent

import (
	"cmp"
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
	spend := store.Spend{Day: today(m.turn.Agent.Zone), Model: ref, Calls: 1, Usage: usage, Stranger: m.turn.unlisted()}
	spend.Sender, spend.Chat = m.payer()
	m.unsaved = append(m.unsaved, spend)
}

// Check implements Meter.
func (m *meter) Check() error {
	t := m.turn
	limits, stranger := t.Agent.Limits, t.unlisted()
	if t.Last().Asker.IsOwner() {
		limits.GuestDailyTokens = 0
	}
	if limits.DailyTokens == 0 && limits.GuestDailyTokens == 0 && !stranger {
		return nil
	}
	sender, _ := m.payer()
	spent, err := store.Get(t.DB, func(tx *store.Tx) (store.Spent, error) { return tx.Spent(today(t.Agent.Zone), sender) })
	unsaved := 0
	for _, spend := range m.unsaved {
		unsaved += spend.InputTokens + spend.OutputTokens
	}
	over := func(who string, used, limit int, key string) error {
		used += unsaved
		if limit == 0 || used < limit {
			return nil
		}
		return fmt.Errorf("%w: %s has used %d tokens; see limits.%s", errBudget, who, used, key)
	}
	err = cmp.Or(err, over("agent "+t.Agent.ID, spent.Total, limits.DailyTokens, "dailyTokens"), over(sender, spent.BySender, limits.GuestDailyTokens, "guestDailyTokens"))
	if each, together := limits.ForStrangers(); stranger {
		err = cmp.Or(err, over(sender, spent.BySender, each, "strangerDailyTokens"), over("the sum of all strangers", spent.ByStrangers, together, "allStrangersDailyTokens"))
	}
	return err
}

// unlisted reports whether the turn is charged to a stranger.
func (t *Turn) unlisted() bool { return t.Last().Asker.Unlisted }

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
