package gateway

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pincer/internal/admit"
	"pincer/internal/chat"
	"pincer/internal/command"
	"pincer/internal/config"
	"pincer/internal/route"
	"pincer/internal/store"
)

// localChannel is the origin of turns that come from the operator rather than a platform.
const localChannel = "cli"

func isLocal(job *store.Job) bool { return job.Message.Origin.Channel == localChannel }

// A Question is a local turn.
type Question struct {
	Text string
	// Agent, and one of SessionKey, SessionID and Peer, choose the session. The
	// default is the default agent's main one.
	Agent      string
	SessionKey string
	SessionID  string
	// Peer is the chat whose session to use.
	Peer     route.Destination
	Model    string
	Thinking string
	// DeliverTo, if set, also gets the answer. With no target it is the session's last route.
	DeliverTo *route.Destination
}

// A Result is the answer to a Question.
type Result struct {
	Text                           string
	AgentID, SessionKey, SessionID string
	Model                          string
	InputTokens, OutputTokens      int
	Delivery                       *Receipt
}

// Ask runs a local turn in its session's lane, like any other. It never changes
// the session's last route. If ctx ends first the turn is stopped.
func (g *Gateway) Ask(ctx context.Context, q Question) (Result, error) {
	a, err := g.localArrival(g.current.Load(), q)
	if err != nil {
		return Result{}, err
	}
	done := make(chan outcome, 1)
	g.askers.Store(a.job.Event, done)
	defer g.askers.Delete(a.job.Event)
	if err := g.take([]*arrival{a}); err != nil {
		return Result{}, err
	}

	var o outcome
	select {
	case o = <-done:
	case <-g.lanes.turns.Done():
		return Result{}, errShutdown
	case <-ctx.Done():
		return Result{}, errors.Join(context.Cause(ctx), g.withdraw(a))
	}
	result := Result{
		Text: o.text, AgentID: a.Agent.ID, SessionKey: a.SessionKey, SessionID: o.sessionID,
		InputTokens: o.answer.InputTokens, OutputTokens: o.answer.OutputTokens,
	}
	if o.answer.Model.Provider != nil {
		result.Model = o.answer.Model.Ref()
	}
	if o.reply != nil {
		result.Delivery = new(g.await(ctx, o.reply.Key, *a.job.DeliverTo, o.delivered))
	}
	return result, o.err
}

// withdraw stops a local turn that nobody waits for any more.
func (g *Gateway) withdraw(a *arrival) error {
	var jobs []store.Job
	err := g.agents.find(a.Agent).Write(func(tx *store.Tx) error {
		session, err := tx.Session(a.SessionKey)
		if err == nil {
			jobs, err = tx.Jobs(a.SessionKey, -1)
		}
		if err != nil {
			return err
		}
		jobs = slices.DeleteFunc(jobs, func(job store.Job) bool { return job.Event != a.job.Event })
		return abandon(tx, a.cfg, a.Agent, session, jobs)
	})
	if err == nil {
		g.abort(jobs)
	}
	return err
}

func (g *Gateway) localArrival(snap *snapshot, q Question) (*arrival, error) {
	switch q.Thinking = strings.ToLower(q.Thinking); {
	case strings.TrimSpace(q.Text) == "":
		return nil, errors.New("the message is empty")
	case len(q.Text) > MaxText:
		return nil, fmt.Errorf("the message is longer than the limit of %d bytes", MaxText)
	case q.Thinking != "" && !slices.Contains(config.ThinkingLevels, q.Thinking):
		return nil, fmt.Errorf("%q is not a thinking level; use one of: %s", q.Thinking, strings.Join(config.ThinkingLevels, ", "))
	}
	target, err := g.localTarget(snap, q)
	if err != nil {
		return nil, err
	}
	// Each local turn is a chat of its own, so that none is merged with another.
	now, origin := time.Now(), chat.Address{Channel: localChannel, Chat: rand.Text()}
	a := &arrival{
		Hearing: Hearing{Target: target}, cfg: snap.Config,
		verdict: &admit.Verdict{Outcome: admit.Admitted, Owner: true, Authority: admit.Administer},
		note: store.Note{
			Event: origin.Chat, At: now, Origin: chat.Address{Channel: localChannel}, Sender: "operator",
			Steps: []store.Step{{Stage: "route", Result: "a local turn in session " + target.SessionKey}},
		},
		job: store.Job{
			Event: origin.Chat, SessionKey: target.SessionKey, Received: now, Owner: true, KeepsRoute: true,
			RuntimeKey: target.SessionKey, Audience: target.Audience, Override: store.Settings{Model: q.Model, Thinking: q.Thinking},
			Message: chat.Inbound{
				Origin: origin, Time: now, Text: q.Text,
				Peer: chat.Peer{Kind: chat.Direct, ID: "operator"}, Sender: chat.Person{ID: "operator"},
			},
		},
	}
	if invocation := command.Parse(q.Text, chat.Self{}, ""); invocation.Allowed(admit.Administer) {
		a.Command = invocation
	}
	if q.DeliverTo != nil {
		to, err := g.resolve(snap, *q.DeliverTo, target.Agent, target.SessionKey)
		if err != nil {
			return nil, err
		}
		a.job.DeliverTo = &to
	}
	return a, nil
}

func (g *Gateway) localTarget(snap *snapshot, q Question) (route.Target, error) {
	if q.Peer.Target != "" && q.SessionKey == "" && q.SessionID == "" {
		return g.peerTarget(snap, q)
	}
	agent, key, err := route.FullKey(snap.Config, q.Agent, q.SessionKey)
	if err == nil && q.SessionKey == "" && q.SessionID != "" {
		var known string
		if db := g.agents.find(agent); db != nil {
			known, err = store.Get(db, func(tx *store.Tx) (string, error) { return tx.KeyOfSession(q.SessionID) })
		}
		// An id that is not known names a session of its own.
		key = cmp.Or(known, "agent:"+agent.ID+":explicit:"+strings.ToLower(q.SessionID))
	}
	return route.Target{Agent: agent, SessionKey: key}, err
}

// peerTarget finds the session that a message from the question's peer would go to.
func (g *Gateway) peerTarget(snap *snapshot, q Question) (route.Target, error) {
	at, err := snap.router.Resolve(q.Peer)
	if err != nil {
		return route.Target{}, err
	}
	account := snap.Account(at.Channel, at.Account)
	msg := &chat.Inbound{Origin: at, Peer: chat.Peer{Kind: chat.Direct, ID: at.Chat}}
	if id, ok := account.Platform.GroupID(at.Chat); ok {
		msg.Peer = chat.Peer{Kind: chat.Group, ID: id}
	} else if id, ok := account.Platform.SenderID(at.Chat); ok {
		msg.Sender.ID = id
	}
	g.moves.restore(msg)
	decision := snap.router.Route(msg, admit.Door{Account: account}.Check(msg, g.pairing.Approval(msg)).Owner)
	if decision.Refusal != "" {
		return route.Target{}, errors.New(decision.Refusal)
	}
	target := decision.Targets[0]
	if q.Agent != "" {
		rest := strings.TrimPrefix(target.SessionKey, "agent:"+target.Agent.ID)
		if target.Agent, err = snap.Agents.Choose(q.Agent); err == nil {
			target.SessionKey = "agent:" + target.Agent.ID + rest
		}
	}
	return target, err
}
