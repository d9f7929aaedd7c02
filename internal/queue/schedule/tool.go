package schedule

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pincer/internal/agent/tool"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/route"
)

type toolArgs struct {
	Timing
	Action  string `json:"action"`
	ID      string `json:"id"`
	Name    string `json:"name"`
	Message string `json:"message"`
}

// Tool returns the cron tool.
func (s *Scheduler) Tool() tool.Tool {
	return tool.New("cron", "Schedule reminders and recurring tasks. When a job is due you get its message, and your answer goes to this chat. add needs message and one of at, every, cron.", `{
		"type": "object",
		"properties": {
			"action": {"type": "string", "enum": ["add", "list", "remove"]},
			"message": {"type": "string", "description": "Self-contained instruction, e.g. Remind Ana to call Bo"},
			"at": {"type": "string", "description": "Once: 20m, 2d or 2030-01-31T09:00"},
			"every": {"type": "string", "description": "Interval: 30m, 1d"},
			"cron": {"type": "string", "description": "5 fields: 30 7 * * 1-5"},
			"tz": {"type": "string", "description": "IANA zone; default the user's"},
			"name": {"type": "string"},
			"id": {"type": "string", "description": "Job to remove"}
		},
		"required": ["action"]
	}`, s.runTool)
}

func (s *Scheduler) runTool(_ context.Context, caller *tool.Caller, args toolArgs) (string, error) {
	asker := askerOf(caller)
	if args.Action == "add" {
		return s.addFor(caller, asker, args)
	}
	jobs, err := s.Jobs()
	if err != nil {
		return "", err
	}
	jobs = slices.DeleteFunc(jobs, func(job Job) bool {
		return job.Agent != caller.Agent.ID || caller.Trust == chat.Guest && (job.Trust != chat.Guest || !sameChat(job.Asker, asker))
	})
	switch args.Action {
	case "list":
		return listing(jobs, caller.Trust), nil
	case "remove":
		if !slices.ContainsFunc(jobs, func(job Job) bool { return job.ID == args.ID }) {
			return "", errNoJob(args.ID)
		}
		if _, err := s.Remove(args.ID); err != nil {
			return "", err
		}
		return "Removed job " + args.ID + ".", nil
	}
	return "", errors.New("action must be add, list or remove")
}

// askerOf returns who is asking and where, or nil for a turn that no platform's chat started.
func askerOf(caller *tool.Caller) *chat.Inbound {
	msg := caller.Message()
	if caller.Config.Account(msg.Origin.Channel, msg.Origin.Account) == nil || msg.Origin.Chat == "" {
		return nil
	}
	return msg.Provenance()
}

func (s *Scheduler) addFor(caller *tool.Caller, asker *chat.Inbound, args toolArgs) (string, error) {
	job := Job{Name: args.Name, Enabled: true, Agent: caller.Agent.ID, Message: args.Message, Trust: caller.Trust, Isolated: true, Asker: asker}
	switch {
	case !caller.Config.Cron.Enabled:
		return "", errors.New("jobs are switched off by cron.enabled in the config, so nothing was scheduled")
	case asker != nil:
		job.Trust = min(job.Trust, chat.Owner)
	case caller.Trust == chat.Guest:
		return "", errors.New("this turn has no chat to deliver to, so nothing was scheduled")
	default:
		job.Delivery = &route.Destination{}
	}
	// An owner's reminder joins the conversation, so that a reply to it makes
	// sense. A repeating job would pay for the whole history on every run.
	if args.At != "" && job.Trust != chat.Guest && !config.IsGroupSession(caller.SessionKey) {
		job.Isolated, job.Session = false, strings.TrimPrefix(caller.SessionKey, "agent:"+caller.Agent.ID+":")
	}
	job, err := s.Add(Draft{job, args.Timing})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Added job %s (%s). Next run: %s.", job.ID, job.When, job.When.Show(job.Next)), nil
}

func listing(jobs []Job, trust chat.Trust) string {
	if len(jobs) == 0 {
		return "There are no jobs."
	}
	var b strings.Builder
	for _, job := range jobs {
		next := "disabled"
		if job.Enabled {
			next = "next " + job.When.Show(job.Next)
		}
		fmt.Fprintf(&b, "%s: %s, %s", job.ID, job.When, next)
		if !job.LastRun.IsZero() {
			fmt.Fprintf(&b, ", last %s", job.When.Show(job.LastRun))
		}
		if job.LastError != "" {
			b.WriteString(" (failed)") // the reason is for the operator: it can quote a provider
		}
		if job.Trust == chat.Guest && trust != chat.Guest {
			b.WriteString(", set by a guest or in a group\n") // whose words must not steer an owner's turn
		} else {
			fmt.Fprintf(&b, ", %q: %.200q\n", job.Name, job.Message)
		}
	}
	return b.String()
}
