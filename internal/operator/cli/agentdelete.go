package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"

	"github.com/spf13/cobra"

	"pincer/internal/config"
	"pincer/internal/config/configedit"
	"pincer/internal/importer"
	"pincer/internal/operator/control"
	"pincer/internal/operator/setup"
	"pincer/internal/store"
	"pincer/internal/support/disk"
)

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
		if disk.Exists(dir) && !slices.ContainsFunc(kept, func(k string) bool { return isInside(dir, k) }) {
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
		if err == nil && disk.Exists(path) {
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
	if !disk.Exists(home) && !isShared(workspace) && !slices.Contains(importer.Pending(cfg), gone.ID) {
		remove(workspace)
	}
	return deleted, err
}

func isInside(path, dir string) bool {
	_, inside := disk.Below(dir, path)
	return inside
}
