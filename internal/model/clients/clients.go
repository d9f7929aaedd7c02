// Package clients lists the wire protocols that pincer speaks.
package clients

import (
	"context"
	"errors"
	"slices"

	"pincer/internal/config"
	"pincer/internal/model"
	"pincer/internal/model/anthropic"
	"pincer/internal/model/echo"
	"pincer/internal/model/ollama"
	"pincer/internal/model/openai"
)

// New returns a client for each value of config.Provider.API. They share their connections.
func New() map[string]model.Client {
	http := model.NewHTTPClient()
	return map[string]model.Client{
		config.APIEcho:              echo.Client{},
		config.APIOpenAICompletions: degrading{openai.Completions{HTTP: http}},
		config.APIOpenAIResponses:   degrading{openai.Responses{HTTP: http}},
		config.APIAnthropic:         degrading{anthropic.Client{HTTP: http}},
		config.APIOllama:            degrading{ollama.Client{HTTP: http}},
	}
}

// A degrading client retries without the optional feature that a provider refused:
// reasoning, tools or usage reports. No table can say which ones every model supports.
type degrading struct{ model.Client }

func (c degrading) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Response, error) {
	for withReasoning := true; ; {
		switch response, err := c.Client.Complete(ctx, req, stream); {
		case errors.Is(err, model.ErrReasoning) && withReasoning:
			withReasoning, req.Model.Efforts, req.Messages = false, nil, slices.Clone(req.Messages)
			for i := range req.Messages {
				req.Messages[i].Thought = nil
			}
		case errors.Is(err, model.ErrTools) && !req.Model.NoTools:
			req.Model.NoTools = true
		case errors.Is(err, model.ErrStreamOptions) && !req.Model.NoStreamOptions:
			req.Model.NoStreamOptions = true
		default:
			return response, err
		}
	}
}
