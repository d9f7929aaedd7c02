package cli

import (
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/spf13/cobra"

	"pincer/internal/config"
	"pincer/internal/operator/view"
)

func (a *app) usageCommand() *cobra.Command {
	var agentName string
	var days int
	var by []string
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show the tokens used, by day, agent and chat",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if i := slices.IndexFunc(by, func(c string) bool { return !slices.Contains(view.UsageColumns, c) }); i >= 0 {
				return fmt.Errorf("--by takes any of %s, not %q", strings.Join(view.UsageColumns, ","), by[i])
			} else if days < 1 {
				return errors.New("--days takes a number from 1")
			}
			cfg, err := a.loadOffline()
			if err != nil {
				return err
			}
			agents := cfg.Agents.All
			if agentName != "" {
				agent, err := cfg.Agents.Choose(agentName)
				if err != nil {
					return err
				}
				agents = []*config.Agent{agent}
			}
			rows, err := view.SumUsage(agents, days, by)
			if err != nil {
				return err
			}
			return a.printUsage(rows, by)
		},
	}
	cmd.Flags().StringVar(&agentName, "agent", "", "only this agent")
	cmd.Flags().IntVar(&days, "days", 7, "how many days back, today included")
	cmd.Flags().StringSliceVar(&by, "by", view.UsageColumns[:3], "what to sum by: "+strings.Join(view.UsageColumns, ","))
	return cmd
}

func (a *app) printUsage(rows []*view.UsageRow, by []string) error {
	if a.asJSON {
		return a.printJSON(append([]*view.UsageRow{}, rows...))
	} else if len(rows) == 0 {
		a.printf("No model has been called in that time.\n")
		return nil
	}
	var header []string
	table := make([][]string, len(rows))
	for i, column := range view.UsageColumns {
		if slices.Contains(by, column) {
			header = append(header, strings.ToUpper(column))
			for r, row := range rows {
				table[r] = append(table[r], *row.Columns()[i])
			}
		}
	}
	for r, row := range rows {
		for _, count := range []int{row.Calls, row.InputTokens, row.CachedTokens, row.OutputTokens} {
			table[r] = append(table[r], strconv.Itoa(count))
		}
	}
	return a.printTable(append(header, "CALLS", "IN", "OF WHICH CACHED", "OUT"), table)
}
