package clients

import (
	"context"
	"errors"
	"slices"

	"pincer/internal/model"
)

// A degrading client retries in a plainer form what a provider refused: without reasoning, tools or
// usage reports, or with a history that strict templates take. No table can say what every model needs.
type degrading struct{ model.Client }

func (c degrading) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Response, error) {
	if req.ThinkingIsDefault && req.Model.Params.Thinking != "" {
		req.Thinking = req.Model.Params.Thinking
	}
	started := false
	watch := func(d model.Delta) {
		started = true
		stream(d)
	}
	for withReasoning := true; ; {
		response, err := c.Client.Complete(ctx, req, watch)
		switch {
		case err == nil || started:
			return response, err
		case errors.Is(err, model.ErrNoReasoning) && !req.FillReasoning:
			req.FillReasoning = true
		case errors.Is(err, model.ErrReasoning) && withReasoning:
			withReasoning, req.Model.Efforts, req.Messages = false, nil, slices.Clone(req.Messages)
			for i := range req.Messages {
				req.Messages[i].Thought = nil
			}
		case errors.Is(err, model.ErrTools) && !req.Model.NoTools:
			req.Model.NoTools = true
		case errors.Is(err, model.ErrStreamOptions) && !req.Model.NoStreamOptions:
			req.Model.NoStreamOptions = true
		case unexplained(err) && interrupted(req.Messages):
			req.Messages = alternating(req.Messages)
		case (errors.Is(err, model.ErrRoles) || errors.Is(err, model.ErrNoReasoning)) && slices.ContainsFunc(req.Messages, isResult):
			req.Messages = model.CallsAsText(req.Messages)
		default:
			return response, err
		}
	}
}

// unexplained reports whether err may be about the order of the messages, for which each template has its own words.
func unexplained(err error) bool {
	failure, ok := errors.AsType[*model.Error](err)
	return ok && failure.Fault == "" && !failure.Overflow && !errors.Is(err, model.ErrContent)
}

func isResult(m model.Message) bool { return m.Role == model.ToolResult }

// interrupts reports whether a user wrote message i before the model had answered a tool's result.
func interrupts(messages []model.Message, i int) bool {
	return i > 0 && messages[i].Role == model.User && isResult(messages[i-1])
}

func interrupted(messages []model.Message) bool {
	for i := range messages {
		if interrupts(messages, i) {
			return true
		}
	}
	return false
}

// alternating gives every user's message an answer before the next. That is not done
// from the start, because a model may imitate the blank answers.
func alternating(messages []model.Message) (out []model.Message) {
	for i, m := range messages {
		if interrupts(messages, i) {
			out = append(out, model.Message{Role: model.Assistant})
		}
		out = append(out, m)
	}
	return out
}
