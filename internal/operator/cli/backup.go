package cli

import (
	"errors"
	"fmt"
	"maps"
	"path/filepath"
	"slices"
	"time"

	"github.com/spf13/cobra"

	"pincer/internal/operator/backup"
	"pincer/internal/operator/control"
)

func (a *app) backupCommand() *cobra.Command {
	var output string
	create := func(cmd *cobra.Command, _ []string) error {
		cfg, err := a.loadOffline()
		if err != nil {
			return err
		}
		if output != "" {
			output = cfg.Paths.Abs(output)
		}
		summary, err := backup.Create(cmd.Context(), cfg, output)
		return a.printArchive("Wrote", summary, err)
	}
	cmd := &cobra.Command{Use: "backup", Short: "Put the databases, config and workspaces into one archive", Args: cobra.NoArgs, RunE: create}
	createCmd := &cobra.Command{Use: "create", Short: cmd.Short, Args: cobra.NoArgs, RunE: create}
	for _, c := range []*cobra.Command{cmd, createCmd} {
		c.Flags().StringVarP(&output, "output", "o", "", "a new file, or a directory to put one in (default: here, or the state's backups/ if this is a workspace)")
	}
	cmd.AddCommand(createCmd, &cobra.Command{
		Use: "verify ARCHIVE", Short: "Check that an archive could be restored", Args: cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			summary, err := backup.Verify(cmd.Context(), args[0])
			return a.printArchive("Verified", summary, err)
		},
	})
	return cmd
}

func (a *app) restoreCommand() *cobra.Command {
	cmd := &cobra.Command{Use: "restore ARCHIVE", Short: "Bring a backup back, while no gateway runs", Args: cobra.ExactArgs(1)}
	to := cmd.Flags().String("to", "", "the `directory` to restore into (default: the state directory)")
	force := cmd.Flags().Bool("force", false, "replace the files that exist")
	cmd.RunE = func(cmd *cobra.Command, args []string) error {
		paths := a.source.Paths
		if *to != "" {
			paths.State = paths.Abs(*to)
		}
		lock, err := control.Acquire(cmd.Context(), paths)
		if err != nil {
			return err
		}
		summary, err := backup.Restore(cmd.Context(), args[0], paths.State, *force)
		var moved []string
		for _, path := range slices.Sorted(maps.Keys(summary.Outside)) {
			moved = append(moved, path+" was outside the state directory; move it back from "+filepath.Join(paths.State, summary.Outside[path]))
		}
		return a.printArchive("Restored "+paths.State+" from", summary, errors.Join(err, lock.Release()), moved...)
	}
	return cmd
}

func (a *app) printArchive(verb string, s backup.Summary, err error, notes ...string) error {
	if err != nil {
		return err
	}
	counts := fmt.Sprintf("%s %s: %d files, %d of them databases, as of %s.", verb, s.Path, s.Files, len(s.Databases), s.Created.Local().Format(time.DateTime))
	skipped := sentences("Left out, as a link or special file: %s", s.Skipped)
	return a.printOutcome(s, slices.Concat([]string{counts}, skipped, sentences("Left out: %s", s.Lacks), notes)...)
}
