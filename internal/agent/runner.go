package agent

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"slices"
	"sync"
	"time"

	"pincer/internal/config"
	"pincer/internal/model"
	"pincer/internal/support/backoff"
	"pincer/internal/support/secret"
)

// ErrNoModel is returned for an agent that has no model. Its text is safe to show anyone.
var ErrNoModel = errors.New(`no model is set; set agents.defaults.model in openclaw.json, for example to "openai/gpt-5.5", or to "echo/echo" to check the wiring`)

// A Runner calls models.
type Runner struct {
	clients  map[string]model.Client
	redactor *secret.Redactor
	log      *slog.Logger
	slots    slots // of model calls
	turns    slots
	unopened sync.Map // see watcher
}

// NewRunner returns a runner with a client for each wire protocol.
func NewRunner(clients map[string]model.Client, redactor *secret.Redactor, log *slog.Logger) *Runner {
	return &Runner{clients: clients, redactor: redactor, log: log}
}

// spareTurns is how many turns may be running tools or waiting for a model call.
const spareTurns = 256

// BeginTurn waits for room for a turn. Each holds its history in memory, so a
// backlog of many sessions must not all begin at once.
func (r *Runner) BeginTurn(ctx context.Context, cfg *config.Config) error {
	return r.turns.acquire(ctx, cfg.MaxConcurrent+spareTurns)
}

// EndTurn follows a BeginTurn that succeeded.
func (r *Runner) EndTurn() { r.turns.release() }

// A Call is one question for an agent's models.
type Call struct {
	Config *config.Config
	Agent  *config.Agent
	// Models are tried in order.
	Models []string
	// Request returns all of a request but its model. It is called before each
	// attempt, so that messages which came meanwhile can join.
	Request func() (model.Request, error)
	// Patience is how long an outage is waited out.
	Patience time.Duration
	Meter    Meter
	// Progress, if set, follows the answer as it is written. Text is all so far,
	// to be passed through Shown. A new attempt starts it again.
	Progress func(stage Stage, text string)
}

// A Meter keeps count of tokens.
type Meter interface {
	// Check returns an error if no more may be spent.
	Check() error
	Add(model string, usage model.Usage)
}

// Stage is how far a model has come with an answer.
type Stage int

// The stages.
const (
	Thinking Stage = iota + 1
	Writing        // it has written something that will be shown
)

// An Answer is what a model said, less its reasoning.
type Answer struct {
	model.Response
	Model config.Model
}

// Answer asks each model in turn, and goes round again for as long as the
// call's patience lasts and some failure may pass.
func (r *Runner) Answer(ctx context.Context, call Call) (Answer, error) {
	if len(call.Models) == 0 {
		return Answer{}, ErrNoModel
	}
	if err := call.Meter.Check(); err != nil {
		return Answer{}, err
	}
	candidates := make([]candidate, len(call.Models))
	var giveUp time.Time
	for {
		var soonest time.Time
		for i := range candidates {
			c := &candidates[i]
			if !c.dead && !time.Now().Before(c.notBefore) {
				answer, err := r.try(ctx, call, call.Models[i])
				if err == nil {
					return answer, nil
				} else if ctx.Err() != nil {
					return Answer{}, context.Cause(ctx)
				}
				if Overflowed(err) {
					return Answer{}, err // a shorter request is a better remedy than a lesser model
				}
				c.failed(call.Models[i], err)
				r.log.Warn("model call failed", "model", call.Models[i], "error", err)
			}
			if !c.dead && (soonest.IsZero() || c.notBefore.Before(soonest)) {
				soonest = c.notBefore
			}
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(call.Patience)
		}
		if soonest.IsZero() || soonest.After(giveUp) {
			errs := make([]error, len(candidates))
			for i, c := range candidates {
				errs[i] = c.err
			}
			return Answer{}, errors.Join(errs...)
		}
		if !backoff.Sleep(ctx, time.Until(soonest)) {
			return Answer{}, context.Cause(ctx)
		}
	}
}

// A candidate is how one model has fared in one call.
type candidate struct {
	err       error
	failures  int
	notBefore time.Time
	dead      bool
}

func (c *candidate) failed(ref string, err error) {
	c.err = fmt.Errorf("%s: %w", ref, err)
	c.failures++
	if failure, ok := errors.AsType[*model.Error](err); ok && failure.Temporary {
		// Someone is waiting for this answer, so the pauses stay short.
		c.notBefore = time.Now().Add(max(backoff.Delay(min(c.failures, 6)), failure.RetryAfter))
	} else {
		c.dead = true
	}
}

func (r *Runner) try(ctx context.Context, call Call, ref string) (Answer, error) {
	m, err := call.Config.Models.For(call.Agent).Find(ref)
	if err != nil {
		return Answer{}, err
	}
	req, err := call.Request() // before any slot is taken, since it may download files
	if err != nil {
		return Answer{}, err
	}
	if err := r.slots.acquire(ctx, call.Config.MaxConcurrent); err != nil {
		return Answer{}, err
	}
	defer r.slots.release()
	if req.Model = m; !m.Images {
		for i := range req.Messages {
			req.Messages[i].Images = nil
		}
	}
	r.mask(&req)
	watcher := r.watch(m, call.Progress)
	response, streamed, err := complete(ctx, r.clients[m.Provider.API], req, watcher.add)
	// A provider bills a call that was cut short too, but not one that it refused.
	if err == nil || streamed > 0 || ctx.Err() != nil {
		if response.Usage == (model.Usage{}) && m.Provider.API != config.APIEcho {
			response.Usage = estimate(req, max(streamed, len(response.Text))) // or a budget would never run out
		}
		call.Meter.Add(m.Ref(), response.Usage)
	}
	if err != nil {
		return Answer{}, err
	}
	watcher.finish(&response, req.Tools)
	return Answer{response, m}, nil
}

// mask takes the credentials out of a request. A message's calls are shared
// with the transcript, so they are copied before they are changed.
func (r *Runner) mask(req *model.Request) {
	redact := r.redactor.RedactProse
	req.System = redact(req.System)
	for i := range req.Messages {
		m := &req.Messages[i]
		m.Text = redact(m.Text)
		for j, call := range m.Calls {
			if r.redactor.InProse(call.Arguments) {
				m.Calls = slices.Clone(m.Calls)
				m.Calls[j].Arguments = redact(call.Arguments)
			}
		}
		if m.Thought != nil && r.redactor.InProse(string(m.Thought.Data)) {
			m.Thought = nil // it may be signed, so it cannot be edited
		}
	}
	for i := range req.Tools {
		t := &req.Tools[i]
		t.Description = redact(t.Description)
		if r.redactor.InProse(string(t.Schema)) {
			t.Schema = json.RawMessage(redact(string(t.Schema)))
		}
	}
}

// Overflowed reports whether err says that a request was too long for its model.
func Overflowed(err error) bool {
	failure, ok := errors.AsType[*model.Error](err)
	return ok && failure.Overflow
}

// bytesPerToken errs on the safe side for English, and is about right for Chinese.
const bytesPerToken = 3

// Room estimates how many bytes of text fit in a model's window beside its answer.
func Room(m config.Model) int { return bytesPerToken * InputWindow(m) }

// InputWindow is how many tokens of a model's window a request may take.
func InputWindow(m config.Model) int {
	return m.ContextWindow - min(max(m.MaxTokens, 16_000), m.ContextWindow/4)
}

func estimate(req model.Request, answerBytes int) model.Usage {
	size := len(req.System)
	for _, m := range req.Messages {
		size += len(m.Text)
	}
	return model.Usage{InputTokens: size / bytesPerToken, OutputTokens: 1 + answerBytes/bytesPerToken}
}
