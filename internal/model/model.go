// Package model is the contract between a turn and a language model.
package model

import (
	"context"
	"time"

	"pincer/internal/config"
)

// A Client speaks one wire protocol.
type Client interface {
	// Complete makes one call, passing the answer to stream as it arrives. An
	// error that is not an *Error will not be retried.
	Complete(ctx context.Context, req Request, stream func(Delta)) (Response, error)
}

// A Request is one call to a model.
type Request struct {
	Model    config.Model
	System   string
	Messages []Message
	// Thinking is one of config.ThinkingLevels, or empty for the model's own default.
	Thinking string
}

// Role says who wrote a message.
type Role string

// The roles.
const (
	User      Role = "user"
	Assistant Role = "assistant"
)

// A Message is one side's contribution. Roles alternate, starting with User.
type Message struct {
	Role Role
	Text string
}

// A Delta is the next piece of an answer. Only one field is set.
type Delta struct {
	Text      string
	Reasoning bool // the model is thinking; what it thinks is not passed on
}

// A Response is a whole answer.
type Response struct {
	Text                      string
	InputTokens, OutputTokens int
}

// An Error is a failed call that a client has classified.
type Error struct {
	Err error
	// Temporary is set if the same call may work later.
	Temporary  bool
	RetryAfter time.Duration
	// Overflow is set if the request was too long for the model.
	Overflow bool
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }
