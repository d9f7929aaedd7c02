package gateway

import (
	"cmp"
	"context"
	"errors"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/intake/admit"
	"pincer/internal/queue/schedule"
	"pincer/internal/route"
	"pincer/internal/store"
)

// Scheduler returns the keeper of heartbeats and cron jobs.
func (g *Gateway) Scheduler() *schedule.Scheduler { return g.scheduler }

// A scheduleHost is the gateway as the scheduler sees it.
type scheduleHost struct{ *Gateway }

func (h scheduleHost) Start(task schedule.Task, done func(error)) error {
	snap := h.current.Load()
	_, key, err := route.FullKey(snap.Config, task.Agent.ID, task.Session)
	if err != nil {
		return err
	}
	source := "cron"
	if task.Heartbeat {
		source = "heartbeat"
	}
	a := newLocalArrival(snap, route.Target{Agent: task.Agent, SessionKey: key}, source, task.Event, task.Text)
	job := &a.job
	job.Trust, job.Owner, job.DeliverTo = task.Trust, task.Trust > chat.Guest, task.To
	job.Scheduled, job.Heartbeat, job.Fresh = true, task.Heartbeat, task.Fresh
	job.IfFailed = task.IfFailed
	job.Override = store.Settings{Model: task.Model, Thinking: task.Thinking}
	a.verdict.Authority = admit.NoCommands
	if job.Asker = task.Asker; task.Asker != nil {
		verdict := h.recheck(task.Asker)
		if verdict.Outcome != admit.Admitted || task.Trust > chat.Guest && !verdict.Owner {
			return errors.New("whoever scheduled it no longer has the right to; remove the job, or add it again")
		}
		job.Owner, job.RuntimeKey = verdict.Owner, cmp.Or(snap.router.Route(task.Asker, verdict.Owner).Targets...).RuntimeKey
	}
	return h.start(a, func(o outcome) {
		if o.reply != nil && !h.serving.Load() {
			h.await(context.Background(), o.reply.Key, *task.To, o.delivered)
		}
		done(o.err)
	})
}

// recheck judges an earlier message by the config in force now.
func (g *Gateway) recheck(msg *chat.Inbound) admit.Verdict {
	snap := g.current.Load()
	door := admit.Door{Account: snap.Account(msg.Origin.Channel, msg.Origin.Account)}
	if door.Account == nil || !door.Account.Enabled || door.Account.ListenOnly {
		return admit.Verdict{}
	}
	if l := g.links.Find(msg.Origin.Channel, msg.Origin.Account); l != nil {
		door.Self = l.Self()
	}
	return check(snap.router, door, msg, g.pairing.Approval(msg))
}

func (h scheduleHost) OwnerChat(agent *config.Agent) (*chat.Address, error) {
	db := h.agents.find(agent)
	if db == nil {
		return nil, nil
	}
	msg, err := store.Get(db, (*store.Tx).OwnerChat)
	if msg == nil || err != nil {
		return nil, err
	}
	if !h.recheck(msg).Owner {
		return nil, nil
	}
	return &msg.Origin, nil
}

func (h scheduleHost) Resolve(agent *config.Agent, to route.Destination) (chat.Address, error) {
	var err error
	if to.Last, err = h.OwnerChat(agent); err != nil {
		return chat.Address{}, err
	} else if to.Last == nil && to.Target == "" && cmp.Or(to.Channel, "last") == "last" {
		return chat.Address{}, errors.New("no owner has written to this agent yet; name a channel and a target")
	}
	to.Agent = agent
	return h.current.Load().router.Resolve(to)
}
