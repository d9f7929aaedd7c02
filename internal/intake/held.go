package intake

import (
	"slices"

	"pincer/internal/config"
	"pincer/internal/store"
)

// takeOrHold commits an agent's arrivals. If its database is damaged it holds those from
// chats on disk instead, because refusing them would stop the account for every agent.
func (in *Intake) takeOrHold(agent *config.Agent, arrivals []*arrival) error {
	if arrivals[0].job.Source != store.FromChat {
		return in.takeFor(agent, arrivals)
	}
	in.takeHeld(agent) // they came first
	err := in.takeFor(agent, arrivals)
	if err == nil || in.Agents.Damage(agent.Dir) == nil {
		return err
	}
	var msgs []store.HeldMessage
	for _, a := range arrivals {
		msgs = append(msgs, store.HeldMessage{Self: a.self, Message: a.job.Message})
		a.note.Steps = append(a.note.Steps, store.Step{Stage: "queue", Result: "held until the database of agent " + agent.ID + " is salvaged"})
		in.Trail.Add(a.note)
	}
	return in.held.Add(agent.ID, msgs)
}

// TakeHeld takes in the messages that were held for agents whose databases are sound again.
func (in *Intake) TakeHeld() {
	for _, agent := range in.Config().Agents.All {
		in.takeHeld(agent)
	}
}

func (in *Intake) takeHeld(agent *config.Agent) {
	if !in.held.Left(agent.ID) || in.Agents.Damage(agent.Dir) != nil {
		return
	}
	err := in.held.Release(agent.ID, func(held store.HeldMessage) error {
		// It is judged again, since its sender may have been shut out meanwhile.
		arrivals, err := in.admit(in.Config(), held.Self, &held.Message)
		if i := slices.IndexFunc(arrivals, func(a *arrival) bool { return a.Agent.ID == agent.ID }); i >= 0 {
			arrivals = arrivals[i : i+1] // the other agents of a broadcast have had it
		}
		for i := 0; err == nil && i < len(arrivals); i++ {
			err = in.takeFor(arrivals[i].Agent, arrivals[i:i+1])
		}
		return err
	})
	if err != nil {
		in.Log.Warn("held messages stay on disk until the next start", "agent", agent.ID, "error", err)
	}
}
