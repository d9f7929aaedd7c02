// Package agent gets an answer out of a model, through outages and fallbacks,
// and takes from it what a chat may see.
package agent

import (
	"context"
	"errors"
	"fmt"
	"log/slog"
	"strings"
	"time"

	"pincer/internal/backoff"
	"pincer/internal/config"
	"pincer/internal/model"
)

// ErrNoModel is returned for an agent that has no model. Its text is safe to show anyone.
var ErrNoModel = errors.New(`no model is set; set agents.defaults.model in openclaw.json, for example to "openai/gpt-5.5", or to "echo/echo" to check the wiring`)

// A Runner calls models.
type Runner struct {
	clients map[string]model.Client
	log     *slog.Logger
	slots   slots
}

// NewRunner returns a runner with a client for each wire protocol.
func NewRunner(clients map[string]model.Client, log *slog.Logger) *Runner {
	return &Runner{clients: clients, log: log}
}

// A Turn is a question for an agent.
type Turn struct {
	Config *config.Config
	// Models are tried in order.
	Models   []string
	Thinking string
	System   string
	// Conversation returns the messages, within about maxBytes. It is called
	// before each model call, so that messages which came meanwhile can join.
	Conversation func(maxBytes int) ([]model.Message, error)
	// Patience is how long an outage is waited out.
	Patience time.Duration
	// Progress, if set, hears when the model starts to think and to write.
	Progress func(Stage)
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
// turn's patience lasts and some failure may pass.
func (r *Runner) Answer(ctx context.Context, turn Turn) (Answer, error) {
	if len(turn.Models) == 0 {
		return Answer{}, ErrNoModel
	}
	candidates := make([]candidate, len(turn.Models))
	var giveUp time.Time
	for {
		var soonest time.Time
		for i := range candidates {
			c := &candidates[i]
			if !c.dead && !time.Now().Before(c.notBefore) {
				answer, err := r.try(ctx, turn, turn.Models[i])
				if err == nil {
					return answer, nil
				} else if ctx.Err() != nil {
					return Answer{}, context.Cause(ctx)
				}
				c.failed(turn.Models[i], err)
				r.log.Warn("model call failed", "model", turn.Models[i], "error", err)
			}
			if !c.dead && (soonest.IsZero() || c.notBefore.Before(soonest)) {
				soonest = c.notBefore
			}
		}
		if giveUp.IsZero() {
			giveUp = time.Now().Add(turn.Patience)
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

// A candidate is how one model has fared in one turn.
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

// try calls one model, with less history each time it finds the request too long.
func (r *Runner) try(ctx context.Context, turn Turn, ref string) (Answer, error) {
	m, err := turn.Config.Models.Find(ref)
	if err != nil {
		return Answer{}, err
	}
	if err := r.slots.acquire(ctx, turn.Config.MaxConcurrent); err != nil {
		return Answer{}, err
	}
	defer r.slots.release()

	req := model.Request{Model: m, System: turn.System, Thinking: turn.Thinking}
	for room, previous := Room(m)-len(turn.System), -1; ; room = previous / 2 {
		if req.Messages, err = turn.Conversation(room); err != nil {
			return Answer{}, err
		}
		response, err := r.clients[m.Provider.API].Complete(ctx, req, watch(turn.Progress))
		failure, _ := errors.AsType[*model.Error](err)
		if size := length(req.Messages); failure != nil && failure.Overflow && size != previous {
			previous = size
			continue
		} else if err != nil {
			return Answer{}, err
		}
		response.Text = withoutReasoning(response.Text)
		return Answer{response, m}, nil
	}
}

// Room estimates how many bytes of text fit in a model's window beside its
// answer. Three bytes a token errs on the safe side for English and Chinese alike.
func Room(m config.Model) int {
	return 3 * (m.ContextWindow - min(max(m.MaxTokens, 4096), m.ContextWindow/4))
}

func length(messages []model.Message) (n int) {
	for _, m := range messages {
		n += len(m.Text)
	}
	return n
}

// watch turns a stream into stages.
func watch(progress func(Stage)) func(model.Delta) {
	var text strings.Builder
	return func(d model.Delta) {
		if progress == nil {
			return
		}
		text.WriteString(d.Text)
		if !willBeShown(text.String()) {
			progress(Thinking)
			return
		}
		progress(Writing)
		progress = nil
	}
}
