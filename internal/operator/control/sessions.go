package control

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/gofrs/flock"

	"pincer/internal/config"
	"pincer/internal/gateway"
)

// DeleteSession erases a session.
var DeleteSession = define("delete-session", (*gateway.Gateway).DeleteSession)

// LiveStatus is Status for a gateway that is running, and the zero Report if
// none is. It never claims the state directory, and creates nothing there.
func LiveStatus(ctx context.Context, paths config.Paths) (gateway.Report, error) {
	at := findRunning(paths)
	if at == nil {
		return gateway.Report{}, nil
	}
	ctx, cancel := context.WithTimeout(ctx, statusWait)
	defer cancel()
	last, err := Status.callRemote(ctx, at, struct{}{}, func(struct{}) {})
	if err != nil {
		return gateway.Report{}, fmt.Errorf("the gateway (process %d) did not answer: %w", at.PID, err)
	} else if last.Error != "" {
		return gateway.Report{}, errors.New(last.Error)
	}
	return last.Response, nil
}

// statusWait keeps a frozen gateway from hanging a health check.
const statusWait = 10 * time.Second

func findRunning(paths config.Paths) *endpoint {
	var at endpoint
	if data, err := os.ReadFile(endpointFile(paths)); err != nil || json.Unmarshal(data, &at) != nil {
		return nil
	}
	// A gateway that was killed leaves its endpoint behind, but not its lock.
	probe := flock.New(paths.Own("lock"), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	if free, err := probe.TryRLock(); free || err != nil {
		return nil
	}
	return &at
}
