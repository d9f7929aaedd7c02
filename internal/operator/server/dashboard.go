package server

import (
	"context"
	"fmt"
	"net/http"
	"strings"

	"pincer/internal/channel/markup"
	"pincer/internal/intake/command"
	"pincer/internal/operator/setup"
	"pincer/internal/operator/view"
	"pincer/internal/operator/web"
	"pincer/internal/store"
)

const (
	maxHits   = 50
	maxPhrase = 1000
	// maxMarkdown is more than a page of history can hold.
	maxMarkdown = 8 << 20
)

func (s *Server) page() http.Handler { return web.Handler() }

// dashboardMethods are what the page needs beyond OpenClaw's protocol.
func (s *Server) dashboardMethods() map[string]method {
	return map[string]method{
		"pincer.channels":  handle(scopeRead, s.listChannels),
		"pincer.commands":  handle(scopeRead, listCommands),
		"pincer.markdown":  handle(scopeRead, readMarkdown),
		"pincer.search":    handle(scopeRead, s.search),
		"pincer.routing":   handle(scopeRead, s.routing),
		"pincer.route":     handle(scopeRead, s.explainRoute),
		"pincer.why":       handle(scopeRead, s.why),
		"pincer.status":    handle(scopeRead, s.overview),
		"pincer.usage":     handle(scopeRead, s.usage),
		"pincer.approve":   handle(scopeAdmin, s.approve),
		"pincer.retry":     handle(scopeAdmin, s.retry),
		"pincer.discard":   handle(scopeAdmin, s.discard),
		"pincer.login":     handle(scopeAdmin, s.linkAccount),
		"pincer.logout":    handle(scopeAdmin, s.unlinkAccount),
		"pincer.providers": handle(scopeAdmin, s.providers),
		"pincer.setModel":  handle(scopeAdmin, s.setModel),
	}
}

func (s *Server) listChannels(context.Context, *conn, struct{}) (channels []object, _ error) {
	for _, d := range s.Gateway.Config().Catalog {
		channels = append(channels, object{"id": d.ID, "label": d.Label, "color": d.Color})
	}
	return channels, nil
}

func listCommands(context.Context, *conn, struct{}) (commands []object, _ error) {
	for _, c := range command.All() {
		commands = append(commands, object{"name": c.Name, "usage": strings.TrimPrefix(c.Usage, "- ")})
	}
	return commands, nil
}

func readMarkdown(_ context.Context, _ *conn, p struct{ Texts []string }) ([][]markup.Node, error) {
	trees, size := [][]markup.Node{}, 0
	for _, text := range p.Texts {
		// Even an empty text has a cost.
		if size += len(text) + 1024; size > maxMarkdown {
			return nil, fmt.Errorf("at most %d MB of Markdown can be read at once", maxMarkdown>>20)
		}
		trees = append(trees, markup.Tree(text))
	}
	return trees, nil
}

func (s *Server) search(_ context.Context, _ *conn, p struct{ AgentID, Phrase string }) ([]store.Hit, error) {
	if len(p.Phrase) > maxPhrase {
		return nil, fmt.Errorf("a search can be at most %d bytes long", maxPhrase)
	}
	reader := view.Reader{Config: s.Gateway.Config()} // not the gateway's own, whose connection the turns use
	agent, err := reader.Agent(p.AgentID)
	if err != nil {
		return nil, err
	}
	hits := []store.Hit{}
	err = reader.Read(agent, func(tx *store.Tx) error {
		found, err := tx.SearchMasked(p.Phrase, maxHits, s.Gateway.Redact)
		hits = append(hits, found...)
		return err
	})
	return hits, err
}

func (s *Server) providers(context.Context, *conn, struct{}) ([]setup.Provider, error) {
	return setup.ProvidersIn(s.Source.Getenv()), nil
}

// setModel leaves putting the model in force to the config's watcher, so that reloads stay in one place.
func (s *Server) setModel(ctx context.Context, _ *conn, choice setup.ModelChoice) (object, error) {
	if err := setup.CheckModel(ctx, s.Source, choice); err != nil {
		return nil, err
	}
	return object{"needsRestart": !s.Gateway.Config().Reload}, setup.SaveModel(s.Source, choice)
}
