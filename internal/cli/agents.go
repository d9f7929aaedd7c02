package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pincer/internal/config"
	"pincer/internal/configedit"
	"pincer/internal/control"
	"pincer/internal/disk"
	"pincer/internal/importer"
	"pincer/internal/setup"
	"pincer/internal/store"
)

const bindUsage = "`channel`, channel:account or channel:*; may be repeated"

func (a *app) agentsCommand() *cobra.Command {
	return group("agents", "List, add and delete agents, and say which chats they answer",
		a.agentListCommand(), a.agentAddCommand(), a.agentDeleteCommand(), a.bindingsCommand(), a.bindCommand(), a.unbindCommand(), a.identityCommand())
}

type agentSummary struct {
	ID             string   `json:"id"`
	Name           string   `json:"name,omitempty"`
	IdentityName   string   `json:"identityName,omitempty"`
	IdentityEmoji  string   `json:"identityEmoji,omitempty"`
	Workspace      string   `json:"workspace"`
	AgentDir       string   `json:"agentDir"`
	Model          string   `json:"model,omitempty"`
	Bindings       int      `json:"bindings"`
	BindingDetails []string `json:"bindingDetails,omitempty"`
	IsDefault      bool     `json:"isDefault"`
}

func (a *app) agentListCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "list", Short: "List the agents", Args: cobra.NoArgs}
	detailed := cmd.Flags().Bool("bindings", false, "show each agent's bindings")
	cmd.RunE = func(*cobra.Command, []string) error {
		cfg, err := a.loadOffline()
		if err != nil {
			return err
		}
		roster, err := configedit.NewDraft(a.source).Get("agents.entries")
		if err != nil {
			return err
		}
		var summaries []agentSummary
		var rows [][]string
		for _, agent := range cfg.Agents.All {
			bindings := describeBindings(bindingsOf(cfg, agent))
			s := agentSummary{
				ID: agent.ID, IdentityName: agent.Name, IdentityEmoji: agent.Emoji, Workspace: agent.Workspace.Dir, AgentDir: agent.Dir,
				Model: primaryModel(agent), Bindings: len(bindings), IsDefault: agent == cfg.Agents.Default,
			}
			if name := roster.Get(agent.ID).Get("name"); name != nil {
				s.Name = name.Text
			}
			row := []string{s.ID, cmp.Or(s.IdentityName, s.Name), s.Model, s.Workspace, strconv.Itoa(s.Bindings)}
			if *detailed {
				s.BindingDetails, row[4] = bindings, strings.Join(bindings, "; ")
			}
			if s.IsDefault {
				row[0] += " (default)"
			}
			summaries, rows = append(summaries, s), append(rows, row)
		}
		if a.asJSON {
			return a.printJSON(summaries)
		}
		return a.printTable([]string{"AGENT", "NAME", "MODEL", "WORKSPACE", "BINDINGS"}, rows)
	}
	return cmd
}

func primaryModel(agent *config.Agent) string { return cmp.Or(agent.Models...) }

func bindingsOf(cfg *config.Config, agent *config.Agent) []config.Binding {
	return slices.DeleteFunc(slices.Clone(cfg.Bindings), func(b config.Binding) bool { return b.Agent != agent })
}

func describeBindings(bindings []config.Binding) []string {
	descriptions := []string{}
	for _, b := range bindings {
		words := []string{b.Channel, "accountId=" + b.Account, "guild=" + b.Guild, "team=" + b.Team, "roles=" + strings.Join(b.Roles, ",")}
		if b.Peer != nil {
			words = append(words, fmt.Sprintf("peer=%s:%s", b.Peer.Kind, b.Peer.ID))
		}
		descriptions = append(descriptions, strings.Join(slices.DeleteFunc(words, func(word string) bool { return strings.HasSuffix(word, "=") }), " "))
	}
	return descriptions
}

func (a *app) bindingsCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "bindings", Short: "List the bindings", Args: cobra.NoArgs}
	only := cmd.Flags().String("agent", "", "only this agent's")
	cmd.RunE = func(*cobra.Command, []string) error {
		cfg, err := a.loadOffline()
		if err != nil {
			return err
		}
		bindings := cfg.Bindings
		if *only != "" {
			agent, err := cfg.Agents.Choose(*only)
			if err != nil {
				return err
			}
			bindings = bindingsOf(cfg, agent)
		}
		var paths []string
		for _, b := range bindings {
			paths = append(paths, b.Path+".match")
		}
		written, err := configedit.NewDraft(a.source).GetEach(paths)
		if err != nil {
			return err
		}
		list, rows := []map[string]any{}, [][]string{}
		for i, description := range describeBindings(bindings) {
			b := bindings[i]
			id := cmp.Or(b.Agent, &config.Agent{}).ID
			list = append(list, map[string]any{"agentId": id, "match": written[i].Any(), "description": description})
			rows = append(rows, []string{b.Path, id, description, cmp.Or(b.Dead, b.Closed)})
		}
		if a.asJSON {
			return a.printJSON(list)
		}
		return a.printTable([]string{"BINDING", "AGENT", "MATCH", "PROBLEM"}, rows)
	}
	return cmd
}

type bindReport struct {
	AgentID string   `json:"agentId"`
	Added   []string `json:"added"`
	Skipped []string `json:"skipped"`
	// OpenClaw's callers expect these two. pincer changes no binding, and fails on a conflict.
	Updated   [0]string `json:"updated"`
	Conflicts [0]string `json:"conflicts"`
}

func (r *bindReport) bind(agentName string, specs []string) configedit.Change {
	return withAgent(agentName, func(d *configedit.Draft, cfg *config.Config, agent *config.Agent) error {
		*r = bindReport{AgentID: agent.ID, Added: []string{}, Skipped: []string{}}
		for _, spec := range specs {
			match, err := setup.ParseMatch(cfg, spec)
			if err != nil {
				return err
			}
			switch added, err := setup.Bind(d, agent.ID, match); {
			case err != nil:
				return err
			case added:
				r.Added = append(r.Added, match.String())
			default:
				r.Skipped = append(r.Skipped, match.String())
			}
		}
		return nil
	})
}

func (r *bindReport) lines() []string {
	return slices.Concat(sentences(r.AgentID+" now answers %s.", r.Added), sentences(r.AgentID+" answers %s already.", r.Skipped))
}

func sentences(format string, subjects []string) (lines []string) {
	for _, subject := range subjects {
		lines = append(lines, fmt.Sprintf(format, subject))
	}
	return lines
}

// withAgent returns a change that concerns the named agent, or the default one.
func withAgent(name string, change func(*configedit.Draft, *config.Config, *config.Agent) error) configedit.Change {
	return func(d *configedit.Draft) error {
		cfg, err := d.Load()
		if err != nil {
			return err
		}
		agent, err := cfg.Agents.Choose(name)
		if err != nil {
			return err
		}
		return change(d, cfg, agent)
	}
}

func (a *app) agentAddCommand() *cobra.Command {
	var choice setup.AgentChoice
	cmd := &cobra.Command{Use: "add NAME", Short: "Add an agent", Example: "  pincer agents add work --bind telegram:work", Args: cobra.ExactArgs(1)}
	cmd.Flags().StringVar(&choice.Workspace, "workspace", "", "the `directory` of its files")
	cmd.Flags().StringVar(&choice.Dir, "agent-dir", "", "the `directory` of its database")
	cmd.Flags().StringVar(&choice.Model, "model", "", "its `provider/model`, if not the default one")
	cmd.Flags().Bool("non-interactive", false, "has no effect: nothing is asked")
	specs := cmd.Flags().StringArray("bind", nil, bindUsage)
	cmd.RunE = func(_ *cobra.Command, args []string) error {
		choice.Name, choice.Workspace, choice.Dir = strings.TrimSpace(args[0]), a.anchored(choice.Workspace), a.anchored(choice.Dir)
		var bound bindReport
		cfg, err := a.edit(choice.Apply, bound.bind(config.AgentID(choice.Name), *specs))
		if err != nil {
			return err
		}
		agent := cfg.Agents.Find(bound.AgentID)
		return a.printOutcome(map[string]any{
			"agentId": agent.ID, "name": choice.Name, "workspace": agent.Workspace.Dir, "agentDir": agent.Dir, "model": primaryModel(agent), "bindings": bound,
		}, append([]string{fmt.Sprintf("Added %s, with its files in %s.", agent.ID, agent.Workspace.Dir)}, bound.lines()...)...)
	}
	return cmd
}

// anchored makes a path mean the same to a gateway that runs in another directory.
func (a *app) anchored(path string) string {
	if path == "" || strings.HasPrefix(path, "~") || strings.HasPrefix(path, "$") {
		return path
	}
	return a.source.Paths.Abs(path)
}

func bindingFlags(cmd *cobra.Command) (agent *string, specs *[]string) {
	return cmd.Flags().String("agent", "", "the agent, if not the default one"), cmd.Flags().StringArray("bind", nil, bindUsage)
}

func (a *app) bindCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "bind", Short: "Give an agent an account's chats", Example: "  pincer agents bind --agent work --bind telegram:work", Args: cobra.NoArgs}
	agent, specs := bindingFlags(cmd)
	cmd.MarkFlagsOneRequired("bind")
	cmd.RunE = func(*cobra.Command, []string) error {
		var report bindReport
		if _, err := a.edit(report.bind(*agent, *specs)); err != nil {
			return err
		}
		return a.printOutcome(report, report.lines()...)
	}
	return cmd
}

func (a *app) unbindCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "unbind", Short: "Remove bindings of an agent", Example: "  pincer agents unbind --agent work --all", Args: cobra.NoArgs}
	name, specs := bindingFlags(cmd)
	all := cmd.Flags().Bool("all", false, "remove all its bindings")
	cmd.MarkFlagsOneRequired("bind", "all")
	cmd.MarkFlagsMutuallyExclusive("bind", "all")
	cmd.RunE = func(*cobra.Command, []string) error {
		var id string
		var removed []config.Binding
		missing := []string{}
		_, err := a.edit(withAgent(*name, func(d *configedit.Draft, cfg *config.Config, agent *config.Agent) (err error) {
			var matches []setup.Match
			for _, spec := range *specs {
				match, err := setup.ParseMatch(cfg, spec)
				if err != nil {
					return err
				} else if matches = append(matches, match); !slices.ContainsFunc(bindingsOf(cfg, agent), match.Is) {
					missing = append(missing, match.String())
				}
			}
			id = agent.ID
			removed, err = setup.Unbind(d, cfg, func(b config.Binding) bool {
				return b.Agent == agent && (*all || slices.ContainsFunc(matches, func(m setup.Match) bool { return m.Is(b) }))
			})
			return err
		}))
		if err != nil {
			return err
		}
		return a.printOutcome(map[string]any{"agentId": id, "removed": describeBindings(removed), "missing": missing, "conflicts": []string{}},
			slices.Concat(unboundLines(removed), sentences(id+" has no binding for %s.", missing))...)
	}
	return cmd
}

func unboundLines(removed []config.Binding) []string {
	return sentences("Removed the binding for %s; other bindings or the default agent now take those chats.", describeBindings(removed))
}

func (a *app) identityCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "set-identity", Short: "Set an agent's name and emoji", Example: "  pincer agents set-identity --agent work --name Ada", Args: cobra.NoArgs}
	name, keys := cmd.Flags().String("agent", "", "the agent, if not the default one"), []string{"name", "emoji", "theme", "avatar"}
	for _, key := range keys {
		cmd.Flags().String(key, "", "its "+key)
	}
	cmd.MarkFlagsOneRequired(keys...)
	for _, flag := range []string{"from-identity", "identity-file", "workspace"} {
		refuseFlag(cmd, flag, "pincer takes no settings from IDENTITY.md; give --agent, and --name or --emoji")
	}
	cmd.RunE = func(*cobra.Command, []string) error {
		var id string
		identity := map[string]string{}
		for _, key := range keys {
			if flag := cmd.Flag(key); flag.Changed {
				identity[key] = flag.Value.String()
			}
		}
		_, err := a.edit(withAgent(*name, func(d *configedit.Draft, _ *config.Config, agent *config.Agent) error {
			id = agent.ID
			return d.Merge(configedit.Key("agents.entries", id, "identity"), identity)
		}))
		if err != nil {
			return err
		}
		return a.printOutcome(map[string]any{"agentId": id, "identity": identity}, "Set the identity of "+id+".")
	}
	return cmd
}

func (a *app) agentDeleteCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "delete ID", Short: "Remove an agent and its bindings from the config", Args: cobra.ExactArgs(1)}
	purge := cmd.Flags().Bool("delete-data", false, "also delete pincer's data of it, for good; OpenClaw's stays")
	cmd.Flags().Bool("force", false, "has no effect: nothing is asked")
	cmd.RunE = func(cmd *cobra.Command, args []string) error { return a.deleteAgent(cmd.Context(), args[0], *purge) }
	return cmd
}

func (a *app) deleteAgent(ctx context.Context, name string, purge bool) error {
	if purge {
		lock, err := control.Acquire(ctx, a.source.Paths)
		if err != nil {
			return fmt.Errorf("--delete-data needs the gateway stopped: %w", err)
		}
		defer lock.Release() //nolint:errcheck // the process is about to end
	}
	var gone *config.Agent
	var removed []config.Binding
	cfg, err := a.edit(withAgent(name, func(d *configedit.Draft, cfg *config.Config, agent *config.Agent) (err error) {
		gone = agent
		removed, err = setup.DeleteAgent(d, cfg, agent)
		return err
	}))
	if err != nil {
		return err
	} else if cfg.Agents.Find(gone.ID) != nil {
		return errors.New("its bindings are removed, but broadcast or a topic still names it; remove that too")
	}
	deleted, kept := []string{}, []string{}
	home := filepath.Join(a.source.Paths.State, "agents", gone.ID)
	if purge {
		if deleted, err = deleteData(cfg, gone, home); err != nil {
			return err
		}
	}
	for _, dir := range []string{home, gone.Dir, gone.Workspace.Dir} {
		if exists(dir) && !slices.ContainsFunc(kept, func(k string) bool { return isInside(dir, k) }) {
			kept = append(kept, dir)
		}
	}
	return a.printOutcome(map[string]any{
		"agentId": gone.ID, "workspace": gone.Workspace.Dir, "agentDir": gone.Dir, "removedBindings": len(removed), "deleted": deleted, "kept": kept,
	}, slices.Concat([]string{"Removed " + gone.ID + " from the config."}, unboundLines(removed), sentences("Deleted %s.", deleted), sentences("Kept %s.", kept))...)
}

// deleteData deletes the database of an agent that has left cfg and, unless OpenClaw has used that agent, its usual workspace.
func deleteData(cfg *config.Config, gone *config.Agent, home string) (deleted []string, err error) {
	isShared := func(dir string) bool {
		return slices.ContainsFunc(cfg.Agents.All, func(other *config.Agent) bool { return isInside(other.Dir, dir) || isInside(other.Workspace.Dir, dir) })
	}
	deleted = []string{}
	remove := func(path string) {
		if err == nil && exists(path) {
			deleted, err = append(deleted, path), os.RemoveAll(path)
		}
	}
	if !isShared(gone.Dir) {
		for _, file := range store.Files(store.AgentDB.In(gone.Dir)) {
			remove(file)
		}
	}
	for _, dir := range []string{filepath.Join(home, "agent"), home} {
		if entries, err := os.ReadDir(dir); err == nil && len(entries) == 0 {
			remove(dir)
		}
	}
	// A directory that the user chose may hold other things.
	workspace := filepath.Join(cfg.Paths.State, "workspace-"+gone.ID)
	if !exists(home) && !isShared(workspace) && !slices.Contains(importer.Pending(cfg), gone.ID) {
		remove(workspace)
	}
	return deleted, err
}

func exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

func isInside(path, dir string) bool {
	_, inside := disk.Below(dir, path)
	return inside
}
