package doctor

import (
	"cmp"
	"context"
	"errors"
	"slices"
	"sync"

	"pincer/internal/config"
	"pincer/internal/deliver/connection"
	"pincer/internal/operator"
	"pincer/internal/operator/control"
	"pincer/internal/operator/setup"
)

// A Probe is the outcome of contacting a model or a platform.
type Probe struct {
	// Kind is "model" or "account".
	Kind  string `json:"kind"`
	Name  string `json:"name"`
	OK    bool   `json:"ok"`
	Error string `json:"error,omitempty"`
}

func newProbe(kind, name string, err error) Probe {
	if err != nil {
		return Probe{kind, name, false, err.Error()}
	}
	return Probe{Kind: kind, Name: name, OK: true}
}

func probeAll[T any](items []T, probe func(T) Probe) []Probe {
	probes := make([]Probe, len(items))
	var all sync.WaitGroup
	for i, item := range items {
		all.Go(func() { probes[i] = probe(item) })
	}
	all.Wait()
	return probes
}

// ProbeModels makes one small call to each model that an agent may use.
func ProbeModels(ctx context.Context, source config.Source, cfg *config.Config) []Probe {
	var refs []string
	for _, agent := range cfg.Agents.All {
		refs = append(refs, agent.Models...)
	}
	slices.Sort(refs)
	return probeAll(slices.Compact(refs), func(ref string) Probe {
		model, err := cfg.Models.Find(ref)
		if err == nil {
			err = setup.CheckModel(ctx, source, setup.ModelChoice{Model: model.Ref()})
		}
		return newProbe("model", ref, err)
	})
}

// ProbeAccounts connects each account once. A running gateway's connections
// answer for themselves, since a second one would displace them.
func ProbeAccounts(ctx context.Context, cfg *config.Config, health operator.Report) ([]Probe, error) {
	if health.Running || len(health.Accounts) == 0 {
		return probeAll(health.Accounts, func(s operator.AccountStatus) Probe {
			var err error
			if s.State != connection.Connected {
				err = errors.New(cmp.Or(s.Cause, string(s.State)))
			}
			return newProbe("account", s.Channel+"/"+s.Account, err)
		}), nil
	}
	lock, err := control.Acquire(ctx, cfg.Paths)
	if err != nil {
		return nil, err
	}
	probes := probeAll(cfg.Accounts(), func(account *config.Account) Probe {
		return newProbe("account", account.String(), setup.CheckAccount(ctx, cfg, account))
	})
	return probes, lock.Release()
}

// checkConnections contacts nothing but the running gateway unless the examination is deep.
func (e *exam) checkConnections(ctx context.Context) {
	health, err := Health(ctx, e.cfg.Paths, e.cfg)
	for _, s := range health.Accounts {
		if health.Running && s.State != connection.Connected {
			e.add("account", Error, s.Channel+"/"+s.Account, "it is not connected: "+cmp.Or(s.Cause, string(s.State)), cmp.Or(s.Remedy, "see: pincer logs"))
		}
	}
	var probes []Probe
	if e.Deep && err == nil && !health.Running {
		probes, err = ProbeAccounts(ctx, e.cfg, health)
	}
	if err != nil {
		e.add("gateway", Error, "gateway", err.Error(), `see "pincer logs", and restart it`)
	}
	if e.Deep {
		probes = append(probes, ProbeModels(ctx, e.source, e.cfg)...)
	}
	keys := map[string]string{"model": "models.providers", "account": "channels"}
	for _, p := range probes {
		if !p.OK {
			e.add(p.Kind, Error, p.Name, p.Error, "check the network, and its address and credentials under "+keys[p.Kind])
		}
	}
}
