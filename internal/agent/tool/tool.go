// Package tool is the contract between a turn and the things that a model may do.
package tool

import (
	"context"
	"encoding/json"
	"fmt"
	"strings"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/model"
)

// MaxOutput is the most that a tool should return. A turn cuts off, and says
// so, whatever is longer than this or than its model has room for.
const MaxOutput = 48 << 10

// A Tool is one thing that a model may do. Its definition must be the same
// from turn to turn, so that providers can cache it.
type Tool struct {
	model.Tool
	// Run does it. The text of an error goes to the model, so it should say what
	// to do differently. Whatever Run starts must end with ctx.
	Run func(ctx context.Context, caller *Caller, arguments string) (string, error)
}

// New makes a tool whose arguments are decoded into Args. schema is compacted,
// since every request carries it.
func New[Args any](name, description, schema string, run func(context.Context, *Caller, Args) (string, error)) Tool {
	compact, err := json.Marshal(json.RawMessage(schema))
	if err != nil {
		panic(fmt.Sprintf("the schema of %s: %v", name, err))
	}
	return Tool{
		Tool: model.Tool{Name: name, Description: description, Schema: compact},
		Run: func(ctx context.Context, caller *Caller, arguments string) (string, error) {
			var args Args
			if strings.TrimSpace(arguments) != "" {
				if err := json.Unmarshal([]byte(arguments), &args); err != nil {
					return "", fmt.Errorf("the arguments do not fit the tool's schema (%w); call it again with a valid JSON object", err)
				}
			}
			return run(ctx, caller, args)
		},
	}
}

// A Caller is the turn on whose behalf a tool runs.
type Caller struct {
	Config *config.Config
	Agent  *config.Agent
	Trust  chat.Trust
	// Messages are those that the turn answers. They come from one chat, but in
	// a group from several senders, and what any of them may not do is not done.
	Messages []*chat.Inbound
	// ReplyTo is where the answer goes. It is nil if that is no chat.
	ReplyTo *chat.Address
	// Spoke is set by a tool that has sent something there.
	Spoke bool
	// Models are the full names of those that may answer.
	Models     []string
	SessionKey string
	// RuntimeKey is the main session's key only in a turn that no chat started.
	RuntimeKey string
}

// Message returns the newest of the turn's messages.
func (c *Caller) Message() *chat.Inbound { return c.Messages[len(c.Messages)-1] }
