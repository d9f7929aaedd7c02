package connection

import (
	"context"
	"errors"
	"fmt"

	"pincer/internal/channel"
	"pincer/internal/config"
)

// Relink disconnects an account and lends it to change, which logs it in or
// out. Afterwards the account is connected if the config in force by then wants it.
func (s *Supervisor) Relink(ctx context.Context, paths config.Paths, account *config.Account, change func(context.Context, channel.Linker) error) error {
	c := s.newConnection(paths, account, false)
	linker, ok := c.Adapter.(channel.Linker)
	if c.Adapter == nil {
		return errors.New(c.Status().Cause)
	} else if !ok {
		return fmt.Errorf("%s needs no login; its credentials go under %s in the config", account.Platform.Label, account.Path)
	}
	c.setStatus(Connecting, "it is being linked or unlinked", "")

	// The change runs as the connection's own work, so that a shutdown or a second Relink ends it.
	ctx, c.cancel = context.WithCancel(ctx)
	defer c.cancel()
	result := make(chan error, 1)
	s.apply(func() {
		if previous := s.connections[keyOf(account)]; previous != nil {
			previous.stop()
		}
		c.relinking = true
		c.running.Go(func() { result <- change(ctx, linker) })
		s.mu.Lock()
		defer s.mu.Unlock()
		s.connections[keyOf(account)] = c
	})
	defer s.apply(func() {
		c.relinking = false
		c.setStatus(Stopped, "", "") // so that it is replaced
	})
	return <-result
}
