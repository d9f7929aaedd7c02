package importer

import (
	"bytes"
	"context"
	"crypto/sha256"
	"fmt"
	"os"

	"pincer/internal/config"
	"pincer/internal/store"
)

// A Depth says how closely Check looks.
type Depth int

// The depths.
const (
	Inspect  Depth = iota // count the sessions
	DryRun                // read the transcripts that an import would take
	Validate              // compare every current transcript with pincer's copy
)

// Check reports how OpenClaw's sessions compare with pincer's. It writes nothing, and is safe beside a running gateway.
func Check(ctx context.Context, cfg *config.Config, only Selection, depth Depth) (Report, error) {
	r := newRun(cfg)
	stores, err := r.discover(only)
	if err == nil {
		err = store.Peek(store.GatewayDB.In(cfg.Paths.Own()), store.GatewayDB, r.owners.Load)
	}
	for i := 0; err == nil && i < len(stores); i++ {
		err = r.checkAgent(ctx, stores[i], depth)
	}
	return r.Report, err
}

func (r *run) checkAgent(ctx context.Context, h agentStores, depth Depth) error {
	report, sessions, release := r.listSessions(h)
	defer release()
	checked := false
	checkAll := func(tx *store.Tx) (err error) {
		checked = true
		for i := 0; err == nil && i < len(sessions); i++ {
			if err = context.Cause(ctx); err == nil {
				err = r.checkSession(tx, h.agent, report, sessions[i], depth)
			}
		}
		return err
	}
	if err := store.Peek(report.Database, store.AgentDB, func(db *store.DB) error { return db.Read(checkAll) }); err != nil || checked {
		return err
	}
	return checkAll(nil)
}

// checkSession takes a nil tx where pincer has no database yet.
func (r *run) checkSession(tx *store.Tx, agent *config.Agent, report *AgentReport, c *candidate, depth Depth) (err error) {
	var before importState
	if tx != nil {
		if before, err = importStateOf(tx, c.key); err != nil {
			return err
		}
	}
	unchanged := before.Stamp == c.stamp()
	switch {
	case unchanged && depth < Validate:
		report.Current++
		return nil
	case depth == Inspect && before.diverged():
		report.Kept++
		return nil
	case depth == Inspect:
		report.Pending++
		return nil
	}
	v := r.convert(agent, c)
	if v.stamp == "" {
		report.Mismatches++
	}
	switch result := v.decide(before); {
	case result >= kept && !unchanged:
		r.count(report, v, result)
	case depth == DryRun && result == current:
		report.Current++
	case depth == DryRun:
		report.Pending++
		for _, b := range v.branches {
			if err := v.replay(b, sink{func(string) error { return nil }, func(store.Message) error { report.Messages++; return nil }}); err != nil {
				return err
			}
		}
	case before.ID == "" || before.Tip != v.current().tip:
		report.Pending++
		report.Mismatches++
		r.skip(string(c.key), "OpenClaw has history here that pincer has not imported", "run: pincer doctor --fix")
	default:
		report.Current++
		if !before.session.Exists() { // it was deleted on purpose
			return nil
		}
		same, err := v.matches(tx, before.ID)
		if !same && err == nil {
			report.Mismatches++
			r.skip(string(c.key), "pincer's copy differs from "+v.current().name, "compare it with: pincer sessions show "+string(c.key))
		}
		return err
	}
	return nil
}

// matches reports whether a stored transcript starts with the messages of the current one.
func (c *conversion) matches(tx *store.Tx, id string) (bool, error) {
	hash, count := sha256.New(), 0
	add := func(role store.Role, text string) { fmt.Fprintln(hash, role, len(text), text) }
	err := c.replay(c.current(), sink{
		begin: func(string) error { hash.Reset(); count = 0; return nil },
		add:   func(m store.Message) error { add(m.Role, m.Text); count++; return nil },
	})
	if err != nil {
		return false, err
	}
	want := hash.Sum(nil)
	hash.Reset()
	err = tx.VisitTexts(id, count, add)
	return bytes.Equal(hash.Sum(nil), want), err
}

// Compact shrinks the databases of the selected agents. OpenClaw's are left alone.
func Compact(cfg *config.Config, to Target, only Selection) (Report, error) {
	r := newRun(cfg)
	stores, err := r.discover(only)
	if err != nil {
		return r.Report, err
	}
	var agents []*config.Agent
	for _, h := range stores {
		if only.Store != "" || cfg.Agents.Find(h.agent.ID) == nil {
			agents = append(agents, h.agent)
		}
	}
	for _, agent := range cfg.Agents.All {
		if only.Store == "" && (only.Agent == "" || agent.ID == config.AgentID(only.Agent)) {
			agents = append(agents, agent)
		}
	}
	for _, agent := range agents {
		path := store.AgentDB.In(agent.Dir)
		if _, err := os.Stat(path); err != nil {
			continue
		}
		before := databaseSize(path)
		db, err := to.Open(agent.Dir)
		if err == nil {
			err = db.Compact()
		}
		if err != nil {
			return r.Report, fmt.Errorf("compacting %s: %w", path, err)
		}
		after := databaseSize(path)
		r.Agents = append(r.Agents, &AgentReport{ID: agent.ID, Stores: []string{}, Database: path, Bytes: after, Freed: max(before-after, 0)})
	}
	return r.Report, nil
}
