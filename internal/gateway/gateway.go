// Package gateway joins the parts: it takes messages in, runs each session's
// turns in order, and hands the answers to the courier.
//
// The databases are the record of what is left to do. Memory only says where
// to look, so a crash at any point loses nothing.
package gateway

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"slices"
	"sync"
	"sync/atomic"
	"time"

	"pincer/internal/agent"
	"pincer/internal/agent/media"
	"pincer/internal/agent/tool"
	"pincer/internal/agent/tool/mcp"
	"pincer/internal/agent/workspace"
	"pincer/internal/config"
	"pincer/internal/deliver"
	"pincer/internal/deliver/connection"
	"pincer/internal/intake/pairing"
	"pincer/internal/model"
	"pincer/internal/model/clients"
	"pincer/internal/queue/schedule"
	"pincer/internal/route"
	"pincer/internal/store"
	"pincer/internal/store/trail"
	"pincer/internal/support/secret"
)

const (
	// grace is how long a shutdown waits for turns, and then for deliveries.
	grace         = 5 * time.Second
	minCredential = 12
)

// Options are what a Gateway needs besides its config.
type Options struct {
	Log      *slog.Logger
	Redactor *secret.Redactor
	// Clients, if set, replaces the clients of the model protocols.
	Clients map[string]model.Client
}

// A Gateway is the running system. Its caller must hold the state directory's lock.
type Gateway struct {
	log      *slog.Logger
	redactor *secret.Redactor
	// credentials masks only what is too long to be a word, since it is applied to what people and models read.
	credentials secret.Redactor
	current     atomic.Pointer[snapshot]
	serving     atomic.Bool
	imported    func() error // catchUp, once

	own      *store.DB // the gateway's own database
	agents   databases
	pairing  *pairing.Book
	moves    *moves
	trail    *trail.Trail
	links    *connection.Supervisor
	courier  *deliver.Courier
	runner   *agent.Runner
	lanes    *lanes
	loops    *loopGuard
	refusals *refusalLog
	askers   sync.Map // the event of each local turn, to the func(outcome) that awaits it

	watchers   watchers
	uploads    uploads
	scheduler  *schedule.Scheduler
	mcp        *mcp.Pool
	media      *media.Reader
	workspaces *workspace.Reader
	seeded     sync.Map // the workspaces that have been looked at

	background     sync.WaitGroup
	stopBackground context.CancelFunc
}

// A snapshot is a config with what is derived from it.
type snapshot struct {
	*config.Config
	router *route.Router
	tools  func() []tool.Tool
	// sharesMain is set if guests or groups can reach a main session.
	sharesMain bool
}

// Open opens the state. The gateway can then carry out single requests, and
// connects to no platform until one needs it or Serve is called.
func Open(cfg *config.Config, options Options) (*Gateway, error) {
	g := &Gateway{
		log: options.Log, redactor: options.Redactor, stopBackground: func() {},
		loops: newLoopGuard(), refusals: newRefusalLog(options.Log),
		mcp: mcp.NewPool(options.Log), media: media.NewReader(), workspaces: workspace.NewReader(options.Log),
		uploads: uploads(cfg.Paths.Own("uploads")),
	}
	g.publish(cfg)
	if options.Clients == nil {
		options.Clients = clients.New()
	}
	var err error
	if g.own, err = store.Open(store.GatewayDB.In(cfg.Paths.Own()), store.GatewayDB); err != nil {
		return nil, err
	}
	g.runner = agent.NewRunner(options.Clients, g.log)
	g.lanes = newLanes(g.step)
	g.trail = trail.New(g.own, g.log)
	g.links = connection.NewSupervisor(g, g.log)
	g.links.Commands = commandMenu
	g.courier = deliver.New(deliver.Options{Config: g.Config, Links: g.links, Trail: g.trail, Redactor: g.redactor, Log: g.log})
	g.scheduler = schedule.New(g.own, scheduleHost{g}, g.log)
	g.agents.opened = g.holdReplies
	g.imported = sync.OnceValue(g.catchUp)
	if err := g.load(cfg); err != nil {
		return nil, errors.Join(err, g.Close())
	}
	return g, nil
}

func (g *Gateway) load(cfg *config.Config) (err error) {
	if g.pairing, err = pairing.Open(g.own); err != nil {
		return err
	}
	if g.moves, err = openMoves(g.own); err != nil {
		return err
	}
	if err := g.holdReplies(g.own); err != nil {
		return err
	}
	return g.agents.openExisting(cfg)
}

// holdReplies queues what an earlier run left unsent, ahead of anything new.
func (g *Gateway) holdReplies(db *store.DB) error {
	replies, err := store.Get(db, func(tx *store.Tx) ([]store.Reply, error) { return tx.Replies(false) })
	for i := range replies {
		g.courier.Hold(db, &replies[i])
	}
	return err
}

// Config returns the config in force.
func (g *Gateway) Config() *config.Config { return g.current.Load().Config }

func (g *Gateway) publish(cfg *config.Config) {
	g.redactor.Add(cfg.Secrets...)
	g.credentials.Add(slices.DeleteFunc(slices.Clone(cfg.Secrets), func(s secret.Value) bool { return len(s) < minCredential })...)
	shares := func(s config.Scopes) bool { return s.DM == config.ScopeMain || s.Group == "main" }
	g.current.Store(&snapshot{
		Config: cfg, router: route.New(cfg), tools: sync.OnceValue(func() []tool.Tool { return g.builtinTools(cfg) }),
		sharesMain: shares(cfg.Session.Scopes) || slices.ContainsFunc(cfg.Bindings, func(b config.Binding) bool { return shares(b.Scopes) }),
	})
}

// Webhook returns the handler that an account has put on a path of the gateway's port, or nil.
func (g *Gateway) Webhook(path string) http.Handler { return g.links.Webhook(path) }

// Redact masks the credentials in text that is meant for the operator.
func (g *Gateway) Redact(text string) string { return g.redactor.Redact(text) }

// Serve imports what is new from OpenClaw, connects the accounts and takes up the work that was left, without waiting for them.
func (g *Gateway) Serve() error {
	if err := g.imported(); err != nil {
		return err
	}
	g.serving.Store(true)
	var ctx context.Context
	ctx, g.stopBackground = context.WithCancel(context.Background())
	g.background.Go(func() { g.sweep(ctx) })
	err := g.apply(g.Config())
	g.background.Go(func() { g.scheduler.Run(ctx) })
	return err
}

// Reload puts a new config in force. Turns under way finish with the old one.
func (g *Gateway) Reload(cfg *config.Config) error {
	if err := g.agents.openExisting(cfg); err != nil {
		return err
	}
	g.mcp.Retain(cfg)
	g.publish(cfg)
	defer g.scheduler.Reload()
	return g.apply(cfg)
}

func (g *Gateway) apply(cfg *config.Config) error {
	g.links.Apply(cfg.Paths, cfg.Accounts(), false)
	g.courier.Resume()
	g.advise(cfg)
	var errs []error
	for _, db := range g.agents.all() {
		keys, err := store.Get(db, (*store.Tx).BusySessions)
		for _, key := range keys {
			g.lanes.wake(key)
		}
		errs = append(errs, err)
	}
	return errors.Join(errs...)
}

// advise says what a new user still has to set.
func (g *Gateway) advise(cfg *config.Config) {
	for _, a := range cfg.Agents.All {
		if len(a.Models) == 0 {
			g.log.Warn(agent.ErrNoModel.Error(), "agent", a.ID, "config", cfg.Paths.Config)
		}
	}
	accounts := cfg.Accounts()
	if len(accounts) == 0 {
		g.log.Info("no channel is set up; add one under channels, or talk to the agent with: pincer agent -m hello", "config", cfg.Paths.Config)
	}
	for _, account := range accounts {
		if rival := g.current.Load().router.Rival(account); rival != nil {
			g.log.Warn("this account's only sender is a guest, because another account gives its agent a different owner; list both in commands.ownerAllowFrom if they should share a session",
				"account", account, "other", rival)
		} else if account.Unusable == "" && !g.pairing.HasOwner(account) {
			g.log.Info("this account has no owner, so everyone on it is a guest; name one in commands.ownerAllowFrom", "account", account)
		}
	}
}

// Close lets the turns and deliveries under way finish, within a short grace.
// Whatever does not is taken up by the next start.
func (g *Gateway) Close() error {
	g.stopBackground()
	g.lanes.close(grace)
	g.mcp.Close()
	g.courier.Close(grace)
	g.links.Stop()
	g.background.Wait()
	g.trail.Flush()
	return errors.Join(g.agents.close(), g.own.Close())
}
