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
	}`, s.runTool).With(tool.Traits{Aliases: []string{"group:automation", "automations"}, Profiles: []string{config.CodingProfile}})
}

func (s *Scheduler) runTool(_ context.Context, caller *tool.Caller, args toolArgs) (string, error) {
	asker := askerOf(caller)
	if args.Action == "add" {
		return s.addFor(caller, asker, args)
	}
	entries, err := s.Entries()
	if err != nil {
		return "", err
	}
	entries = slices.DeleteFunc(entries, func(entry Entry) bool {
		return entry.Agent != caller.Agent.ID || caller.Trust == chat.Guest && (entry.Trust != chat.Guest || !sameChat(entry.Asker, asker)) ||
			caller.Job.Audience.Apart && !entry.isFor(caller.Job.Audience.To)
	})
	switch args.Action {
	case "list":
		return listing(entries, caller.Trust), nil
	case "remove":
		if !slices.ContainsFunc(entries, func(entry Entry) bool { return entry.ID == args.ID }) {
			return "", errNoJob(args.ID)
		}
		if _, err := s.Remove(args.ID); err != nil {
			return "", err
		}
		return "Removed job " + args.ID + ".", nil
	}
	return "", errors.New("action must be add, list or remove")
}

// isFor reports whether an entry's answer goes to a chat.
func (e *Entry) isFor(at chat.Address) bool {
	return e.Asker != nil && e.Asker.Origin == at || e.OwnerChat != nil && *e.OwnerChat == at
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
	entry := Entry{Name: args.Name, Enabled: true, Agent: caller.Agent.ID, Message: args.Message, Trust: caller.Trust, Isolated: true, Asker: asker}
	entry.Outside = caller.Turn.MayLeak(args.Message) // or scheduling a link would be a way round asking about it
	switch {
	case !caller.Config.Cron.Enabled:
		return "", errors.New("jobs are switched off by cron.enabled in the config, so nothing was scheduled")
	case asker != nil:
		entry.Trust = min(entry.Trust, chat.Owner)
	case caller.Trust == chat.Guest:
		return "", errors.New("this turn has no chat to deliver to, so nothing was scheduled")
	default:
		entry.Delivery = &route.Destination{}
	}
	// An owner's reminder joins the conversation, so that a reply to it makes
	// sense. A repeating entry would pay for the whole history on every run.
	if args.At != "" && entry.Trust != chat.Guest && !config.IsGroupSession(string(caller.SessionKey)) {
		entry.Isolated, entry.Session = false, caller.SessionKey.Name()
	}
	entry, err := s.Add(Draft{entry, args.Timing})
	if err != nil {
		return "", err
	}
	return fmt.Sprintf("Added job %s (%s). Next run: %s.", entry.ID, entry.When, entry.When.Show(entry.Next)), nil
}

func listing(entries []Entry, trust chat.Trust) string {
	if len(entries) == 0 {
		return "There are no jobs."
	}
	var b strings.Builder
	for _, entry := range entries {
		next := "disabled"
		if entry.Enabled {
			next = "next " + entry.When.Show(entry.Next)
		}
		fmt.Fprintf(&b, "%s: %s, %s", entry.ID, entry.When, next)
		if !entry.LastRun.IsZero() {
			fmt.Fprintf(&b, ", last %s", entry.When.Show(entry.LastRun))
		}
		if entry.LastError != "" {
			b.WriteString(" (failed)") // the reason is for the operator: it can quote a provider
		}
		if entry.Trust == chat.Guest && trust != chat.Guest {
			b.WriteString(", set by a guest or in a group\n") // whose words must not steer an owner's turn
		} else {
			fmt.Fprintf(&b, ", %q: %.200q\n", entry.Name, entry.Message)
		}
	}
	return b.String()
}
