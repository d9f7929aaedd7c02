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

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/intake/admit"
	"pincer/internal/intake/command"
	"pincer/internal/operator/view"
	"pincer/internal/route"
	"pincer/internal/store"
)

// A Question is a local turn.
type Question struct {
	Text  string
	Files []chat.File
	// Source is the way it came in, such as "webchat". The default is "cli".
	Source string
	// ID, if set, makes asking twice harmless. It is the Run of the turn's events.
	ID string
	// Instructions are added to the system prompt.
	Instructions string
	// Agent, and one of SessionKey, SessionID and Peer, choose the session. The
	// default is the default agent's main one.
	Agent      string
	SessionKey string
	SessionID  string
	// Peer is the chat whose session to use.
	Peer     route.Destination
	Model    string
	Thinking string
	// Timeout, if set, takes the place of the agent's.
	Timeout time.Duration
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
	defer g.askers.Delete(a.job.Event)
	if err := g.start(a, func(o outcome) { done <- o }); err != nil {
		return Result{}, err
	}

	var o outcome
	select {
	case o = <-done:
	case <-g.lanes.turns.Done():
		return Result{}, errShutdown
	case <-ctx.Done():
		_, err := g.Stop(a.SessionKey, a.job.Event)
		return Result{}, errors.Join(context.Cause(ctx), err)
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

// Begin queues a local turn and returns its session's key at once. Its
// progress comes as events. fresh is false if the question's ID has been used before.
func (g *Gateway) Begin(q Question) (sessionKey string, fresh bool, err error) {
	a, err := g.localArrival(g.current.Load(), q)
	if err != nil {
		return "", false, err
	}
	a.chosenID = true
	if err = g.take([]*arrival{a}); err == nil && a.misplaced {
		err = errors.New("this idempotencyKey has been used in another session, so the message was not taken; send it with a new one")
	}
	return a.SessionKey, !a.duplicate, err
}

// start commits a local arrival, and has done called with its outcome.
func (g *Gateway) start(a *arrival, done func(outcome)) error {
	if err := g.imported(); err != nil {
		return err
	}
	g.askers.Store(a.job.Event, done)
	err := g.take([]*arrival{a})
	if err != nil {
		g.askers.Delete(a.job.Event)
	} else if a.duplicate {
		g.release([]store.Job{a.job}, outcome{})
	}
	return err
}

// newLocalArrival makes the arrival of a fully trusted message that no platform sent.
func newLocalArrival(snap *snapshot, target route.Target, source, event, text string) *arrival {
	// Each is a chat of its own, so that none is merged with another.
	now, origin := time.Now(), chat.Address{Channel: source, Chat: event}
	return &arrival{
		Hearing: Hearing{Target: target, local: true}, cfg: snap.Config,
		verdict: &admit.Verdict{Outcome: admit.Admitted, Owner: true, Authority: admit.Administer},
		note: store.Note{
			Event: event, At: now, Origin: chat.Address{Channel: source}, Sender: "operator",
			Steps: []store.Step{{Stage: "route", Result: "a local turn in session " + target.SessionKey}},
		},
		job: store.Job{
			Event: event, SessionKey: target.SessionKey, RuntimeKey: target.SessionKey, Audience: target.Audience, Received: now,
			Local: true, Owner: true, Trust: chat.Local, KeepsRoute: true,
			Message: chat.Inbound{
				Origin: origin, Time: now, Text: text,
				Peer: chat.Peer{Kind: chat.Direct, ID: "operator"}, Sender: chat.Person{ID: "operator"},
			},
		},
	}
}

// Stop ends one run of a session or, with no run, all of them, and returns
// those that it found. Their messages stay in the transcript, unanswered.
func (g *Gateway) Stop(sessionKey, run string) (stopped []string, err error) {
	cfg := g.Config()
	agent := agentOf(cfg, sessionKey)
	if agent == nil || g.agents.find(agent) == nil {
		return nil, nil
	}
	var jobs []store.Job
	err = g.agents.find(agent).Write(func(tx *store.Tx) error {
		session, err := tx.Session(sessionKey)
		if err == nil {
			jobs, err = tx.Jobs(sessionKey, -1)
		}
		if err != nil {
			return err
		}
		if i := slices.IndexFunc(jobs, func(job store.Job) bool { return job.Event == run }); run != "" {
			// A turn may have several of one chat's messages, so they stop together.
			chosen := jobs[max(i, 0) : i+1]
			jobs = slices.DeleteFunc(slices.Clone(jobs), func(job store.Job) bool { return i < 0 || job.Message.Origin != chosen[0].Message.Origin })
		}
		return abandon(tx, cfg, agent, session, jobs)
	})
	if err != nil {
		return nil, err
	}
	g.watchers.tell(Event{SessionKey: sessionKey})
	g.abort(jobs)
	for i := range jobs {
		stopped = append(stopped, jobs[i].Event)
	}
	return stopped, nil
}

func (g *Gateway) localArrival(snap *snapshot, q Question) (*arrival, error) {
	switch q.Thinking = strings.ToLower(q.Thinking); {
	case strings.TrimSpace(q.Text) == "" && len(q.Files) == 0:
		return nil, errors.New("the message is empty")
	case len(q.Text) > MaxText:
		return nil, fmt.Errorf("the message is longer than the limit of %d bytes", MaxText)
	case len(q.Files) > maxAttachments || slices.ContainsFunc(q.Files, func(f chat.File) bool { return len(f.Data) > MaxUpload }):
		return nil, fmt.Errorf("a message takes at most %d files of %d MB each", maxAttachments, MaxUpload>>20)
	case q.Thinking != "" && !slices.Contains(config.ThinkingLevels, q.Thinking):
		return nil, fmt.Errorf("%q is not a thinking level; use one of: %s", q.Thinking, strings.Join(config.ThinkingLevels, ", "))
	}
	target, err := g.localTarget(snap, q)
	if err != nil {
		return nil, err
	}
	a := newLocalArrival(snap, target, cmp.Or(q.Source, "cli"), cmp.Or(q.ID, rand.Text()), q.Text)
	a.job.Override, a.job.Instructions = store.Settings{Model: q.Model, Thinking: q.Thinking}, q.Instructions
	a.job.Timeout = q.Timeout
	for _, file := range q.Files {
		attachment, err := g.uploads.add(file)
		if err != nil {
			return nil, fmt.Errorf("storing an attachment: %w", err)
		}
		a.job.Message.Attachments = append(a.job.Message.Attachments, attachment)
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
		err = view.Peek(agent, func(tx *store.Tx) (err error) {
			known, err = tx.KeyOfSession(q.SessionID)
			return err
		})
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
	decision := snap.router.Route(msg, check(snap.router, admit.Door{Account: account}, msg, g.pairing.Approval(msg)).Owner)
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
