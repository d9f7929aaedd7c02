package intake

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"time"

	"golang.org/x/sync/errgroup"

	"pincer/internal/agent/media"
	"pincer/internal/agent/prompt"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/deliver"
	"pincer/internal/intake/admit"
	"pincer/internal/intake/command"
	"pincer/internal/intake/pairing"
	"pincer/internal/queue/approval"
	"pincer/internal/route"
	"pincer/internal/store"
)

// Receive implements connection.Receiver. It returns nil once every message is on
// disk, a duplicate or refused.
func (in *Intake) Receive(self chat.Self, msgs []chat.Inbound) error {
	snap := in.Config()
	var batch []*arrival
	takeBatch := func() error {
		earlier := batch
		batch = nil
		return in.take(earlier)
	}
	for _, msg := range msgs {
		arrivals, err := in.admit(snap, self, &msg, takeBatch)
		if err != nil {
			return errors.Join(err, in.take(batch))
		}
		if len(arrivals) < 2 || !snap.Broadcast.Sequential {
			batch = append(batch, arrivals...)
			// A command such as /admit changes how the messages after it are judged.
			if slices.ContainsFunc(arrivals, (*arrival).acts) {
				if err := takeBatch(); err != nil {
					return err
				}
			}
			continue
		}
		// In a sequential broadcast each agent's job waits for the one before, which must be on disk first.
		for i, a := range arrivals {
			if i > 0 {
				a.job.Wait.Jobs = []store.JobRef{arrivals[i-1].job.Ref()}
			}
			if err := in.take(append(batch, a)); err != nil {
				return err
			}
			batch = nil
		}
	}
	return in.take(batch)
}

// admit returns a message's arrival at each agent that gets it, or deals with its refusal.
// It calls before if it writes to a session itself, so that earlier messages get there first.
func (in *Intake) admit(snap *route.Snapshot, self chat.Self, msg *chat.Inbound, before func() error) ([]*arrival, error) {
	account := snap.AccountAt(msg.Origin)
	if account == nil || !account.Enabled {
		return nil, errors.New("the account has left the config") // so it is not acknowledged
	}
	now := time.Now()
	if year := msg.Time.Year(); year < 1970 || year > 9999 { // unset, or impossible to store
		msg.Time = now
	}
	in.moves.restore(msg)
	if msg.Deleted {
		if err := before(); err != nil {
			return nil, err
		}
		// A deletion without a sender reaches anyone's message. The account's phone may also delete what the gateway sent.
		if msg.Moderates() || self.Is(msg.Sender.ID) {
			msg.Sender = chat.Person{}
		}
		return nil, in.withdraw(msg)
	}
	checker := in.Owners.Checker(snap, account, self)
	assessed := assess(snap, in.Owners, checker, msg)
	verdict := &assessed.Verdict
	note := store.Note{
		Event: store.EventPrefix(msg.Origin) + msg.EventID,
		At:    now, Origin: msg.Origin, Sender: msg.Sender.ID, Steps: assessed.Steps,
	}
	if verdict.ByHand {
		return nil, in.takeByHand(snap, msg, note, before)
	} else if verdict.Outcome != admit.Admitted {
		in.Trail.Add(note)
		return nil, in.refuse(snap, checker, msg, verdict, note.Event)
	}
	if verdict.Owner {
		if err := in.noteOwner(snap, msg, assessed.recipients); err != nil {
			return nil, err
		}
	} else if account.Platform.Personal && !msg.InGroup() {
		in.greetings.guestWrote(msg)
	}
	if verdict.HideQuote {
		msg.Quote = nil
	}
	in.logInbound(account, msg)

	acks := account.Acks
	// On the owner's own number a receipt would mark the chat as read on their phone.
	acks.ReadReceipts = acks.ReadReceipts && !checker.OwnNumber() && !self.Is(msg.Sender.ID)
	elsewhere, err := in.Queue.Elsewhere(msg.Origin, func(key chat.SessionKey) bool {
		return slices.ContainsFunc(assessed.recipients, func(r recipient) bool { return r.SessionKey == key })
	})
	if err != nil {
		return nil, err
	}
	looping, loopBegins := in.loops.looping(msg)
	arrivals := make([]*arrival, len(assessed.recipients))
	for i, r := range assessed.recipients {
		if r.PatternErr != nil {
			in.refusals.add(msg, r.PatternErr.Error(), "mentionPatterns")
		}
		arrivals[i] = &arrival{
			recipient: r, in: in, self: self, snap: snap, verdict: verdict, note: note, acks: acks, elsewhere: elsewhere,
			looping: looping, loopBegins: loopBegins && i == 0, contextLimit: historyLimit(snap.Config, account, r.Agent),
			job: store.Job{
				Event: note.Event, Source: store.FromChat, Message: *msg, Received: now,
				Asker:      store.Asker{Trust: trustOf(verdict.Owner), Self: self.Is(msg.Sender.ID), Unlisted: verdict.Unlisted},
				Audience:   audienceOf(msg, r.SessionKey, verdict.Owner),
				SessionKey: r.SessionKey, RuntimeKey: r.RuntimeKey, Partition: r.Partition, KeepsRoute: r.KeepsRoute,
				Unaddressed: msg.InGroup() && r.Mention == "", RequireMention: verdict.RequireMention, Instructions: verdict.Instructions,
			},
		}
		arrivals[i].job.Audience.Apart = assessed.Apart
		note.Steps, acks.ReadReceipts = nil, false // once is enough, for the first agent
	}
	return arrivals, nil
}

// noteOwner records what an owner's message settles. It also takes their answer to a request to the agent that made it.
func (in *Intake) noteOwner(snap *route.Snapshot, msg *chat.Inbound, recipients []recipient) error {
	err := in.Owners.NoteOwner(snap, msg)
	for i := range recipients {
		r := &recipients[i]
		switch {
		case err != nil || msg.InGroup():
		case r.Command != nil && r.Command.Name == command.Approve:
			err = in.findRequest(snap, msg, r)
		case r.SessionKey.Name() == snap.Session.MainKey:
			err = in.Owners.NoteMain(snap, r.Agent, msg)
		}
	}
	return err
}

// findRequest points an answer at the session of its request, if that was sent to the answer's chat.
func (in *Intake) findRequest(snap *route.Snapshot, msg *chat.Inbound, r *recipient) error {
	id, _ := command.CutWord(r.Command.Text)
	_, request, err := approval.Find(in.Agents, id)
	if errors.Is(err, approval.ErrUnknown) {
		return nil
	}
	asked := request.AskedIn
	asked.Thread = msg.Origin.Thread
	if agent := snap.AgentFor(request.Session); agent != nil && agent != r.Agent && asked == msg.Origin {
		r.Target = route.Target{Agent: agent, SessionKey: request.Session, RuntimeKey: request.Session, KeepsRoute: true}
	}
	return err
}

func (in *Intake) logInbound(account *config.Account, msg *chat.Inbound) {
	if in.Log.Enabled(context.Background(), slog.LevelDebug) {
		body := prompt.Writer{Channel: account.Platform.Label, Zone: time.Local}.Message(msg, nil)
		in.Log.Debug(fmt.Sprintf("inbound %s message from: %s", cmp.Or(account.Platform.LogName, account.Platform.ID), msg.Peer.ID), "account", account, "body", body)
	}
}

// refuse logs why a message gets no further, and lists a stranger for approval.
func (in *Intake) refuse(snap *route.Snapshot, checker admit.Checker, msg *chat.Inbound, verdict *admit.Verdict, event string) error {
	account := snap.AccountAt(msg.Origin)
	if verdict.Outcome == admit.Ignored {
		in.Log.Debug("message ignored", "account", account, "chat", msg.Peer.ID, "reason", verdict.Reason)
		return nil
	}
	in.refusals.add(msg, verdict.Reason, verdict.Key)
	if verdict.Outcome != admit.NeedsPairing || msg.ObserveOnly {
		return nil
	}
	target := cmp.Or(snap.Router.Route(msg, false).Targets...)
	audience := audienceOf(msg, target.SessionKey, false)
	return in.Own.Write(func(tx *store.Tx) error {
		code, err := pairing.Request(tx, msg)
		if code == "" || err != nil {
			return err
		}
		tx.AfterCommit(func() {
			in.Log.Info("a stranger asks to be let in; see: pincer pairing list", "account", account, "sender", msg.Sender.ID)
			in.Trail.Step(event, "pairing", "listed for approval", account.Path+".dmPolicy")
			if !account.Alerts || checker.OwnNumber() || msg.Sender.Bot { // on their own number the owner has the message itself
				return
			} else if err := in.Alerts.Stranger(target.Agent, msg, code); err != nil {
				in.Log.Warn("the owner could not be told of a stranger", "error", err)
			}
		})
		if !verdict.SendCode {
			return nil
		}
		delivery, err := in.Outbox.Prepare(deliver.Message{Audience: audience, From: store.JobRef{Event: event}, Text: pairing.Notice(msg, code), Literal: true})
		if err != nil {
			return err
		}
		return delivery.Add(tx)
	})
}

// withdraw removes a message that has been deleted from the context that every agent has yet to read, and its kept files.
func (in *Intake) withdraw(msg *chat.Inbound) (err error) {
	for _, agent := range in.Config().Agents.All {
		if err := media.Inbox(agent.Workspace.Dir).RemoveMessage(msg); err != nil {
			in.Log.Warn("the files of a deleted message were not removed", "agent", agent.ID, "error", err)
		}
	}
	for _, db := range in.Agents.All() {
		if writeErr := withdrawFrom(db, msg); db.Damage() == nil {
			err = errors.Join(err, writeErr)
		}
	}
	return errors.Join(err, in.holdDeletion(msg))
}

func withdrawFrom(db *store.DB, msg *chat.Inbound) error {
	return db.Write(func(tx *store.Tx) error { return cmp.Or(tx.WithdrawPending(msg), tx.ReviseContexts(msg)) })
}

// take commits arrivals, in one transaction for each agent.
func (in *Intake) take(arrivals []*arrival) error {
	byAgent := map[*config.Agent][]*arrival{}
	for _, a := range arrivals {
		byAgent[a.Agent] = append(byAgent[a.Agent], a)
	}
	if len(byAgent) == 1 {
		return in.takeOrHold(arrivals[0].Agent, arrivals)
	}
	var commits errgroup.Group
	for agent, own := range byAgent {
		commits.Go(func() error { return in.takeOrHold(agent, own) })
	}
	return commits.Wait()
}

// acts reports whether the message is a command that takes effect as it arrives.
func (a *arrival) acts() bool {
	return a.Command != nil && a.Command.Act != nil && !a.looping && !a.job.Message.ObserveOnly
}

func (in *Intake) takeFor(agent *config.Agent, arrivals []*arrival) error {
	db, err := in.Agents.Open(agent.Dir)
	if err != nil {
		return err
	}
	for _, a := range arrivals {
		if a.acts() {
			a.acted = a.act()
		}
	}
	err = db.Write(func(tx *store.Tx) error {
		limits := map[string]int{}
		asked := false
		for _, a := range arrivals {
			a.chatHasJobs = asked || in.Queue.HasJobsFrom(a.job.Message.Origin)
			if err := a.apply(tx); err != nil {
				return err
			}
			asked = asked || a.action == answer || a.action == runCommand
			if a.action == keepAsContext {
				limits[store.ChatKey(&a.job.Message)] = a.contextLimit
			}
		}
		for chatKey, limit := range limits {
			if err := tx.TrimPending(chatKey, limit); err != nil {
				return err
			}
		}
		return nil
	})
	for _, a := range arrivals {
		for i := 0; err == nil && a.stops && i < len(a.elsewhere); i++ {
			_, err = in.Queue.Stop(a.elsewhere[i].Session, a.mayStop)
		}
	}
	return err
}
