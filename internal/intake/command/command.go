package command

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"pincer/internal/agent/prompt"
	"pincer/internal/config"
	"pincer/internal/intake/admit"
	"pincer/internal/store"
)

// The commands that act on a session's queue or transcript, which the gateway carries out.
const (
	New     = "new"
	Reset   = "reset"
	Compact = "compact"
	Stop    = "stop"
)

// Send is the one command that a muted chat can use.
const Send = "send"

// A Command is one thing that can be asked of the gateway in a chat.
type Command struct {
	Name    string
	Aliases []string
	Usage   string
	Needs   admit.Authority
	// Run answers the command and may change the session's settings. It is nil
	// for the commands that the gateway carries out.
	Run func(c *Call) string
	// PerTurn is set if text after the argument is a question, for which alone the setting holds.
	PerTurn bool
}

// A Call is a command being run.
type Call struct {
	Config   *config.Config
	Agent    *config.Agent
	Job      *store.Job
	Session  *store.Session
	Argument string
}

// All returns the commands in the order that help lists them.
func All() []Command {
	return []Command{
		{Name: "status", Usage: "- this session's model and settings", Needs: admit.Look, Run: status},
		{Name: New, Usage: "[model or message] - start afresh", Needs: admit.Use},
		{Name: Reset, Usage: "- the same as /new", Needs: admit.Use},
		{Name: Compact, Usage: "[what to keep] - replace the history with a summary", Needs: admit.Use},
		{Name: Stop, Usage: "- abandon the answer in progress", Needs: admit.Use},
		{Name: "model", Usage: "[name|default] - show or switch the model", Needs: admit.Use, Run: setModel, PerTurn: true},
		{Name: "think", Aliases: []string{"t", "thinking"}, Usage: "[off|low|medium|high|default] - how hard the model thinks", Needs: admit.Use, Run: setThinking, PerTurn: true},
		{Name: "verbose", Aliases: []string{"v"}, Usage: "[on|off] - add what each answer took", Needs: admit.Use, Run: setVerbose, PerTurn: true},
		{Name: "queue", Usage: "[steer|followup|collect|interrupt|default] - messages sent during an answer", Needs: admit.Use, Run: setQueue},
		{Name: "activation", Usage: "[mention|always] - when to speak in this group (owners)", Needs: admit.Administer, Run: setActivation},
		{Name: Send, Usage: "[on|off|inherit] - whether to answer in this session (owners)", Needs: admit.Administer, Run: setSend},
		{Name: "whoami", Aliases: []string{"id"}, Usage: "- your id and this chat's", Needs: admit.Look, Run: whoami},
		{Name: "help", Aliases: []string{"commands"}, Usage: "- this list", Needs: admit.Look, Run: help},
	}
}

// Find returns the command with a lower-case name or alias, or nil.
func Find(name string) *Command {
	for _, c := range All() {
		if c.Name == name || slices.Contains(c.Aliases, name) {
			return &c
		}
	}
	return nil
}

func help(*Call) string {
	lines := []string{"Commands:"}
	for _, c := range All() {
		lines = append(lines, "/"+c.Name+" "+c.Usage)
	}
	return strings.Join(lines, "\n")
}

func whoami(c *Call) string {
	msg, role := &c.Job.Message, "guest"
	if c.Job.Owner {
		role = "owner"
	}
	text := fmt.Sprintf("You: %s, %s\nChannel: %s\nChat: %s", prompt.Label(msg.Sender), role, msg.Origin.Channel, msg.Peer.ID)
	if msg.Origin.Thread != "" {
		text += "\nThread: " + msg.Origin.Thread
	}
	return text
}

func status(c *Call) string {
	lines := []string{
		"Agent: " + c.Agent.ID,
		"Session: " + c.Session.Key,
		"Model: " + c.model(),
		"Thinking: " + c.thinking(),
		"Verbose: " + c.verbose(),
		"Queue: " + c.queue(),
	}
	if c.Job.Message.InGroup() {
		lines = append(lines, "Activation: "+c.activation())
	}
	if c.Session.Settings.Send != "" {
		lines = append(lines, "Send policy: "+c.send())
	}
	if s := c.Session; s.InputTokens > 0 {
		lines = append(lines, fmt.Sprintf("Context: %d tokens", s.InputTokens+s.OutputTokens))
	}
	return strings.Join(lines, "\n")
}

func (c *Call) model() string {
	if len(c.Agent.Models) == 0 {
		return cmp.Or(c.Session.Settings.Model, "none set")
	}
	return cmp.Or(c.Session.Settings.Model, c.Agent.Models[0])
}

func (c *Call) thinking() string {
	return cmp.Or(c.Session.Settings.Thinking, c.Agent.Thinking, "default")
}

func (c *Call) verbose() string { return cmp.Or(c.Session.Settings.Verbose, "off") }

func (c *Call) send() string { return cmp.Or(c.Session.Settings.Send, "inherit") }

func (c *Call) queue() string {
	return cmp.Or(c.Session.Settings.Queue, string(c.Config.Messages.Queue(c.Job.Message.Origin.Channel).Mode))
}

func (c *Call) activation() string {
	if c.Session.NeedsMention(c.Job.RequireMention) {
		return store.ActivationMention
	}
	return store.ActivationAlways
}
