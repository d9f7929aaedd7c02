// Package openai speaks OpenAI's chat completions protocol, which most
// providers and local servers also do.
package openai

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"pincer/internal/model"
)

// Completions is a client of the chat completions endpoint.
type Completions struct{ HTTP *http.Client }

type request struct {
	Model         string    `json:"model"`
	Messages      []message `json:"messages"`
	Stream        bool      `json:"stream"`
	StreamOptions struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options,omitzero"`
	Temperature         *float64 `json:"temperature,omitempty"`
	TopP                *float64 `json:"top_p,omitempty"`
	MaxTokens           int      `json:"max_tokens,omitempty"`
	MaxCompletionTokens int      `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string   `json:"reasoning_effort,omitempty"`
}

type message struct {
	Role    string `json:"role"`
	Content string `json:"content"`
}

// A chunk is one event of a stream or, with Message for Delta, a whole answer.
type chunk struct {
	Choices []struct {
		Delta        content `json:"delta"`
		Message      content `json:"message"`
		FinishReason string  `json:"finish_reason"`
	} `json:"choices"`
	Usage *struct {
		PromptTokens     int `json:"prompt_tokens"`
		CompletionTokens int `json:"completion_tokens"`
	} `json:"usage"`
	Error any `json:"error"`
}

type content struct {
	Content          string `json:"content"`
	Refusal          string `json:"refusal"`
	Reasoning        any    `json:"reasoning"`
	ReasoningContent string `json:"reasoning_content"`
}

// efforts has no entry for "off" or "adaptive": models without reasoning reject the field.
var efforts = map[string]string{
	"minimal": "minimal", "low": "low", "medium": "medium", "high": "high", "xhigh": "xhigh", "max": "xhigh", "ultra": "xhigh",
}

func newRequest(req model.Request) request {
	params := req.Model.Params
	r := request{
		Model: req.Model.ID, Stream: true, Temperature: params.Temperature, TopP: params.TopP,
		ReasoningEffort: efforts[req.Thinking], Messages: make([]message, 0, 1+len(req.Messages)),
	}
	r.StreamOptions.IncludeUsage = req.Model.Provider.ID != "mistral" // it rejects the option, and reports usage anyway
	if req.Model.Provider.ID == "openai" {
		r.MaxCompletionTokens = params.MaxTokens
	} else {
		r.MaxTokens = params.MaxTokens
	}
	r.Messages = append(r.Messages, message{"system", req.System})
	for _, m := range req.Messages {
		r.Messages = append(r.Messages, message{string(m.Role), m.Text})
	}
	return r
}

// Complete implements model.Client.
func (c Completions) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Response, error) {
	header := http.Header{}
	if key := req.Model.Provider.Key; key != "" {
		header.Set("Authorization", "Bearer "+string(key))
	}
	call, err := model.Post(ctx, c.HTTP, req.Model.Provider, "/chat/completions", header, newRequest(req))
	if err != nil {
		return model.Response{}, err
	}
	defer call.Close()

	a := answer{stream: stream}
	if call.Streamed() {
		err = call.Events(a.add)
	} else {
		var whole []byte
		if whole, err = io.ReadAll(call); err == nil {
			_, err = a.add(whole)
			a.finished = true
		}
	}
	switch {
	case err != nil:
		return model.Response{}, err
	case !a.finished:
		return model.Response{}, &model.Error{Err: errors.New("the stream ended before the answer did"), Temporary: true}
	}
	a.response.Text = a.text.String()
	return a.response, nil
}

// An answer is a response being put together.
type answer struct {
	stream   func(model.Delta)
	text     strings.Builder
	response model.Response
	finished bool
}

func (a *answer) add(data []byte) (end bool, err error) {
	if string(data) == "[DONE]" {
		a.finished = true
		return true, nil
	}
	var c chunk
	if err := json.Unmarshal(data, &c); err != nil {
		return false, fmt.Errorf("the provider's answer is not a chat completion (%w); check its baseUrl and api", err)
	}
	if c.Error != nil {
		return false, model.Refused(fmt.Sprintf("the provider reported: %.1000s", data))
	}
	if c.Usage != nil {
		a.response.InputTokens, a.response.OutputTokens = c.Usage.PromptTokens, c.Usage.CompletionTokens
	}
	for _, choice := range c.Choices[:min(1, len(c.Choices))] {
		if text := cmp.Or(choice.Delta.Content, choice.Delta.Refusal, choice.Message.Content, choice.Message.Refusal); text != "" {
			a.text.WriteString(text)
			a.stream(model.Delta{Text: text})
		} else if choice.Delta.Reasoning != nil || choice.Delta.ReasoningContent != "" {
			a.stream(model.Delta{Reasoning: true})
		}
		a.finished = a.finished || choice.FinishReason != ""
	}
	return false, nil
}
