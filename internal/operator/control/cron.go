package control

import (
	"context"

	"pincer/internal/gateway"
	"pincer/internal/queue/schedule"
)

// A CronSwitch turns a job on or off.
type CronSwitch struct {
	ID      string
	Enabled bool
}

// What can be asked about cron jobs.
var (
	CronList = define("cron-list", func(g *gateway.Gateway, _ context.Context, _ struct{}) ([]schedule.Job, error) {
		return g.Scheduler().Jobs()
	})
	CronAdd = define("cron-add", func(g *gateway.Gateway, _ context.Context, draft schedule.Draft) (schedule.Job, error) {
		return g.Scheduler().Add(draft)
	})
	CronRemove = define("cron-remove", func(g *gateway.Gateway, _ context.Context, id string) (schedule.Job, error) {
		return g.Scheduler().Remove(id)
	})
	CronEnable = define("cron-enable", func(g *gateway.Gateway, _ context.Context, s CronSwitch) (schedule.Job, error) {
		return g.Scheduler().Enable(s.ID, s.Enabled)
	})
	CronRun = define("cron-run", func(g *gateway.Gateway, ctx context.Context, id string) (schedule.Job, error) {
		return g.Scheduler().RunNow(ctx, id)
	})
)
