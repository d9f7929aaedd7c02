package importer

import (
	"context"
	"errors"

	"pincer/internal/store"
)

const (
	// A commit takes this many sessions or bytes of transcript.
	batchSessions = 500
	batchSize     = 4 << 20

	storesMark = "stores"
)

// listSessions lists the sessions in an agent's stores. Their transcripts can be read until release is called.
func (r *run) listSessions(h agentStores) (report *AgentReport, sessions []*candidate, release func()) {
	report = &AgentReport{ID: h.agent.ID, Database: store.AgentDB.In(h.agent.Dir)}
	r.Agents = append(r.Agents, report)
	var open []*database
	for _, s := range h.sources {
		var found []*candidate
		var db *database
		var err error
		if !s.isDatabase() {
			found, err = readIndex(s)
		} else if db, err = openDatabase(s); err == nil {
			open = append(open, db)
			found, err = db.sessions()
		}
		if _, newer := errors.AsType[newerSchema](err); newer {
			r.skip(s.path, err.Error(), "upgrade pincer, then run: pincer doctor --fix")
		} else if err != nil {
			r.unreadable(s.path, err)
		}
		if err != nil {
			report.Mismatches++
			r.failed = append(r.failed, r.Skipped[len(r.Skipped)-1])
		}
		for _, c := range found {
			c.source = s
		}
		report.Stores, sessions = append(report.Stores, s.path), append(sessions, found...)
	}
	sessions = r.assignKeys(h.agent, sessions)
	report.Found = len(sessions)
	if report.Found > 0 && r.cfg.Agents.Find(h.agent.ID) == nil {
		r.skip("agent "+h.agent.ID, "it has sessions on disk but is not in the config, so no chat reaches them", "list it under agents to go on with them")
	}
	return report, sessions, func() {
		for _, db := range open {
			db.Close()
		}
		report.Bytes = databaseSize(report.Database)
	}
}

func (r *run) importAgent(ctx context.Context, to Target, h agentStores, trustStamps bool) error {
	db, err := to.Open(h.agent.Dir)
	if err != nil {
		return err
	}
	stamp := h.stamp() // before reading, so that a change meanwhile shows next time
	if last, err := lastStamp(db); err != nil || trustStamps && last == stamp {
		return err
	}
	if err := r.owners.Load(to.Own); err != nil {
		return err
	}
	report, sessions, release := r.listSessions(h)
	defer release()

	var batch []*conversion
	size := 0
	for i, c := range sessions {
		before, err := store.Get(db, func(tx *store.Tx) (importState, error) { return importStateOf(tx, c.key) })
		if err = errors.Join(err, context.Cause(ctx)); err != nil {
			return err
		}
		if before.Stamp == c.stamp() {
			report.Current++
		} else {
			v := r.convert(h.agent, c)
			batch = append(batch, v)
			if v.stamp == "" {
				report.Mismatches++
			}
			for _, b := range v.branches {
				size += b.size
			}
		}
		if size >= batchSize || len(batch) >= batchSessions || len(batch) > 0 && i == len(sessions)-1 {
			if err := r.commit(db, report, batch); err != nil {
				return err
			}
			batch, size = nil, 0
			to.Progress(Progress{h.agent.ID, i + 1, len(sessions)})
		}
	}
	if report.Mismatches > 0 {
		stamp = "" // the next start tries again, and passes over the sessions that are current
	}
	return db.Write(func(tx *store.Tx) error { return tx.SetImportMark(storesMark, stamp) })
}

func lastStamp(db *store.DB) (string, error) {
	return store.Get(db, func(tx *store.Tx) (string, error) { return store.ImportMark[string](tx, storesMark) })
}

func (r *run) commit(db *store.DB, report *AgentReport, batch []*conversion) error {
	outcomes, counts := make([]outcome, len(batch)), make([]int, len(batch))
	err := db.Write(func(tx *store.Tx) (err error) {
		for i := 0; err == nil && i < len(batch); i++ {
			outcomes[i], counts[i], err = batch[i].write(tx)
		}
		return err
	})
	if err != nil {
		return err
	}
	for i, v := range batch {
		r.count(report, v, outcomes[i])
		report.Messages += counts[i]
	}
	return nil
}

func (r *run) count(report *AgentReport, v *conversion, o outcome) {
	key := string(v.session.Key)
	switch o {
	case imported:
		report.Imported++
	case current:
		report.Current++
	case kept:
		report.Kept++
		r.skip(key, "both pincer and OpenClaw have gone on with this session, so pincer's history is kept",
			"nothing; an import stores OpenClaw's side as an earlier transcript, which the model does not see; read it with: pincer sessions export --past "+key)
	case deleted:
		report.Kept++
		r.skip(key, "it was deleted in pincer, so it is not imported again", "nothing; OpenClaw's part stays in its own files")
	case shortened:
		report.Kept++
		if v.current().size > 0 || v.current().stamp != "" { // a missing transcript has already been reported
			r.skip(key, v.current().name+" has lost messages since it was imported, so pincer's copy is kept",
				"nothing, or restore the file; what OpenClaw adds to it is stored as an earlier transcript")
		}
	}
}
