package connection

import (
	"context"
	"errors"
	"fmt"

	"pincer/internal/channel"
	"pincer/internal/config"
)

// Relink disconnects an account and lends it to change, which logs it in or
// out. An account that was running is then started again.
func (s *Supervisor) Relink(ctx context.Context, paths config.Paths, account *config.Account, change func(context.Context, channel.Linker) error) error {
	fresh := s.newLink(paths, account, false)
	linker, ok := fresh.Adapter.(channel.Linker)
	if fresh.Adapter == nil {
		return errors.New(fresh.Status().Cause)
	} else if !ok {
		return fmt.Errorf("%s needs no login; its credentials go under %s in the config", account.Platform.Label, account.Path)
	}
	fresh.setStatus(Connecting, "it is being linked or unlinked", "")

	// The change runs as the link's own work, so that a reload or a shutdown ends it as it would a connection.
	var linkCtx context.Context
	linkCtx, fresh.cancel = context.WithCancel(context.Background())
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	defer context.AfterFunc(linkCtx, cancel)()
	result := make(chan error, 1)

	s.applyMu.Lock()
	previous := s.Find(account.Platform.ID, account.ID)
	if previous != nil {
		previous.stop()
	}
	fresh.running.Go(func() {
		result <- change(ctx, linker)
		if previous != nil {
			fresh.supervise(linkCtx)
		}
	})
	s.mu.Lock()
	s.links[accountKey{account.Platform.ID, account.ID}] = fresh
	s.mu.Unlock()
	s.applyMu.Unlock()
	return <-result
}
