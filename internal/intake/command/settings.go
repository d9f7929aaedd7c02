package command

import (
	"fmt"
	"slices"
	"strings"

	"pincer/internal/config"
	"pincer/internal/store"
)

// choose sets a setting to the call's argument if that is one of choices, or
// clears it for "default". current returns the value in force.
func choose(c *Call, label string, setting *string, current func() string, choices ...string) string {
	switch value := strings.ToLower(c.Argument); {
	case value == "default":
		*setting = ""
	case slices.Contains(choices, value):
		*setting = value
	default:
		return fmt.Sprintf("⚙️ %s is %s. It can be: %s.", label, current(), strings.Join(choices, ", "))
	}
	return fmt.Sprintf("⚙️ %s set to %s.", label, current())
}

func setThinking(c *Call) string {
	return choose(c, "Thinking level", &c.Session.Settings.Thinking, c.thinking, config.ThinkingLevels...)
}

func setVerbose(c *Call) string {
	return choose(c, "Verbose", &c.Session.Settings.Verbose, c.verbose, "on", "off", "full")
}

func setQueue(c *Call) string {
	return choose(c, "Queue mode", &c.Session.Settings.Queue, c.queue,
		string(config.Steer), string(config.Followup), string(config.Collect), string(config.Interrupt))
}

func setSend(c *Call) string {
	reply := choose(c, "Send policy", &c.Session.Settings.Send, c.send, store.SendOn, store.SendOff, "inherit")
	if c.Session.Settings.Send == "inherit" {
		c.Session.Settings.Send = ""
	}
	return reply
}

func setActivation(c *Call) string {
	if !c.Job.Message.InGroup() {
		return "⚙️ Activation applies to groups only."
	}
	before := c.activation()
	reply := choose(c, "Group activation", &c.Session.Settings.Activation, c.activation, store.ActivationMention, store.ActivationAlways)
	if c.activation() != before {
		c.Session.IntroChat = "" // the prompt changes anyway, so let it catch up with the members
	}
	return reply
}

func setModel(c *Call) string {
	switch ref, usable := UsableModel(c.Config, c.Agent, c.Job.Owner, c.Argument); {
	case strings.EqualFold(c.Argument, "default"):
		c.Session.Settings.Model = ""
	case usable:
		c.Session.Settings.Model = ref
	default:
		reply := "⚙️ Model is " + c.model() + "."
		if !slices.Contains([]string{"", "status", "list"}, strings.ToLower(c.Argument)) {
			reply = "⚙️ That model is not available. Model is " + c.model() + "."
		}
		if choices := c.Agent.ModelChoices; len(choices) > 0 {
			reply += " It can be: " + strings.Join(choices, ", ") + "."
		}
		return reply
	}
	return "⚙️ Model set to " + c.model() + "."
}

// UsableModel returns the full name of a model that a chat may switch to. Only
// an owner may choose one that the config does not name.
func UsableModel(cfg *config.Config, agent *config.Agent, owner bool, name string) (ref string, ok bool) {
	model, err := cfg.Models.Find(name)
	if err != nil || strings.ContainsAny(name, " \n") {
		return "", false
	}
	ref = model.Ref()
	return ref, slices.Contains(agent.ModelChoices, ref) || slices.Contains(agent.Models, ref) || len(agent.ModelChoices) == 0 && (owner || model.Declared)
}

// Override reads a per-turn command such as "/think high why is that?" into
// the setting that it makes and the question that follows.
func (i *Invocation) Override(c Call) (override store.Settings, question string, ok bool) {
	if c.Argument, question = CutWord(i.Argument); !i.PerTurn || question == "" {
		return override, "", false
	}
	c.Session = &store.Session{}
	i.Run(&c)
	return c.Session.Settings, question, c.Session.Settings != override
}
