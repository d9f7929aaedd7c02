package cli

import (
	"errors"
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
		summary, err := backup.Create(cmd.Context(), cfg, cfg.Paths.Abs(output))
		return a.printArchive("Wrote", summary, err)
	}
	cmd := &cobra.Command{Use: "backup", Short: "Put the databases, config and workspaces into one archive", Args: cobra.NoArgs, RunE: create}
	createCmd := &cobra.Command{Use: "create", Short: cmd.Short, Args: cobra.NoArgs, RunE: create}
	for _, c := range []*cobra.Command{cmd, createCmd} {
		c.Flags().StringVarP(&output, "output", "o", ".", "a new file, or a directory to put one in")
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
	var to string
	var force bool
	cmd := &cobra.Command{
		Use:   "restore ARCHIVE",
		Short: "Bring a backup back, while no gateway runs",
		Args:  cobra.ExactArgs(1),
		RunE: func(cmd *cobra.Command, args []string) error {
			paths := a.source.Paths
			if to != "" {
				paths.State = paths.Abs(to)
			}
			lock, err := control.Acquire(cmd.Context(), paths)
			if err != nil {
				return err
			}
			summary, err := backup.Restore(cmd.Context(), args[0], paths.State, force)
			if err := a.printArchive("Restored "+paths.State+" from", summary, errors.Join(err, lock.Release())); err != nil || a.asJSON {
				return err
			}
			for _, path := range slices.Sorted(maps.Keys(summary.Outside)) {
				a.printf("%s\n", printable(path+" was outside the state directory; move it back from "+filepath.Join(paths.State, summary.Outside[path])))
			}
			return nil
		},
	}
	cmd.Flags().StringVar(&to, "to", "", "the `directory` to restore into (default: the state directory)")
	cmd.Flags().BoolVar(&force, "force", false, "replace the files that exist")
	return cmd
}

func (a *app) printArchive(verb string, summary backup.Summary, err error) error {
	if err != nil {
		return err
	} else if a.asJSON {
		return a.printJSON(summary)
	}
	a.printf("%s %s: %d files, %d of them databases, as of %s.\n", verb, summary.Path, summary.Files, len(summary.Databases), summary.Created.Local().Format(time.DateTime))
	for _, path := range summary.Skipped {
		a.printf("Left out, as a link or special file: %s\n", printable(path))
	}
	for _, what := range summary.Lacks {
		a.printf("Left out: %s\n", printable(what))
	}
	return nil
}
