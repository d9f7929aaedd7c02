package wire

import (
	"context"

	"pincer/internal/channel"
)

// RunError returns what an adapter's Run should once err has ended its connection.
// Refused credentials are the only failure that waiting cannot cure.
func RunError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failure := *channel.Classify(err)
	if failure.Kind != channel.Unauthorized {
		failure.Kind = channel.Temporary
	}
	return &failure
}
