package cli

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/spf13/cobra"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/operator"
	"pincer/internal/operator/control"
	"pincer/internal/queue/schedule"
	"pincer/internal/route"
)

func (a *app) cronCommand() *cobra.Command {
	type action func(ctx context.Context, id string) (schedule.Entry, error)
	byID := func(name, short, done string, act action, aliases ...string) *cobra.Command {
		return &cobra.Command{
			Use: name + " ID", Short: short, Aliases: aliases, Args: cobra.ExactArgs(1),
			RunE: func(cmd *cobra.Command, args []string) error {
				job, err := act(cmd.Context(), args[0])
				if err != nil {
					return err
				}
				return a.printJob(job, done+" job "+printable(job.ID)+".")
			},
		}
	}
	call := func(method operator.Method[operator.ID, operator.None, schedule.Entry]) action {
		return func(ctx context.Context, id string) (schedule.Entry, error) {
			return control.Call(ctx, a.client(), method, operator.ID{ID: id})
		}
	}
	enable := func(enabled bool) action {
		return func(ctx context.Context, id string) (schedule.Entry, error) {
			return control.Call(ctx, a.client(), operator.CronEnable, operator.CronSwitch{ID: id, Enabled: enabled})
		}
	}
	return group("cron", "Schedule jobs for an agent", a.cronListCommand(), a.cronAddCommand(),
		byID("rm", "Remove a job", "Removed", call(operator.CronRemove), "remove", "delete"),
		byID("run", "Run a job now, and wait for it", "Ran", call(operator.CronRun)),
		byID("enable", "Switch a job on", "Enabled", enable(true)),
		byID("disable", "Switch a job off", "Disabled", enable(false)),
	)
}

func (a *app) cronListCommand() *cobra.Command {
	var agent string
	cmd := &cobra.Command{
		Use: "list", Short: "List the jobs", Args: cobra.NoArgs,
		RunE: func(cmd *cobra.Command, _ []string) error {
			jobs, err := control.Call(cmd.Context(), a.client(), operator.CronList, operator.None{})
			if err != nil {
				return err
			}
			entries, rows := []jobJSON{}, [][]string{}
			for _, job := range jobs {
				if agent == "" || config.AgentID(agent) == job.Agent {
					entries, rows = append(entries, newJobJSON(job)), append(rows, jobRow(job))
				}
			}
			switch {
			case a.asJSON:
				return a.printJSON(map[string]any{"jobs": entries})
			case len(rows) == 0:
				a.printf("There are no jobs.\n")
				return nil
			}
			return a.printTable([]string{"ID", "NAME", "AGENT", "SCHEDULE", "NEXT", "LAST RUN", "LAST ERROR"}, rows)
		},
	}
	cmd.Flags().StringVar(&agent, "agent", "", "only this agent's")
	cmd.Flags().Bool("all", true, "include disabled jobs")
	return cmd
}

func jobRow(job schedule.Entry) []string {
	next, last := "disabled", "never"
	if job.Enabled {
		next = job.When.Show(job.Next)
	}
	if !job.LastRun.IsZero() {
		last = job.When.Show(job.LastRun)
	}
	return []string{job.ID, fmt.Sprintf("%.30s", job.Name), job.Agent, job.When.String(), next, last, job.LastError}
}

// cronFlags are the flags of "cron add".
type cronFlags struct {
	schedule.Draft
	to                  route.Destination
	event, session      string
	noDeliver, disabled bool
}

func (a *app) cronAddCommand() *cobra.Command {
	var f cronFlags
	cmd := &cobra.Command{
		Use: "add (--at TIME | --every INTERVAL | --cron EXPRESSION) --message TEXT", Short: "Add a job", Aliases: []string{"create"}, Args: cobra.NoArgs,
		Example: `  pincer cron add --name briefing --cron "30 7 * * mon-fri" --message "Sum up my day"`,
		RunE: func(cmd *cobra.Command, _ []string) error {
			draft, err := f.draft()
			if err != nil {
				return err
			}
			job, err := control.Call(cmd.Context(), a.client(), operator.CronAdd, draft)
			if err != nil {
				return err
			}
			next := "It is disabled."
			if cfg, err := a.loadOffline(); err == nil && !cfg.Cron.Enabled {
				next = "It will not run while cron.enabled is false."
			} else if job.Enabled {
				next = "Next run, if the gateway is running: " + job.When.Show(job.Next) + "."
			}
			return a.printJob(job, fmt.Sprintf("Added job %s. %s", job.ID, next))
		},
	}
	flags := cmd.Flags()
	flags.StringVar(&f.Entry.Name, "name", "", "a name for lists (default: the start of the message)")
	flags.StringVar(&f.Timing.At, "at", "", `run once: a delay such as "20m", or a date and time`)
	flags.StringVar(&f.Timing.Every, "every", "", `run at an interval such as "2h"`)
	flags.StringVar(&f.Timing.Cron, "cron", "", "run by a cron expression")
	flags.StringVar(&f.Timing.Zone, "tz", "", "the time zone of --cron and --at (default: the agent's)")
	flags.StringVar(&f.Entry.Message, "message", "", "what the agent is to do, by default in an isolated session")
	flags.StringVar(&f.event, "system-event", "", "like --message, by default in the main session")
	flags.StringVar(&f.session, "session", "", `"main", "isolated" or "session:NAME"`)
	flags.StringVar(&f.Entry.Agent, "agent", "", "the agent to run it")
	flags.StringVar(&f.Entry.Model, "model", "", "the model to use")
	flags.StringVar(&f.Entry.Thinking, "thinking", "", "the thinking level")
	flags.Bool("announce", true, "send the answer to a chat")
	flags.Bool("deliver", true, "the same as --announce")
	flags.BoolVar(&f.noDeliver, "no-deliver", false, "keep the answer in its session")
	flags.StringVar(&f.to.Channel, "channel", "", `the channel, or "last" (default: the target's prefix)`)
	flags.StringVar(&f.to.Target, "to", "", "the chat to send to (default: where an owner last wrote)")
	flags.StringVar(&f.to.Account, "account", "", "the account to send from")
	flags.StringVar(&f.to.Thread, "thread-id", "", "the thread or topic")
	flags.BoolVar(&f.disabled, "disabled", false, "add it switched off")
	cmd.PreRun = func(*cobra.Command, []string) {
		for _, name := range []string{"announce", "deliver"} {
			f.noDeliver = f.noDeliver || flags.Lookup(name).Value.String() == "false"
		}
	}
	for _, choice := range [][]string{{"at", "every", "cron"}, {"message", "system-event"}} {
		cmd.MarkFlagsOneRequired(choice...)
		cmd.MarkFlagsMutuallyExclusive(choice...)
	}
	for _, name := range []string{"announce", "deliver", "to"} {
		cmd.MarkFlagsMutuallyExclusive("no-deliver", name)
	}
	return cmd
}

func (f cronFlags) draft() (schedule.Draft, error) {
	job := &f.Entry
	job.Message, job.Enabled, job.Trust = cmp.Or(job.Message, f.event), !f.disabled, chat.Local
	switch name, named := strings.CutPrefix(f.session, "session:"); {
	case named && name != "" && !strings.HasPrefix(name, "agent:"):
		job.Session = strings.ToLower(name)
	case f.session == "isolated" || f.session == "" && f.event == "":
		job.Isolated = true
	case f.session != "main" && f.session != "":
		return f.Draft, errors.New(`--session must be "main", "isolated" or "session:NAME", where NAME is a key without its agent`)
	}
	if f.to.Channel = strings.ToLower(f.to.Channel); !f.noDeliver {
		job.Delivery = &f.to
	}
	return f.Draft, nil
}

func (a *app) printJob(job schedule.Entry, summary string) error {
	if a.asJSON {
		return a.printJSON(newJobJSON(job))
	}
	a.printf("%s\n", summary)
	return nil
}

// jobJSON is a job in OpenClaw's shape.
type jobJSON struct {
	ID       string            `json:"id"`
	Name     string            `json:"name"`
	Enabled  bool              `json:"enabled"`
	Agent    string            `json:"agentId"`
	Created  int64             `json:"createdAtMs"`
	Schedule map[string]any    `json:"schedule"`
	Session  string            `json:"sessionTarget"`
	Payload  map[string]string `json:"payload"`
	Delivery map[string]string `json:"delivery"`
	State    map[string]any    `json:"state"`
}

func newJobJSON(job schedule.Entry) jobJSON {
	out := jobJSON{
		ID: job.ID, Name: job.Name, Enabled: job.Enabled, Agent: job.Agent, Created: job.Created.UnixMilli(), Session: "main",
		Payload:  map[string]string{"kind": "agentTurn", "message": job.Message, "model": job.Model, "thinking": job.Thinking},
		Delivery: map[string]string{"mode": "none"}, State: map[string]any{},
	}
	switch when := job.When; {
	case when.Cron != "":
		out.Schedule = map[string]any{"kind": "cron", "expr": when.Cron, "tz": when.Zone}
	case when.Every != 0:
		out.Schedule = map[string]any{"kind": "every", "everyMs": when.Every.Milliseconds(), "anchorMs": when.Anchor.UnixMilli()}
	default:
		out.Schedule = map[string]any{"kind": "at", "at": when.At.UTC()}
	}
	if job.Isolated {
		out.Session = "isolated"
	} else if job.Session != "" {
		out.Session = "session:" + job.Session
	}
	to := job.Delivery
	if job.Asker != nil {
		at := job.Asker.Origin
		to = &route.Destination{Channel: at.Channel, Account: at.Account, Target: at.Chat, Thread: at.Thread}
	}
	if to != nil {
		out.Delivery = map[string]string{"mode": "announce", "channel": cmp.Or(to.Channel, "last"), "accountId": to.Account, "to": to.Target, "threadId": to.Thread}
	}
	if job.Enabled {
		out.State["nextRunAtMs"] = job.Next.UnixMilli()
	}
	if !job.LastRun.IsZero() {
		out.State["lastRunAtMs"], out.State["lastStatus"] = job.LastRun.UnixMilli(), "ok"
	}
	if job.LastError != "" {
		out.State["lastStatus"], out.State["lastError"] = "error", job.LastError
	}
	return out
}
