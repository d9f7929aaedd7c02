// Package echo is a model that repeats what it is asked. It proves that
// channels, routing and delivery work before any key is at hand.
package echo

import (
	"context"

	"pincer/internal/model"
)

// Label starts every answer, so that nobody takes it for a real model's.
const Label = "Echo (wiring check, not a real model). The agent was asked:\n\n"

// Client is the echo model.
type Client struct{}

// Complete implements model.Client.
func (Client) Complete(_ context.Context, req model.Request, stream func(model.Delta)) (model.Response, error) {
	text := Label + req.Messages[len(req.Messages)-1].Text
	stream(model.Delta{Text: text})
	return model.Response{Text: text}, nil
}
