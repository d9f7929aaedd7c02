package operator

import (
	"context"

	"pincer/internal/queue/schedule"
)

// A CronSwitch turns a cron job on or off.
type CronSwitch struct {
	ID      string
	Enabled bool
}

func (op *Operator) cronList(context.Context, None) ([]schedule.Entry, error) {
	return op.Scheduler.Entries()
}

func (op *Operator) cronAdd(_ context.Context, draft schedule.Draft) (schedule.Entry, error) {
	return op.Scheduler.Add(draft)
}

func (op *Operator) cronRemove(_ context.Context, p ID) (schedule.Entry, error) {
	return op.Scheduler.Remove(p.ID)
}

func (op *Operator) cronEnable(_ context.Context, s CronSwitch) (schedule.Entry, error) {
	return op.Scheduler.Enable(s.ID, s.Enabled)
}

func (op *Operator) cronRun(ctx context.Context, p ID) (schedule.Entry, error) {
	if err := op.CatchUp(); err != nil {
		return schedule.Entry{}, err
	}
	return op.Scheduler.RunNow(ctx, p.ID)
}
