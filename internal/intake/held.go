package intake

import (
	"cmp"
	"errors"
	"slices"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/deliver"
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
	if err := in.held.Add(agent.ID, msgs); err != nil {
		return err
	}
	for _, a := range arrivals {
		if !a.looping && !a.job.Message.Edited && !a.job.Message.ObserveOnly {
			in.tellOfDamage(agent, &a.job)
		}
	}
	return nil
}

// holdDeletion keeps a deletion for the agents that cannot act on it yet.
func (in *Intake) holdDeletion(msg *chat.Inbound) (err error) {
	for _, agent := range in.Config().Agents.All {
		if in.Agents.Damage(agent.Dir) != nil {
			err = errors.Join(err, in.held.Add(agent.ID, []store.HeldMessage{{Message: *msg}}))
		}
	}
	return err
}

const heldNotice = "⏳ I cannot answer until my records have been repaired. I have kept your message, and will answer then."

// A toldChat has heard of an agent's damaged database in this run.
type toldChat struct {
	agent string
	at    chat.Address
}

// tellOfDamage tells a chat once that its question waits for a salvage, and an owner once what to do.
func (in *Intake) tellOfDamage(agent *config.Agent, job *store.Job) {
	if job.Source != store.FromChat || job.Unaddressed {
		return
	}
	tell := func(to chat.Audience, text string) {
		if told, _ := in.toldOfDamage.ContainsOrAdd(toldChat{agent.ID, to.To}, true); told {
			return
		}
		delivery, err := in.Outbox.Prepare(deliver.Message{Audience: to, Text: text, Literal: true, AboutDamage: true})
		if err == nil {
			err = in.Own.Write(delivery.Add)
		}
		if err != nil {
			in.Log.Warn("a chat was not told that messages wait", "agent", agent.ID, "error", err)
		}
	}
	cause := "The database of agent " + agent.ID + " is damaged, and its messages wait.\nRemedy: " + store.SalvageRemedy + "."
	if job.Audience.Trust >= chat.Owner {
		tell(job.Audience, heldNotice+"\n\n"+cause)
		return
	}
	tell(job.Audience, heldNotice)
	for _, through := range []*config.Agent{agent, cmp.Or(in.Config().Agents.Default, agent)} {
		if owner, _ := in.OwnerChat(through); owner.InChat() { // the config names owners even if the damage hides the latest
			tell(owner, "⚠️ "+cause)
			return
		}
	}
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
	deletions := map[string][]*chat.Inbound{}
	err := in.held.Release(agent.ID, func(held store.HeldMessage) error {
		msg := &held.Message
		key := func(id string) string {
			return chat.Address{Channel: msg.Origin.Channel, Account: msg.Origin.Account, Chat: msg.Origin.Chat}.Key() + id
		}
		switch {
		case msg.Deleted:
			deletions[key(msg.ID)] = append(deletions[key(msg.ID)], msg)
			db, err := in.Agents.Open(agent.Dir)
			if err != nil {
				return err
			}
			return withdrawFrom(db, msg)
		case msg.ID != "" && slices.ContainsFunc(deletions[key(msg.ID)], func(d *chat.Inbound) bool { return d.Withdraws(msg) }):
			return nil
		case msg.Quote != nil && slices.ContainsFunc(deletions[key(msg.Quote.ID)], func(d *chat.Inbound) bool { return d.WithdrawsQuote(msg.Quote) }):
			msg.Quote = nil
		}
		// It is judged again, since its sender may have been shut out meanwhile.
		arrivals, err := in.admit(in.Config(), held.Self, msg, func() error { return nil })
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
