package cli

import (
	"cmp"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/route"
	"pincer/internal/store"
)

// A sessionRow is a session in the JSON shape that OpenClaw prints.
type sessionRow struct {
	Key             string     `json:"key"`
	SessionID       string     `json:"sessionId"`
	AgentID         string     `json:"agentId"`
	UpdatedAt       int64      `json:"updatedAt"`
	AgeMs           int64      `json:"ageMs"`
	Kind            chat.Kind  `json:"kind"`
	ChatType        chat.Kind  `json:"chatType"`
	Subject         string     `json:"subject,omitempty"`
	Model           string     `json:"model"`
	ModelProvider   string     `json:"modelProvider"`
	InputTokens     int        `json:"inputTokens"`
	OutputTokens    int        `json:"outputTokens"`
	TotalTokens     int        `json:"totalTokens"`
	ContextTokens   int        `json:"contextTokens"`
	GroupActivation string     `json:"groupActivation,omitempty"`
	ThinkingLevel   string     `json:"thinkingLevel,omitempty"`
	VerboseLevel    string     `json:"verboseLevel,omitempty"`
	LastRoute       *lastRoute `json:"lastRoute"`
}

type lastRoute struct {
	Channel   string `json:"channel"`
	To        string `json:"to"`
	AccountID string `json:"accountId"`
	ThreadID  string `json:"threadId,omitempty"`
}

func newSessionRow(cfg *config.Config, agent *config.Agent, s *store.Session) sessionRow {
	row := sessionRow{
		Key: s.Key, SessionID: s.ID, AgentID: agent.ID, UpdatedAt: s.UpdatedAt.UnixMilli(), AgeMs: time.Since(s.UpdatedAt).Milliseconds(),
		Kind: chat.Group, ChatType: s.Kind, Subject: s.Subject,
		InputTokens: s.InputTokens, OutputTokens: s.OutputTokens, TotalTokens: s.InputTokens + s.OutputTokens,
		GroupActivation: s.Settings.Activation, ThinkingLevel: s.Settings.Thinking, VerboseLevel: s.Settings.Verbose,
	}
	if s.Kind == chat.Direct {
		row.Kind = chat.Direct
	}
	ref := cmp.Or(s.Settings.Model, s.Model, cmp.Or(agent.Models...))
	if model, err := cfg.Models.Find(ref); err == nil {
		ref, row.ContextTokens = model.Ref(), model.ContextWindow
	}
	row.ModelProvider, row.Model, _ = strings.Cut(ref, "/")
	if at := s.LastRoute; at != nil {
		platform := cfg.Catalog.Find(at.Channel)
		row.LastRoute = &lastRoute{at.Channel, at.Target(platform != nil && platform.Topics), at.Account, at.Thread}
	}
	return row
}

type sessionQuery struct {
	agent         string
	allAgents     bool
	activeMinutes int
	limit         string
}

func (a *app) sessionsCommand() *cobra.Command {
	var q sessionQuery
	list := func(*cobra.Command, []string) error { return a.listSessions(q) }
	cmd := &cobra.Command{Use: "sessions", Short: "List sessions, newest first", Args: cobra.NoArgs, RunE: list}
	flags := cmd.PersistentFlags()
	flags.StringVar(&q.agent, "agent", "", "the agent (default: the default agent)")
	flags.BoolVar(&q.allAgents, "all-agents", false, "every agent's sessions")
	flags.Var((*count)(&q.activeMinutes), "active", "only those updated within this many `minutes`")
	flags.StringVar(&q.limit, "limit", "all", "how many to list")
	cmd.MarkFlagsMutuallyExclusive("agent", "all-agents")
	cmd.AddCommand(
		&cobra.Command{Use: "list", Short: cmd.Short, Args: cobra.NoArgs, RunE: list},
		&cobra.Command{
			Use: "show KEY", Short: "Print a session's messages since its last reset", Args: cobra.ExactArgs(1),
			RunE: func(_ *cobra.Command, args []string) error { return a.showSession(q.agent, args[0]) },
		},
	)
	return cmd
}

func peekAgent(agent *config.Agent, read func(*store.Tx) error) error {
	return store.Peek(store.AgentDB.In(agent.Dir), store.AgentDB, func(db *store.DB) error { return db.Read(read) })
}

func (a *app) listSessions(q sessionQuery) error {
	limit, err := strconv.Atoi(q.limit)
	if q.limit == "all" {
		limit = -1
	} else if err != nil || limit < 1 {
		return fmt.Errorf(`--limit takes a number from 1, or "all", not %q`, q.limit)
	}
	cfg, err := a.loadOffline()
	if err != nil {
		return err
	}
	report := struct {
		Path          *string      `json:"path"`
		Count         int          `json:"count"`
		TotalCount    int          `json:"totalCount"`
		LimitApplied  *int         `json:"limitApplied"`
		HasMore       bool         `json:"hasMore"`
		ActiveMinutes *int         `json:"activeMinutes"`
		Sessions      []sessionRow `json:"sessions"`
	}{Sessions: []sessionRow{}}
	agents := cfg.Agents.All
	if !q.allAgents && (q.agent != "" || cfg.Agents.Default != nil) {
		agent, err := cfg.Agents.Choose(q.agent)
		if err != nil {
			return err
		}
		agents, report.Path = []*config.Agent{agent}, new(store.AgentDB.In(agent.Dir))
	}
	var since time.Time
	if q.activeMinutes > 0 {
		since, report.ActiveMinutes = time.Now().Add(-time.Duration(q.activeMinutes)*time.Minute), &q.activeMinutes
	}
	for _, agent := range agents {
		err := peekAgent(agent, func(tx *store.Tx) error {
			sessions, total, err := tx.Sessions(since, limit)
			for i := range sessions {
				report.Sessions = append(report.Sessions, newSessionRow(cfg, agent, &sessions[i]))
			}
			report.TotalCount += total
			return err
		})
		if err != nil {
			return err
		}
	}
	slices.SortStableFunc(report.Sessions, func(a, b sessionRow) int { return cmp.Compare(b.UpdatedAt, a.UpdatedAt) })
	if limit > 0 {
		report.Sessions, report.LimitApplied = report.Sessions[:min(limit, len(report.Sessions))], &limit
	}
	report.Count, report.HasMore = len(report.Sessions), len(report.Sessions) < report.TotalCount
	if a.asJSON {
		return a.printJSON(report)
	}
	return a.printSessions(report.Sessions, report.TotalCount)
}

func (a *app) printSessions(sessions []sessionRow, total int) error {
	if total == 0 {
		a.printf("There are no such sessions.\n")
		return nil
	}
	var rows [][]string
	for _, s := range sessions {
		rows = append(rows, []string{
			s.Key, time.UnixMilli(s.UpdatedAt).Format(time.DateTime), s.Model, strconv.Itoa(s.TotalTokens), cmp.Or(s.LastRoute, &lastRoute{To: "-"}).To,
		})
	}
	err := a.printTable([]string{"KEY", "UPDATED", "MODEL", "TOKENS", "LAST ROUTE"}, rows)
	if total > len(sessions) {
		a.printf("%d older ones are not shown; see --limit.\n", total-len(sessions))
	}
	return err
}

func (a *app) showSession(agentName, key string) error {
	cfg, err := a.loadOffline()
	if err != nil {
		return err
	}
	agent, key, err := route.FullKey(cfg, agentName, key)
	if err != nil {
		return err
	}
	session := &store.Session{}
	var transcript []store.Message
	err = peekAgent(agent, func(tx *store.Tx) (err error) {
		if session, err = tx.Session(key); err == nil {
			transcript, err = tx.Transcript(session)
		}
		return err
	})
	if err != nil {
		return err
	} else if !session.Exists() {
		return fmt.Errorf(`there is no session %q; "pincer sessions --all-agents" lists them`, key)
	}

	type message struct {
		Role store.Role `json:"role"`
		Text string     `json:"text"`
	}
	transcript = slices.DeleteFunc(transcript, func(m store.Message) bool { return !m.Said() })
	messages := make([]message, len(transcript))
	for i, m := range transcript {
		if messages[i] = (message{m.Role, m.Text}); !a.asJSON {
			a.printf("%s  %s (%s)\n%s\n\n", m.At.Format(time.DateTime), m.Role, m.Channel, printable(m.Text))
		}
	}
	if !a.asJSON {
		return nil
	}
	return a.printJSON(struct {
		sessionRow
		Messages []message `json:"messages"`
	}{newSessionRow(cfg, agent, session), messages})
}
