package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"pincer/internal/agent"
	"pincer/internal/backoff"
	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/model"
	"pincer/internal/prompt"
	"pincer/internal/store"
)

const (
	// A model's outage is waited out for this long: less at a terminal, where the error is the better answer.
	chatPatience  = 90 * time.Second
	localPatience = 10 * time.Second

	groupInfoTimeout = 5 * time.Second

	// failureNotice says nothing of the cause, which is for the operator alone.
	failureNotice = "⚠️ Sorry, I could not answer that. Please try again later."
)

var errEmptyAnswer = errors.New("the model's answer was empty")

// A turn is the work on the jobs at the head of one session's queue.
type turn struct {
	g       *Gateway
	cfg     *config.Config
	agent   *config.Agent
	db      *store.DB
	session *store.Session // as it was when the turn began
	queue   config.Queue
	jobs    []store.Job

	calls      int
	stopTyping func()
}

func (t *turn) last() *store.Job { return &t.jobs[len(t.jobs)-1] }

// request returns the model settings in force. A model chosen in the chat has no fallbacks.
func (t *turn) request() agent.Turn {
	override, settings := t.last().Override, t.session.Settings
	request := agent.Turn{
		Config: t.cfg, Models: t.agent.Models, Patience: chatPatience,
		Thinking: cmp.Or(override.Thinking, settings.Thinking, t.agent.Thinking),
	}
	if chosen := cmp.Or(override.Model, settings.Model); chosen != "" {
		request.Models = []string{chosen}
	}
	if isLocal(t.last()) {
		request.Patience = localPatience
	}
	return request
}

// withTimeout bounds a turn by the agent's time limit.
func (t *turn) withTimeout(ctx context.Context) (context.Context, context.CancelFunc) {
	return context.WithTimeoutCause(ctx, t.agent.Timeout, errTimeout)
}

var errTimeout = errors.New("the turn ran out of time; if it needs more, raise agents.defaults.timeoutSeconds")

// answer runs the model and records what it said, with the reply, in one transaction.
func (t *turn) answer(ctx context.Context) {
	started := time.Now()
	limited, cancel := t.withTimeout(ctx)
	defer cancel()
	request := t.request()
	request.Progress = t.typing()
	intro := t.intro(limited)
	request.System = prompt.System{
		Agent: t.agent, Intro: intro, Instructions: t.last().Instructions,
		AlwaysOn: !t.session.NeedsMention(t.last().RequireMention),
	}.String()
	request.Conversation = t.conversation

	answer, err := t.g.runner.Answer(limited, request)
	if t.stopTyping != nil {
		t.stopTyping()
	}
	if err != nil && ctx.Err() != nil {
		return // the jobs are still queued, or whoever stopped the turn has dealt with them
	}
	unaddressed := !slices.ContainsFunc(t.jobs, func(job store.Job) bool { return !job.Unaddressed })
	if err == nil && answer.Text == "" && !unaddressed {
		err = errEmptyAnswer
	}

	msgs := t.questions()
	var o outcome
	var step string
	if err != nil {
		o, step = t.failure(err, unaddressed), "failed: "+t.g.redactor.Redact(err.Error())
	} else {
		o = speak(t.cfg, t.agent, t.last(), answer, request.Thinking, t.footer(answer, started))
		if step = answer.Model.Ref() + " answered"; o.text == "" {
			step = answer.Model.Ref() + " chose to stay silent"
		}
		msgs = append(msgs, store.Message{
			Role: store.Assistant, At: time.Now(), Channel: msgs[0].Channel, Audience: msgs[0].Audience, Text: cmp.Or(answer.Text, prompt.Silence),
		})
	}
	t.finish(o, step, func(tx *store.Tx, session *store.Session) error {
		if err == nil {
			session.Model, session.InputTokens, session.OutputTokens = answer.Model.Ref(), answer.InputTokens, answer.OutputTokens
		}
		if intro != "" && session.Settings.Activation == t.session.Settings.Activation {
			session.Intro, session.IntroChat = intro, store.ChatKey(&t.last().Message)
		}
		return record(tx, session, *t.last(), msgs...)
	})
}

// failure logs why a turn failed, and tells those who asked no more than they may know.
func (t *turn) failure(err error, unaddressed bool) outcome {
	job := t.last()
	t.g.log.Error("turn failed", "session", job.SessionKey, "error", err)
	switch {
	case isLocal(job) || unaddressed:
		return outcome{err: errors.New(t.g.redactor.Redact(err.Error()))}
	case errors.Is(err, agent.ErrNoModel):
		return notice(t.cfg, job, "⚠️ I cannot answer yet: "+err.Error()+".")
	}
	return notice(t.cfg, job, failureNotice)
}

func (t *turn) footer(answer agent.Answer, started time.Time) string {
	if verbose := cmp.Or(t.last().Override.Verbose, t.session.Settings.Verbose, "off"); verbose == "off" {
		return ""
	}
	return fmt.Sprintf("\n\n⚙️ %s, %d tokens in, %d out, %.1f s",
		answer.Model.Ref(), answer.InputTokens, answer.OutputTokens, time.Since(started).Seconds())
}

// finish takes the turn's jobs out of the queue, and stores its changes and its
// reply, all or nothing. It keeps trying: the answer has been paid for.
func (t *turn) finish(o outcome, step string, change func(*store.Tx, *store.Session) error) {
	var stopped bool
	commit := func(tx *store.Tx) error {
		stopped = false
		for i := range t.jobs {
			waiting, err := tx.Dequeue(&t.jobs[i])
			if stopped = !waiting; stopped || err != nil {
				return err // a stop takes all of a turn's jobs, so none has been touched here
			}
		}
		session, err := tx.Session(t.session.Key) // commands may have changed it meanwhile
		if err == nil {
			err = change(tx, session)
		}
		if err != nil {
			return err
		}
		o.sessionID = session.ID
		return o.store(tx)
	}
	err := backoff.Insist(t.g.lanes.turns, func() error { return t.db.Write(commit) }, func(err error) {
		t.g.log.Error("a turn could not be recorded, and waits", "session", t.session.Key, "error", err)
	})
	if err != nil || stopped {
		return
	}
	for i := range t.jobs {
		if step != "" {
			t.g.trail.Step(t.jobs[i].Event, "model", step, "agents.defaults.model")
		}
		if i < len(t.jobs)-1 {
			t.g.trail.Step(t.jobs[i].Event, "delivery", "answered together with the next message", "messages.queue.mode")
		}
	}
	t.g.conclude(t.db, t.jobs, o)
}

func (t *turn) questions() []store.Message {
	msgs := make([]store.Message, len(t.jobs), len(t.jobs)+1)
	for i := range t.jobs {
		msgs[i] = transcribe(t.cfg, t.agent, &t.jobs[i])
	}
	return msgs
}

// conversation returns the history and the turn's own messages.
func (t *turn) conversation(maxBytes int) ([]model.Message, error) {
	if t.calls++; t.calls > 1 && t.queue.Mode == config.Steer {
		if err := t.steer(); err != nil {
			return nil, err
		}
	}
	questions := t.questions()
	for i := range questions {
		maxBytes -= len(questions[i].Prompt)
	}
	var history []store.Message
	whole := true
	err := t.db.Read(func(tx *store.Tx) (err error) {
		history, whole, err = tx.History(t.session, t.last().Audience, maxBytes)
		return err
	})
	if !whole {
		t.g.log.Warn("the oldest messages do not fit in the model's window and were left out; /compact summarises them", "session", t.session.Key)
	}
	return agent.Conversation(append(history, questions...)), err
}

// steer adds the messages that have come from the same chat since the turn began.
func (t *turn) steer() error {
	later := turn{g: t.g, cfg: t.cfg, agent: t.agent}
	err := later.load(t.session.Key)
	if len(later.jobs) > len(t.jobs) && later.jobs[0].Event == t.jobs[0].Event {
		t.jobs = later.jobs
	}
	return err
}

// typing starts the typing signal now, or returns the function that will when the model has come far enough.
func (t *turn) typing() func(agent.Stage) {
	mode := t.agent.Typing
	if mode == "" {
		if mode = config.TypingInstant; t.last().Unaddressed {
			mode = config.TypingMessage
		}
	}
	start := func(stage agent.Stage) {
		if t.stopTyping == nil && (stage == agent.Writing || mode == config.TypingThinking) {
			t.stopTyping = t.g.courier.StartTyping(t.last().Message.Origin)
		}
	}
	switch {
	case mode == config.TypingNever || isLocal(t.last()):
		return nil
	case mode == config.TypingInstant:
		start(agent.Writing)
		return nil
	}
	return start
}

// intro describes the turn's group, asking the platform only if the session has no description of it.
func (t *turn) intro(ctx context.Context) string {
	msg := &t.last().Message
	if !msg.InGroup() {
		return ""
	} else if t.session.IntroChat == store.ChatKey(msg) {
		return t.session.Intro
	}
	var info chat.GroupInfo
	if informer, ok := t.g.adapter(msg.Origin).(channel.GroupInformer); ok {
		ctx, cancel := context.WithTimeout(ctx, groupInfoTimeout)
		defer cancel()
		var err error
		if info, err = informer.GroupInfo(ctx, msg.Origin); err != nil {
			t.g.log.Warn("a group's details are not available", "session", t.session.Key, "error", err)
		}
	}
	info.Subject = cmp.Or(info.Subject, msg.Subject)
	return prompt.GroupIntro(channelLabel(t.cfg, t.last()), info)
}

// adapter returns an account's adapter, for reading from its platform, or nil.
func (g *Gateway) adapter(at chat.Address) channel.Adapter {
	if l := g.links.Find(at.Channel, at.Account); l != nil {
		return l.Adapter
	}
	return nil
}
