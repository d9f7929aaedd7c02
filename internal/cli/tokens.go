package cli

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"

	"pincer/internal/config"
	"pincer/internal/store"
)

// A usageGroup is what a row of usage is summed by. Fields that it is not summed by are empty.
type usageGroup struct {
	Day    string `json:"day,omitempty"`
	Agent  string `json:"agentId,omitempty"`
	Chat   string `json:"chat,omitempty"`
	Sender string `json:"sender,omitempty"`
	Model  string `json:"model,omitempty"`
}

type usageRow struct {
	usageGroup
	Calls        int `json:"calls"`
	InputTokens  int `json:"inputTokens"`
	CachedTokens int `json:"cachedTokens"`
	OutputTokens int `json:"outputTokens"`
}

var usageColumns = []string{"day", "agent", "chat", "sender", "model"}

func (g *usageGroup) columns() []*string {
	return []*string{&g.Day, &g.Agent, &g.Chat, &g.Sender, &g.Model}
}

func (a *app) usageCommand() *cobra.Command {
	var agentName string
	var days int
	var by []string
	cmd := &cobra.Command{
		Use:   "usage",
		Short: "Show the tokens used, by day, agent and chat",
		Args:  cobra.NoArgs,
		RunE: func(*cobra.Command, []string) error {
			if i := slices.IndexFunc(by, func(c string) bool { return !slices.Contains(usageColumns, c) }); i >= 0 {
				return fmt.Errorf("--by takes any of %s, not %q", strings.Join(usageColumns, ","), by[i])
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
			rows, err := sumUsage(agents, days, by)
			if err != nil {
				return err
			}
			return a.printUsage(rows, by)
		},
	}
	cmd.Flags().StringVar(&agentName, "agent", "", "only this agent")
	cmd.Flags().IntVar(&days, "days", 7, "how many days back, today included")
	cmd.Flags().StringSliceVar(&by, "by", usageColumns[:3], "what to sum by: "+strings.Join(usageColumns, ","))
	return cmd
}

func sumUsage(agents []*config.Agent, days int, by []string) ([]*usageRow, error) {
	sums := map[usageGroup]*usageRow{}
	for _, agent := range agents {
		err := peekAgent(agent, func(tx *store.Tx) error {
			spends, err := tx.Spends(time.Now().In(agent.Zone).AddDate(0, 0, 1-days).Format(time.DateOnly))
			for _, s := range spends {
				group := usageGroup{s.Day, agent.ID, s.Chat, s.Sender, s.Model}
				for i, value := range group.columns() {
					if !slices.Contains(by, usageColumns[i]) {
						*value = ""
					}
				}
				row := cmp.Or(sums[group], &usageRow{usageGroup: group})
				row.Calls, row.InputTokens = row.Calls+s.Calls, row.InputTokens+s.InputTokens
				row.CachedTokens, row.OutputTokens = row.CachedTokens+s.CachedTokens, row.OutputTokens+s.OutputTokens
				sums[group] = row
			}
			return err
		})
		if err != nil {
			return nil, err
		}
	}
	return slices.SortedFunc(maps.Values(sums), func(a, b *usageRow) int {
		return slices.CompareFunc(a.columns(), b.columns(), func(x, y *string) int { return cmp.Compare(*x, *y) })
	}), nil
}

func (a *app) printUsage(rows []*usageRow, by []string) error {
	if a.asJSON {
		return a.printJSON(append([]*usageRow{}, rows...))
	} else if len(rows) == 0 {
		a.printf("No model has been called in that time.\n")
		return nil
	}
	var header []string
	table := make([][]string, len(rows))
	for i, column := range usageColumns {
		if slices.Contains(by, column) {
			header = append(header, strings.ToUpper(column))
			for r, row := range rows {
				table[r] = append(table[r], *row.columns()[i])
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
