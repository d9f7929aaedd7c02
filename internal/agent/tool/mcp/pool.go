// Package mcp offers a model the tools of the configured MCP servers.
package mcp

import (
	"context"
	"log/slog"
	"reflect"
	"sync"

	"pincer/internal/agent/tool"
	"pincer/internal/config"
)

// A Pool keeps one connection to each server in use, which all turns share.
type Pool struct {
	log     *slog.Logger
	open    opener
	running sync.WaitGroup

	mu      sync.Mutex
	servers map[string]*server // nil until a config is known
	closed  bool
}

// NewPool returns a pool that has connected to nothing.
func NewPool(log *slog.Logger) *Pool { return &Pool{log: log, open: openTransport} }

// Tools returns the last known tools of the wanted servers, and connects to
// those that are not connected. It waits only for a server's first start, and
// briefly. wanted gets the name that precedes "__" in that server's tools.
//
// A server's settings are those of the latest Retain, so that a turn which
// began before a reload cannot bring an old server back.
func (p *Pool) Tools(ctx context.Context, cfg *config.Config, wanted func(server string) bool) []tool.Tool {
	var servers []*server
	for _, settings := range cfg.MCP.Servers {
		if !wanted(settings.Name) {
			continue
		}
		if s := p.server(cfg, settings.Name); s != nil {
			s.connect()
			servers = append(servers, s)
		}
	}
	var tools []tool.Tool
	for _, s := range servers {
		tools = append(tools, s.knownTools(ctx)...)
	}
	return tools
}

func (p *Pool) server(cfg *config.Config, name string) *server {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.servers == nil {
		p.setServers(cfg.MCP.Servers)
	}
	return p.servers[name]
}

// Retain must be called on each reload. It stops the servers that cfg changes
// or lacks, without waiting for them.
func (p *Pool) Retain(cfg *config.Config) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if !p.closed {
		p.setServers(cfg.MCP.Servers)
	}
}

// Close stops every server and waits until they are gone.
func (p *Pool) Close() {
	p.mu.Lock()
	p.closed = true
	p.setServers(nil)
	p.mu.Unlock()
	p.running.Wait()
}

func (p *Pool) setServers(list []*config.MCPServer) {
	old := p.servers
	p.servers = make(map[string]*server, len(list))
	for _, settings := range list {
		if s := old[settings.Name]; s != nil && reflect.DeepEqual(s.MCPServer, settings) {
			p.servers[settings.Name] = s
			delete(old, settings.Name)
		} else {
			p.servers[settings.Name] = newServer(p, settings)
		}
	}
	for _, s := range old {
		s.stop()
	}
}
