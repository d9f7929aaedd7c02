package gateway

import (
	"cmp"
	"fmt"
	"strings"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/intake/admit"
	"pincer/internal/intake/command"
	"pincer/internal/route"
	"pincer/internal/store"
)

// MaxText is the longest message that is taken, well above what any platform carries.
const MaxText = 1 << 20

// An Assessment is all that can be decided about a message without its
// sessions. The gateway acts on it, and "pincer route" shows it.
type Assessment struct {
	Verdict  admit.Verdict
	Decision route.Decision
	// Hearings has an entry for each agent that gets the message.
	Hearings []Hearing
	Steps    []store.Step
}

// A Hearing is a message as it concerns one agent.
type Hearing struct {
	route.Target
	// Mention says how a group message addresses the agent, if it does.
	Mention string
	// Command is set if the message is a command that its sender may use.
	Command *command.Invocation
	// Muted, if set, is the setting under which the message is only recorded.
	Muted string
	// Trouble is a mention pattern that could not be tried.
	Trouble error
	// local is set for a turn that no chat sent, which nothing mutes.
	local bool
}

const (
	sendPolicyKey = "session.sendPolicy"
	commandStage  = "command"
)

// mutedBy returns the setting under which the message is only recorded in a
// session, or "". /send outranks session.sendPolicy, but not an account that only listens.
func (h *Hearing) mutedBy(session *store.Session) string {
	switch {
	case h.local || h.Muted != "" && h.Muted != sendPolicyKey:
		return h.Muted
	case session.Settings.Send == store.SendOn || h.Command != nil && h.Command.Name == command.Send:
		return ""
	case session.Settings.Send == store.SendOff:
		return "/send"
	}
	return h.Muted
}

// check is the door's verdict, less an ownership that another account has a better claim to.
func check(router *route.Router, door admit.Door, msg *chat.Inbound, approval admit.Approval) admit.Verdict {
	verdict := door.Check(msg, approval)
	verdict.Owner = verdict.Owner && router.Rival(door.Account) == nil
	return verdict
}

// findCommand returns the command in a message, which may follow a word that addresses the agent.
func findCommand(door admit.Door, msg *chat.Inbound, text string, agent *config.Agent) *command.Invocation {
	if word, rest := command.CutWord(strings.TrimSpace(text)); strings.HasPrefix(rest, "/") && !strings.HasPrefix(word, "/") {
		if how, _ := door.Mention(&chat.Inbound{Origin: msg.Origin, Peer: msg.Peer, Text: word}, agent); how != "" {
			text = rest
		}
	}
	return command.Parse(text, door.Self, agent.Name)
}

// assess admits and routes a message.
func assess(cfg *config.Config, router *route.Router, door admit.Door, msg *chat.Inbound, approval admit.Approval) Assessment {
	a := Assessment{Verdict: check(router, door, msg, approval), Steps: make([]store.Step, 0, 4)}
	if a.Verdict.Outcome == admit.Admitted {
		a.Decision = router.Route(msg, a.Verdict.Owner)
		switch invocation := command.Parse(msg.Text, door.Self, ""); {
		case len(msg.Text) > MaxText:
			a.Verdict = admit.Verdict{Reason: fmt.Sprintf("it is longer than the limit of %d bytes", MaxText)}
		case invocation != nil && invocation.ForOther && msg.InGroup():
			a.Verdict = admit.Verdict{Outcome: admit.Ignored, Reason: "it is a command for another bot"}
		case a.Decision.Refusal != "":
			a.Verdict = admit.Verdict{Reason: a.Decision.Refusal, Key: a.Decision.Key}
		}
	}
	result := "refused: "
	switch v := a.Verdict; {
	case v.Outcome == admit.Ignored:
		result = "ignored: "
	case v.Outcome == admit.Admitted && v.Owner:
		result = "admitted as an owner: "
	case v.Outcome == admit.Admitted:
		result = "admitted as a guest: "
	}
	a.Steps = append(a.Steps, store.Step{Stage: "admission", Result: result + a.Verdict.Reason, Key: a.Verdict.Key})
	if a.Verdict.Outcome != admit.Admitted {
		return a
	}

	text := command.WithTriggers(msg.Text, cfg.Resets.Triggers)
	for _, target := range a.Decision.Targets {
		h := Hearing{Target: target}
		if invocation := findCommand(door, msg, text, target.Agent); invocation.Allowed(a.Verdict.Authority) && !msg.Edited {
			h.Command = invocation
		} else if msg.InGroup() {
			h.Mention, h.Trouble = door.Mention(msg, target.Agent)
		}
		if door.Account.ListenOnly {
			h.Muted = door.Account.Path + ".listenOnly"
		} else if !cfg.Session.MaySend(msg.Origin.Channel, msg.Peer.Kind, target.SessionKey) {
			h.Muted = sendPolicyKey
		}
		a.Hearings = append(a.Hearings, h)
	}
	if a.Decision.MatchedBy == route.Broadcast && msg.InGroup() {
		a.wakeTogether(door, msg)
	}
	a.Steps = routeSteps(a.Steps, a.Decision)
	return a
}

// wakeTogether makes a message that addresses any of a broadcast's agents, or the chat's usual one, address them all.
func (a *Assessment) wakeTogether(door admit.Door, msg *chat.Inbound) {
	var how string
	if a.Decision.Bound != nil {
		how, _ = door.Mention(msg, a.Decision.Bound) // a pattern in trouble is no match
	}
	for _, h := range a.Hearings {
		how = cmp.Or(how, h.Mention)
	}
	for i := range a.Hearings {
		a.Hearings[i].Mention = cmp.Or(a.Hearings[i].Mention, how)
	}
}

func routeSteps(steps []store.Step, d route.Decision) []store.Step {
	if d.Refusal != "" {
		return append(steps, store.Step{Stage: "route", Result: "refused: " + d.Refusal, Key: d.Key})
	}
	for _, t := range d.Targets {
		steps = append(steps, store.Step{Stage: "route", Result: "agent " + t.Agent.ID + " by " + string(d.MatchedBy) + ", session " + t.SessionKey, Key: d.Key})
	}
	return steps
}

// An Action is what an agent does with a message that reaches it.
type Action int

// The actions.
const (
	Observe    Action = iota // refresh the session, if there is one
	Record                   // add it to the transcript, and say nothing
	KeepForNow               // hold it as context for the chat's next turn
	RunCommand
	Answer
)

// Action decides what is done with the message, given the session that it is for.
func (h *Hearing) Action(msg *chat.Inbound, v *admit.Verdict, session *store.Session) (Action, store.Step) {
	activationKey := v.MentionKey
	if session.Settings.Activation != "" {
		activationKey = "/activation"
	}
	switch muted := h.mutedBy(session); {
	case msg.ObserveOnly:
		return Observe, store.Step{Stage: "session", Result: "only observed, at the channel's request"}
	case muted != "":
		return Record, store.Step{Stage: "session", Result: "recorded; nothing may be sent here", Key: muted}
	case msg.Edited:
		return KeepForNow, store.Step{Stage: "session", Result: "an edit, kept as context"}
	case h.Command != nil:
		return RunCommand, store.Step{Stage: commandStage, Result: "/" + h.Command.Name}
	case !msg.InGroup():
		return Answer, store.Step{Stage: "mention", Result: "not needed in a direct chat"}
	case h.Mention == "" && session.NeedsMention(v.RequireMention):
		return KeepForNow, store.Step{Stage: "mention", Result: "not addressed, so kept as context", Key: activationKey}
	case h.Mention == "":
		return Answer, store.Step{Stage: "mention", Result: "not needed: the agent is always on", Key: activationKey}
	}
	return Answer, store.Step{Stage: "mention", Result: "addressed: " + h.Mention}
}

// historyLimit returns how many unanswered messages a chat keeps for an agent.
func historyLimit(cfg *config.Config, account *config.Account, agent *config.Agent) int {
	return *cmp.Or(account.HistoryLimit, agent.HistoryLimit, &cfg.Messages.HistoryLimit)
}
