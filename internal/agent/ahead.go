package agent

import (
	"context"
	"slices"
	"time"

	"pincer/internal/store"
)

// A summary is written ahead, beside the session's turns, so that no answer waits for it.
// Nothing depends on it: one that is lost with the process is begun again after the next answer.

const (
	// keptExchanges is how many exchanges always stay whole.
	keptExchanges = 20
	// worthASummary is how many bytes a summary must replace to pay for itself.
	worthASummary = 10 << 10
	// summaryRetry is the pause after a summary has failed.
	summaryRetry = 15 * time.Minute
)

// summarizeAhead starts a summary of the history that the turn has read, if enough of that is old.
func (t *Turn) summarizeAhead() {
	settings := &t.Config.History
	if !settings.Compaction.Enabled || Size(t.past) < worthASummary {
		return
	}
	history, least := t.past, worthASummary
	if t.ahead != nil { // it is renewed only in a sitting that goes on and on
		history, least = withSummary(history, t.ahead), worthACacheMiss/2
	}
	// The turn's own exchange is not in its history.
	older := history[:lastExchanges(history, max(keptExchanges, settings.Compaction.Exchanges)-1)]
	if tokens := settings.Compaction.Tokens; tokens > 0 {
		older = older[:min(len(older), len(Older(history, tokens*bytesPerToken*4/3)))]
	}
	if len(older) >= manyMessages {
		least = worthASummary
	}
	if Size(older) < least {
		return
	}
	// Pruning saves its part anyway, and for nothing.
	older = slices.Clone(older)
	pruned := slices.Clone(older)
	if t.canReopen() {
		prune(pruned, &settings.Pruning, t.prunedTo)
	}
	if pruned[0].Role == store.Summary {
		pruned = pruned[1:]
	}
	if Size(pruned) < least {
		return
	}
	key := t.historyKey()
	if _, busy := t.rt.summarizing.LoadOrStore(key, true); busy {
		return
	}
	beside := &Turn{Work: t.Work, rt: t.rt}
	beside.Jobs = slices.Clone(t.Jobs)
	beside.meter = newMeter(beside)
	t.rt.background.Go(func() {
		if beside.writeAhead(t.rt.life, older) == nil {
			t.rt.summarizing.Delete(key)
		} else {
			time.AfterFunc(summaryRetry, func() { t.rt.summarizing.Delete(key) })
		}
	})
}

func (t *Turn) writeAhead(ctx context.Context, older []store.Message) error {
	defer t.meter.flush()
	end, err := t.rt.runner.BeginTurn(ctx, t.Config.Config, t.claimant(), Size(older)/bytesPerToken)
	if err != nil {
		return err
	}
	defer end()
	summary, err := t.summarize(ctx, older, "")
	if err != nil {
		return err
	}
	summary.Role = store.Briefing
	return t.DB.Write(func(tx *store.Tx) error {
		session, err := tx.Session(t.Session.Key)
		if err != nil || session.ID != t.Session.ID {
			return err // it has been reset or erased meanwhile
		} else if err := t.meter.save(tx); err != nil {
			return err
		}
		return tx.Append(session, summary)
	})
}
