package doctor

import (
	"cmp"
	"context"
	"path/filepath"

	"pincer/internal/config"
	"pincer/internal/operator"
	"pincer/internal/operator/backup"
	"pincer/internal/operator/control"
	"pincer/internal/store"
)

// Health asks the running gateway how its accounts are doing or, if there is
// none, lists those in cfg, which may be nil. It creates nothing.
func Health(ctx context.Context, paths config.Paths, cfg *config.Config) (operator.Report, error) {
	report, err := control.LiveStatus(ctx, paths)
	if err != nil || report.Running || cfg == nil {
		return report, err
	}
	report.Accounts = []operator.AccountStatus{}
	for _, account := range cfg.Accounts() {
		report.Accounts = append(report.Accounts, operator.Unconnected(account))
	}
	return report, nil
}

// A Stock counts what the databases hold.
type Stock struct {
	Agents     []AgentStock `json:"agents"`
	Deliveries struct {
		Queued int `json:"queued"`
		Failed int `json:"failed"`
	} `json:"deliveries"`
}

// An AgentStock is one agent's part of a Stock.
type AgentStock struct {
	ID       string `json:"id"`
	Model    string `json:"model"`
	Sessions int    `json:"sessions"`
	// Waiting counts the messages that have yet to be answered.
	Waiting int `json:"waiting"`
}

// TakeStock reads no session and creates nothing. Agents that have left the config count for their deliveries.
func TakeStock(cfg *config.Config) (*Stock, error) {
	stock, tallies := &Stock{Agents: []AgentStock{}}, map[string]store.Counts{}
	for _, path := range backup.Databases(cfg.Paths, cfg.Agents.All) {
		kind, ok := kindOf(path)
		if !ok {
			continue
		}
		tally, err := store.Count(path, kind)
		if err != nil {
			return nil, err
		}
		tallies[path] = tally
		stock.Deliveries.Queued += tally.Queued
		stock.Deliveries.Failed += tally.Failed
	}
	for _, agent := range cfg.Agents.All {
		tally := tallies[store.AgentDB.In(agent.Dir)]
		stock.Agents = append(stock.Agents, AgentStock{agent.ID, cmp.Or(agent.Models...), tally.Sessions, tally.Waiting})
	}
	return stock, nil
}

// kindOf is false for an adapter's database.
func kindOf(path string) (store.Kind, bool) {
	dir := filepath.Dir(path)
	if path == store.GatewayDB.In(dir) {
		return store.GatewayDB, true
	}
	return store.AgentDB, path == store.AgentDB.In(dir)
}
