package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"golang.org/x/sync/errgroup"

	"pincer/internal/agent/prompt"
	"pincer/internal/channel/markup"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/deliver"
	"pincer/internal/intake/admit"
	"pincer/internal/intake/pairing"
	"pincer/internal/store"
)

// Receive implements link.Receiver. It returns nil once every message is on
// disk, a duplicate or refused.
func (g *Gateway) Receive(self chat.Self, msgs []chat.Inbound) error {
	snap := g.current.Load()
	var batch []*arrival
	for _, msg := range msgs {
		arrivals, err := g.admit(snap, self, &msg)
		if err != nil {
			return errors.Join(err, g.take(batch))
		}
		if len(arrivals) < 2 || !snap.Broadcast.Sequential {
			batch = append(batch, arrivals...)
			continue
		}
		// Each agent's job must be on disk before that of the one who waits for it.
		for i, a := range arrivals {
			if i > 0 {
				a.job.After = arrivals[i-1].SessionKey
			}
			if i+1 < len(arrivals) {
				a.job.Before = arrivals[i+1].SessionKey
			}
			if err := g.take(append(batch, a)); err != nil {
				return err
			}
			batch = nil
		}
	}
	return g.take(batch)
}

// admit returns a message's arrival at each agent that gets it, or deals with its refusal.
func (g *Gateway) admit(snap *snapshot, self chat.Self, msg *chat.Inbound) ([]*arrival, error) {
	account := snap.Account(msg.Origin.Channel, msg.Origin.Account)
	if account == nil || !account.Enabled {
		return nil, errors.New("the account has left the config") // so it is not acknowledged
	}
	now := time.Now()
	if year := msg.Time.Year(); year < 1970 || year > 9999 { // unset, or impossible to store
		msg.Time = now
	}
	g.moves.restore(msg)
	door := admit.Door{Account: account, Self: self}
	assessment := assess(snap.Config, snap.router, door, msg, g.pairing.Approval(msg))
	verdict := &assessment.Verdict
	note := store.Note{
		Event: strings.Join([]string{msg.Origin.Channel, msg.Origin.Account, msg.Origin.Chat, msg.EventID}, " "),
		At:    now, Origin: msg.Origin, Sender: msg.Sender.ID, Steps: assessment.Steps,
	}
	if verdict.Outcome != admit.Admitted {
		g.trail.Add(note)
		return nil, g.refuse(account, msg, verdict, note.Event)
	}
	if verdict.HideQuote {
		msg.Quote = nil
	}
	g.logInbound(account, msg)

	acks := account.Acks
	// On the owner's own number a receipt would mark the chat as read on their phone.
	acks.ReadReceipts = acks.ReadReceipts && !door.OwnNumber() && !self.Is(msg.Sender.ID)
	trust := chat.Guest
	if verdict.Owner && !msg.InGroup() {
		trust = chat.Owner
	}
	looping, loopBegins := g.loops.looping(msg)
	arrivals := make([]*arrival, len(assessment.Hearings))
	for i, h := range assessment.Hearings {
		if h.Trouble != nil {
			g.refusals.add(msg, h.Trouble.Error(), "mentionPatterns")
		}
		arrivals[i] = &arrival{
			Hearing: h, cfg: snap.Config, verdict: verdict, note: note, looping: looping, loopBegins: loopBegins && i == 0, acks: acks,
			contextLimit: historyLimit(snap.Config, account, h.Agent),
			job: store.Job{
				Event: note.Event, SessionKey: h.SessionKey, Message: *msg, Received: now,
				Owner: verdict.Owner, Trust: trust, FromSelf: self.Is(msg.Sender.ID), RuntimeKey: h.RuntimeKey, Audience: h.Audience, KeepsRoute: h.KeepsRoute,
				Unaddressed: msg.InGroup() && h.Mention == "", RequireMention: verdict.RequireMention, Instructions: verdict.Instructions,
			},
		}
		note.Steps, acks.ReadReceipts = nil, false // once is enough, for the first agent
	}
	return arrivals, nil
}

func (g *Gateway) logInbound(account *config.Account, msg *chat.Inbound) {
	if g.log.Enabled(context.Background(), slog.LevelDebug) {
		body := prompt.Writer{Channel: account.Platform.Label, Zone: time.Local}.Message(msg, nil)
		g.log.Debug(fmt.Sprintf("inbound %s message from: %s", cmp.Or(account.Platform.LogName, account.Platform.ID), msg.Peer.ID), "account", account, "body", body)
	}
}

// refuse logs why a message gets no further, and lists a stranger for approval.
func (g *Gateway) refuse(account *config.Account, msg *chat.Inbound, verdict *admit.Verdict, event string) error {
	if verdict.Outcome == admit.Ignored {
		g.log.Debug("message ignored", "account", account, "chat", msg.Peer.ID, "reason", verdict.Reason)
		return nil
	}
	g.refusals.add(msg, verdict.Reason, verdict.Key)
	if verdict.Outcome != admit.Stranger || msg.ObserveOnly {
		return nil
	}
	var code string
	var notice *store.Reply
	err := g.own.Write(func(tx *store.Tx) (err error) {
		notice = nil
		if code, err = pairing.Request(tx, msg); code == "" || err != nil || !verdict.SendCode || account.ListenOnly {
			return err
		}
		notice = deliver.NewReply(msg.Origin, event, markup.Literal(pairing.Notice(msg, code), account.Format))
		return tx.AddReply(notice)
	})
	if err != nil || code == "" {
		return err
	}
	g.log.Info("a stranger asks to be let in; see: pincer pairing list", "account", account, "sender", msg.Sender.ID)
	g.trail.Step(event, "pairing", "listed for approval", account.Path+".dmPolicy")
	if notice != nil {
		g.courier.Post(g.own, notice)
	}
	return nil
}

// take commits arrivals, in one transaction for each agent, and sets in motion what they ask for.
func (g *Gateway) take(arrivals []*arrival) error {
	byAgent := map[*config.Agent][]*arrival{}
	for _, a := range arrivals {
		byAgent[a.Agent] = append(byAgent[a.Agent], a)
	}
	if len(byAgent) == 1 {
		return g.takeFor(arrivals[0].Agent, arrivals)
	}
	var commits errgroup.Group
	for agent, own := range byAgent {
		commits.Go(func() error { return g.takeFor(agent, own) })
	}
	return commits.Wait()
}

func (g *Gateway) takeFor(agent *config.Agent, arrivals []*arrival) error {
	db, err := g.agents.open(agent.Dir)
	if err != nil {
		return err
	}
	err = db.Write(func(tx *store.Tx) error {
		limits := map[string]int{}
		for _, a := range arrivals {
			if err := a.apply(tx); err != nil {
				return err
			}
			if a.kept {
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
	if err != nil {
		return err
	}
	for _, a := range arrivals {
		g.follow(db, a)
	}
	return nil
}

// follow does what a committed arrival leaves to memory.
func (g *Gateway) follow(db *store.DB, a *arrival) {
	if a.duplicate {
		return
	}
	if a.answers || a.step.Stage == commandStage {
		var emoji string
		if a.answers {
			emoji = a.acks.Emoji(a.Agent, a.job.Message.InGroup(), !a.job.Unaddressed)
		}
		g.courier.Acknowledge(a.job.Message, a.acks.ReadReceipts, emoji)
	}
	msg := &a.job.Message
	a.note.Steps = append(a.note.Steps, a.step)
	g.trail.Add(a.note)
	if a.step.Stage == loopStage {
		g.refusals.add(msg, a.step.Result, "")
	}
	g.abort(a.stopped)
	if a.kept && a.outcome.reply == nil {
		return
	}
	g.watchers.tell(Event{SessionKey: a.SessionKey})
	if a.queued {
		g.lanes.arrived(a.SessionKey, msg.Origin)
	} else {
		g.conclude(db, []store.Job{a.job}, a.outcome)
	}
}
