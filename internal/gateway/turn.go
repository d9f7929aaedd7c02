package gateway

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"pincer/internal/agent"
	"pincer/internal/agent/prompt"
	"pincer/internal/agent/tool"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/deliver"
	"pincer/internal/model"
	"pincer/internal/store"
)

// A model's outage is waited out for this long: less for the operator, to whom the error is the better answer.
const (
	chatPatience  = 90 * time.Second
	localPatience = 10 * time.Second
)

var (
	errEmptyAnswer  = errors.New("the model's answer was empty")
	errTimeout      = errors.New("the turn ran out of time; if it needs more, raise agents.defaults.timeoutSeconds")
	errAskedTimeout = errors.New("the turn ran out of time; if it needs more, raise timeoutMs")
	errSteps        = errors.New("the model kept calling tools; if the task needs more steps, raise agents.defaults.limits.maxSteps")
)

// A turn is the work on the jobs at the head of one session's queue.
type turn struct {
	g       *Gateway
	snap    *snapshot
	agent   *config.Agent
	db      *store.DB
	session *store.Session // as of the turn's latest read or commit
	queue   config.Queue
	jobs    []store.Job
	meter   meter

	// prepared counts the jobs that the fields below take into account.
	prepared int
	caller   *tool.Caller
	tools    []tool.Tool
	system   string
	intro    string
	// introPending is set if the account was not yet connected, so that the next turn asks again.
	introPending bool
	// unsaved is what the next commit adds to the transcript.
	unsaved []store.Message
	images  map[string]*model.Image // by Attachment.Ref; nil if it could not be had

	attempts int
	// aside is the latest text written beside a tool call, and spoke whether a tool has written to the chat.
	aside      string
	spoke      bool
	toolsUsed  []string
	remark     string // for the chat, after the answer
	stopTyping func()
	draft      *deliver.Draft
}

func (t *turn) last() *store.Job { return &t.jobs[len(t.jobs)-1] }

// call returns how the models are to be asked. A model chosen in the chat has no fallbacks.
func (t *turn) call() agent.Call {
	call := agent.Call{Config: t.snap.Config, Models: t.agent.Models, Patience: chatPatience, Meter: &t.meter}
	if chosen := cmp.Or(t.last().Override.Model, t.session.Settings.Model); chosen != "" {
		call.Models = []string{chosen}
	}
	if t.last().Local && !t.last().Scheduled {
		call.Patience = localPatience
	}
	return call
}

func (t *turn) thinking() string {
	return cmp.Or(t.last().Override.Thinking, t.session.Settings.Thinking, t.agent.Thinking)
}

// answer runs the model and its tools, and records the end of that, with the reply, in one transaction.
func (t *turn) answer(ctx context.Context) {
	if t.g.runner.BeginTurn(ctx, t.snap.Config) != nil {
		return // the jobs were stopped, or are still queued
	}
	defer t.g.runner.EndTurn()
	started := time.Now()
	timeout, late := t.agent.Timeout, errTimeout
	if asked := t.last().Timeout; asked > 0 {
		timeout, late = asked, errAskedTimeout
	}
	limited, cancel := context.WithTimeoutCause(ctx, timeout, late)
	defer cancel()
	answer, err := t.converse(limited)
	t.stopSignals()
	if errors.Is(err, errStopped) {
		t.dropDraft()
		return // whoever stopped the turn has dealt with its jobs
	} else if err != nil && ctx.Err() != nil {
		return // the jobs are still queued
	}
	job := t.last()
	if owed := !job.Scheduled && !t.unaddressed() && !t.spoke; err == nil && owed && answer.Speech().Text == "" {
		// Some models give their answer beside a tool call, and then have nothing to add.
		if answer.Text = cmp.Or(t.aside, answer.Text); answer.Text == "" {
			err = errEmptyAnswer
		}
	}
	if err != nil {
		t.fail(err)
		return
	}
	if job.Heartbeat {
		answer = answer.AsHeartbeat()
	}

	o := t.speak(answer, t.footer(answer, started))
	step := answer.Model.Ref() + " answered"
	if o.text == "" {
		step = answer.Model.Ref() + " chose to stay silent"
	}
	t.add(store.Message{Role: store.Assistant, Text: cmp.Or(answer.Text, prompt.Silence)})
	t.finish(o, step, func(tx *store.Tx, session *store.Session) error {
		if job.Heartbeat && o.text == "" && !job.Recorded {
			return nil // an all-clear would only crowd the history
		}
		session.Model, session.InputTokens, session.OutputTokens = answer.Model.Ref(), answer.InputTokens, answer.OutputTokens
		return t.save(tx, session)
	})
}

// converse calls the model, and the tools that it asks for, until it answers in
// words. Each call is committed before it runs and each result after, so that
// after a crash the model is told what may have happened rather than made to repeat it.
func (t *turn) converse(ctx context.Context) (agent.Answer, error) {
	progress := t.startSignals()
	if err := t.renewSession(); err != nil {
		return agent.Answer{}, err
	}
	for {
		t.prepare(ctx)
		if t.jobs[0].Steps >= t.agent.Limits.Steps {
			return agent.Answer{}, errSteps
		}
		answer, err := t.ask(ctx, progress)
		if err != nil || len(answer.Calls) == 0 {
			return answer, err
		}
		t.jobs[0].Steps++
		t.aside = cmp.Or(answer.Text, t.aside)
		t.add(store.Message{Role: store.Assistant, Text: answer.Text, Details: store.Details{Calls: answer.Calls, Thought: answer.Thought}})
		if err := t.checkpoint(); err != nil {
			return answer, err
		}
		for _, call := range answer.Calls {
			result := t.useTool(ctx, call, agent.Room(answer.Model))
			if ctx.Err() != nil {
				return answer, context.Cause(ctx)
			}
			t.add(result)
			if err := t.checkpoint(); err != nil {
				return answer, err
			}
		}
	}
}

// add notes a message of the turn's own for the transcript. What a trusted turn
// does out of a chat's sight stays hidden from any guest who shares the session.
func (t *turn) add(m store.Message) {
	job := t.last()
	m.At, m.Channel, m.Audience = cmp.Or(m.At, time.Now()), job.Message.Origin.Channel, job.Audience
	spoken := m.Role == store.User || m.Role == store.Assistant && len(m.Calls) == 0
	m.Private = isPrivate(job) || job.Trust > chat.Guest && !spoken && m.Role != store.Summary
	t.unsaved = append(t.unsaved, m)
}

func (t *turn) unaddressed() bool {
	return !slices.ContainsFunc(t.jobs, func(job store.Job) bool { return !job.Unaddressed })
}

// fail ends the turn without an answer. Only the operator learns the cause.
func (t *turn) fail(err error) {
	job, cause := t.last(), t.g.redactor.Redact(err.Error())
	t.g.log.Error("turn failed", "session", job.SessionKey, "error", err)
	text := "Sorry, I could not answer that. Please try again later."
	switch {
	case errors.Is(err, agent.ErrNoModel):
		text = "I cannot answer yet: " + err.Error() + "."
	case errors.Is(err, errSteps):
		text = "I stopped, because this was taking too many steps."
	case errors.Is(err, errBudget):
		text = "Today's usage limit is reached. Please write again tomorrow."
	case errors.Is(err, model.ErrContent):
		text = "The model refused that. If it refuses other messages too, send /new."
		for i := range t.unsaved {
			t.unsaved[i].Rejected = true
		}
	}
	o := outcome{err: errors.New(cause)}
	if job.IfFailed != "" {
		o.reply = notice(t.snap.Config, job, "⚠️ "+job.IfFailed).reply
	} else if !job.Local && !t.unaddressed() {
		o = notice(t.snap.Config, job, "⚠️ "+text+t.remark)
	}
	t.finish(o, "failed: "+cause, func(tx *store.Tx, session *store.Session) error {
		if job.Heartbeat && !job.Recorded {
			return nil
		}
		return t.save(tx, session)
	})
}

func (t *turn) footer(answer agent.Answer, started time.Time) string {
	if verbose := cmp.Or(t.last().Override.Verbose, t.session.Settings.Verbose, "off"); verbose == "off" {
		return t.remark
	}
	footer := fmt.Sprintf("%s\n\n⚙️ %s, %d tokens in, %d out, %.1f s",
		t.remark, answer.Model.Ref(), answer.InputTokens, answer.OutputTokens, time.Since(started).Seconds())
	if len(t.toolsUsed) > 0 {
		footer += ", using " + strings.Join(t.toolsUsed, ", ")
	}
	return footer
}
