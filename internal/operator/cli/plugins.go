package cli

import (
	"fmt"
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
			}
			return a.printOutcome(describePlugin(p), fmt.Sprintf("Installed %s in %s.", p.ID, p.Dir),
				fmt.Sprintf("Once channels.%s is set in %s, the gateway runs this with your rights: %s", p.ID, a.source.Paths.Overlay(), strings.Join(p.Command, " ")))
		},
	}
	install.Flags().BoolVar(&force, "force", false, "replace an installed plugin with the same id")
	remove := &cobra.Command{
		Use: "remove ID", Aliases: []string{"uninstall"}, Short: "Delete a plugin, and keep its settings and state", Args: cobra.ExactArgs(1),
		RunE: func(_ *cobra.Command, args []string) error {
			if err := a.source.Plugins.Remove(args[0]); err != nil {
				return err
			}
			return a.printOutcome(map[string]string{"id": args[0]}, "Removed "+args[0]+". Its settings, sessions and state are kept.")
		},
	}
	list := command("list", "List the installed plugins")
	list.RunE = func(*cobra.Command, []string) error { return a.listPlugins() }
	return group("plugins", "Add channels written in any language", install, list, remove)
}

func describePlugin(p *plugin.Plugin) map[string]any {
	return map[string]any{"id": p.ID, "label": p.Label, "version": p.Version, "prefixes": p.Names(), "command": p.Command, "abilities": p.Abilities, "dir": p.Dir}
}

func (a *app) listPlugins() error {
	installed, err := a.source.Plugins.List()
	if err != nil {
		return err
	}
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
	header := []string{"ID", "LABEL", "VERSION", "PREFIXES", "COMMAND"}
	return a.printList(map[string]any{"plugins": entries}, header, rows, "No plugin is installed. Add one with: pincer plugins install DIR")
}
