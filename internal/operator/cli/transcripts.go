package cli

import (
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"
	"time"

	"github.com/dustin/go-humanize/english"
	"github.com/spf13/cobra"

	"pincer/internal/config"
	"pincer/internal/gateway"
	"pincer/internal/model"
	"pincer/internal/operator/control"
	"pincer/internal/operator/view"
	"pincer/internal/store"
)

// transcriptCommands are the subcommands of "sessions" that work on what was said.
func (a *app) transcriptCommands(q *sessionQuery) []*cobra.Command {
	limit := 50
	search := &cobra.Command{
		Use: "search PHRASE", Short: "Find messages, in every agent's sessions unless one is named", Args: cobra.MinimumNArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.searchSessions(q.agent, strings.Join(args, " "), limit)
		},
	}
	search.Flags().Var((*count)(&limit), "limit", "how many messages to show")

	var format, output string
	var past bool
	export := &cobra.Command{
		Use: "export KEY", Short: "Print a session as Markdown or JSON", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			return a.exportSession(q.agent, args[0], format, output, past)
		},
	}
	export.Flags().StringVar(&format, "format", "markdown", "markdown or json")
	export.Flags().StringVarP(&output, "output", "o", "", "write to this new `file`")
	export.Flags().BoolVar(&past, "past", false, "include the transcripts that resets have closed")

	remove := &cobra.Command{
		Use: "delete KEY", Short: "Erase a session and all of its transcripts", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			if strings.TrimSpace(args[0]) == "" { // which elsewhere means the main session
				return errors.New("name the session to delete")
			}
			deleted, err := control.DeleteSession.Call(cmd.Context(), a.client(), gateway.SessionName{Agent: q.agent, Key: args[0]})
			if err != nil {
				return err
			} else if a.asJSON {
				return a.printJSON(deleted)
			}
			a.printf("Deleted %s, with %s.\n", printable(deleted.Key), english.Plural(deleted.Messages, "message", ""))
			if deleted.Undelivered > 0 {
				a.printf("The outbox still holds %s to its chat; see: pincer deliveries\n", english.Plural(deleted.Undelivered, "reply", ""))
			}
			return nil
		},
	}
	return []*cobra.Command{search, export, remove}
}

func (a *app) searchSessions(agentName, phrase string, limit int) error {
	if strings.TrimSpace(phrase) == "" {
		return errors.New("give some text to search for")
	}
	cfg, err := a.loadForSessions()
	if err != nil {
		return err
	}
	agents, err := namedOrAll(cfg, agentName)
	if err != nil {
		return err
	}
	hits := []store.Hit{}
	for _, agent := range agents {
		err := view.Peek(agent, func(tx *store.Tx) error {
			found, err := tx.Search(phrase, limit+1)
			hits = append(hits, found...)
			return err
		})
		if err != nil {
			return err
		}
	}
	slices.SortStableFunc(hits, func(a, b store.Hit) int { return b.At.Compare(a.At) })
	hits, more := hits[:min(limit, len(hits))], len(hits) > limit
	if a.asJSON {
		return a.printJSON(map[string]any{"count": len(hits), "hasMore": more, "hits": hits})
	}
	for _, hit := range hits {
		if hit.Past {
			hit.SessionKey += " (before a reset)"
		}
		a.printf("%s  %s  %s\n  %s\n", hit.At.Format(time.DateTime), printable(hit.SessionKey), hit.Role, printable(hit.Snippet.String()))
	}
	if more {
		a.printf("There are more; see --limit.\n")
	} else if len(hits) == 0 {
		a.printf("No message has that text.\n")
	}
	return nil
}

func namedOrAll(cfg *config.Config, name string) ([]*config.Agent, error) {
	if name == "" {
		return cfg.Agents.All, nil
	}
	agent, err := cfg.Agents.Choose(name)
	return []*config.Agent{agent}, err
}

type exportedMessage struct {
	SessionID string           `json:"sessionId"`
	Role      store.Role       `json:"role"`
	At        time.Time        `json:"at"`
	Channel   string           `json:"channel,omitempty"`
	Text      string           `json:"text"`
	Calls     []model.ToolCall `json:"toolCalls,omitempty"`
	CallID    string           `json:"toolCallId,omitempty"`
}

func readExport(tx *store.Tx, session *store.Session, past bool) ([]exportedMessage, error) {
	var ids []string
	var err error
	if past {
		if ids, err = tx.PastTranscripts(session.Key); err != nil {
			return nil, err
		}
	}
	messages := []exportedMessage{}
	for _, id := range append(ids, session.ID) {
		transcript, err := tx.Transcript(&store.Session{ID: id})
		if err != nil {
			return nil, err
		}
		for _, m := range transcript {
			messages = append(messages, exportedMessage{id, m.Role, m.At, m.Channel, m.Text, m.Calls, m.CallID})
		}
	}
	return messages, nil
}

func (a *app) exportSession(agentName, key, format, output string, past bool) (err error) {
	if !slices.Contains([]string{"markdown", "md", "json"}, format) {
		return fmt.Errorf("--format takes markdown or json, not %q", format)
	}
	cfg, err := a.loadForSessions()
	if err != nil {
		return err
	}
	agent, key, err := view.Reader{Config: cfg}.FullKey(agentName, key)
	if err != nil {
		return err
	}
	session := &store.Session{}
	var messages []exportedMessage
	err = view.Peek(agent, func(tx *store.Tx) (err error) {
		if session, err = tx.Session(key); err == nil {
			messages, err = readExport(tx, session, past)
		}
		return err
	})
	if err != nil {
		return err
	} else if !session.Exists() {
		return gateway.NoSession(key)
	}
	if output != "" {
		file, openErr := os.OpenFile(output, os.O_CREATE|os.O_EXCL|os.O_WRONLY, 0o600)
		if openErr != nil {
			return fmt.Errorf("%w; give --output the name of a new file", openErr)
		}
		defer func() { err = errors.Join(err, file.Close()) }()
		a.out = file
	}
	if format == "json" || a.asJSON {
		return a.printJSON(struct {
			view.Session
			Messages []exportedMessage `json:"messages"`
		}{view.NewSession(cfg, agent, session), messages})
	}
	_, err = fmt.Fprint(a.out, printable(transcriptMarkdown(key, messages)))
	return err
}

// transcriptMarkdown quotes each message, so that none can pose as the heading of another.
func transcriptMarkdown(key string, messages []exportedMessage) string {
	var text strings.Builder
	fmt.Fprintf(&text, "# %s\n", key)
	for i, m := range messages {
		if i > 0 && m.SessionID != messages[i-1].SessionID {
			text.WriteString("\n---\n")
		}
		if m.Role != store.ToolResult && m.Text != "" {
			fmt.Fprintf(&text, "\n## %s\n\n> %s\n", joinPresent(", ", string(m.Role), m.At.Format(time.DateTime), m.Channel), strings.ReplaceAll(m.Text, "\n", "\n> "))
		}
	}
	return text.String()
}

// addCompletions has the shell offer agents, channels and session keys wherever a command takes one.
func (a *app) addCompletions(cmd *cobra.Command) {
	for name, choices := range map[string]func(*config.Config) []string{
		"agent": agentChoices, "session-sqlite-agent": agentChoices, "channel": channelChoices, "reply-channel": channelChoices, "session-key": sessionChoices,
	} {
		if cmd.Flags().Lookup(name) != nil || cmd.PersistentFlags().Lookup(name) != nil {
			_ = cmd.RegisterFlagCompletionFunc(name, a.complete(choices)) // it fails for an inherited flag, which has one
		}
	}
	if cmd.HasParent() && cmd.Parent().Name() == "sessions" && strings.HasSuffix(cmd.Use, " KEY") {
		cmd.ValidArgsFunction = a.complete(sessionChoices)
	}
	for _, child := range cmd.Commands() {
		a.addCompletions(child)
	}
}

func (a *app) complete(choices func(*config.Config) []string) cobra.CompletionFunc {
	return func(_ *cobra.Command, _ []string, typed string) ([]string, cobra.ShellCompDirective) {
		// Only now has --profile been parsed.
		paths, err := config.FindPaths(os.Getenv, a.profile)
		a.source.Paths = paths
		cfg, invalid := a.loadForSessions()
		if err != nil || invalid != nil {
			return nil, cobra.ShellCompDirectiveNoFileComp
		}
		// A key holds ids that strangers chose, and bash expands what it is offered.
		unfit := func(choice string) bool {
			return !strings.HasPrefix(choice, typed) || choice != printable(choice) || strings.ContainsAny(choice, "$`\\\"'<>(){}|;& \t\n")
		}
		return slices.DeleteFunc(choices(cfg), unfit), cobra.ShellCompDirectiveNoFileComp
	}
}

func agentChoices(cfg *config.Config) []string { return cfg.Agents.IDs() }

func channelChoices(cfg *config.Config) (ids []string) {
	for _, platform := range cfg.Catalog {
		ids = append(ids, platform.ID)
	}
	return ids
}

func sessionChoices(cfg *config.Config) (keys []string) {
	for _, agent := range cfg.Agents.All {
		_ = view.Peek(agent, func(tx *store.Tx) error { // a shell has no place for an error
			sessions, _, err := tx.Sessions(time.Time{}, -1)
			for i := range sessions {
				keys = append(keys, sessions[i].Key)
			}
			return err
		})
	}
	return keys
}
