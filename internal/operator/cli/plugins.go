package cli

import (
	"strings"

	"github.com/spf13/cobra"

	"pincer/internal/channel/plugin"
)

func (a *app) pluginsCommand() *cobra.Command {
	var force bool
	install := &cobra.Command{
		Use: "install DIR", Short: "Copy a plugin channel into the state directory", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			p, err := a.source.Plugins.Install(a.source.Paths.Abs(args[0]), force)
			if err != nil {
				return err
			} else if a.asJSON {
				return a.printJSON(describePlugin(p))
			}
			a.printf("Installed %s in %s.\nOnce channels.%[1]s is set in %[3]s, the gateway runs this with your rights: %s\n",
				p.ID, p.Dir, a.source.Paths.Overlay(), printable(strings.Join(p.Command, " ")))
			return nil
		},
	}
	install.Flags().BoolVar(&force, "force", false, "replace an installed plugin with the same id")
	remove := &cobra.Command{
		Use: "remove ID", Aliases: []string{"uninstall"}, Short: "Delete a plugin, and keep its settings and state", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := a.source.Plugins.Remove(args[0]); err != nil {
				return err
			} else if a.asJSON {
				return a.printJSON(map[string]string{"id": args[0]})
			}
			a.printf("Removed %s. Its settings, sessions and state are kept.\n", args[0])
			return nil
		},
	}
	list := &cobra.Command{
		Use: "list", Short: "List the installed plugins", Args: cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error { return a.listPlugins() },
	}
	return group("plugins", "Add channels written in any language", install, list, remove)
}

func describePlugin(p *plugin.Plugin) map[string]any {
	return map[string]any{"id": p.ID, "label": p.Label, "version": p.Version, "prefixes": p.Names(), "command": p.Command, "abilities": p.Abilities, "dir": p.Dir}
}

func (a *app) listPlugins() error {
	installed, err := a.source.Plugins.List()
	entries, rows := []map[string]any{}, [][]string{}
	for _, e := range installed {
		if p := e.Plugin; p != nil {
			entries = append(entries, describePlugin(p))
			rows = append(rows, []string{p.ID, p.Label, p.Version, strings.Join(p.Names(), ", "), strings.Join(p.Command, " ")})
		} else {
			entries = append(entries, map[string]any{"id": e.ID, "dir": e.Dir, "error": e.Err.Error()})
			rows = append(rows, []string{e.ID, "", "", "", "not loaded: " + e.Err.Error()})
		}
	}
	switch {
	case err != nil:
		return err
	case a.asJSON:
		return a.printJSON(map[string]any{"plugins": entries})
	case len(rows) == 0:
		a.printf("No plugin is installed. Add one with: pincer plugins install DIR\n")
		return nil
	}
	return a.printTable([]string{"ID", "LABEL", "VERSION", "PREFIXES", "COMMAND"}, rows)
}
