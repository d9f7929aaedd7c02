// Package ollama speaks Ollama's own chat protocol. Its OpenAI-compatible one cannot
// set the context window, and Ollama silently drops messages that do not fit the window.
package ollama

import (
	"context"
	"encoding/json"
	"net/http"
	"strings"

	"pincer/internal/config"
	"pincer/internal/model"
)

// Client is a client of the chat endpoint.
type Client struct{ HTTP *http.Client }

// Complete implements model.Client.
func (c Client) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Response, error) {
	provider := req.Model.Provider
	a := answer{Draft: model.Draft{Stream: stream}}
	read := func(call *model.Call) error { return call.Lines(&a.Draft, a.add) }
	if err := model.Post(ctx, c.HTTP, provider, strings.TrimSuffix(provider.BaseURL, "/v1")+"/api/chat", model.Bearer(provider), newRequest(req), read); err != nil {
		return model.Response{}, err
	}
	if a.thinking.Len() == 0 {
		return a.Finish(req, nil)
	}
	return a.Finish(req, a.thinking.String())
}

type request struct {
	Model    string    `json:"model"`
	Messages []message `json:"messages"`
	Tools    []tool    `json:"tools,omitempty"`
	Stream   bool      `json:"stream"`
	// Truncate is always false, so that a history that is too long is refused and can be summarised.
	Truncate bool `json:"truncate"`
	// Think is a bool, or the name of an effort.
	Think   any     `json:"think,omitempty"`
	Options options `json:"options"`
}

type options struct {
	Window      int      `json:"num_ctx"`
	MaxTokens   int      `json:"num_predict,omitempty"`
	Temperature *float64 `json:"temperature,omitempty"`
	TopP        *float64 `json:"top_p,omitempty"`
}

type message struct {
	Role       model.Role `json:"role"`
	Content    string     `json:"content"`
	Thinking   string     `json:"thinking,omitempty"`
	Images     [][]byte   `json:"images,omitempty"`
	ToolCalls  []toolCall `json:"tool_calls,omitempty"`
	ToolName   string     `json:"tool_name,omitempty"`
	ToolCallID string     `json:"tool_call_id,omitempty"`
}

type toolCall struct {
	ID       string   `json:"id"`
	Function function `json:"function"`
}

type tool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

type function struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Parameters  json.RawMessage `json:"parameters,omitempty"`
	Arguments   json.RawMessage `json:"arguments,omitempty"`
}

func newRequest(req model.Request) *request {
	params, history := req.Model.Params, req.History(model.PlainName)
	r := &request{
		Model: req.Model.ID, Stream: true, Think: think(req), Messages: make([]message, 0, 1+len(history)),
		Options: options{req.Model.ContextWindow, params.MaxTokens, params.Temperature, params.TopP},
	}
	for _, t := range req.Offered() {
		r.Tools = append(r.Tools, tool{"function", function{Name: t.Name, Description: t.Description, Parameters: t.Parameters()}})
	}
	if req.System != "" {
		r.Messages = append(r.Messages, message{Role: "system", Content: req.System})
	}
	for i := range history {
		m := &history[i]
		out := message{Role: m.Role, Content: m.Text, Thinking: model.Recall[string](m)}
		for _, image := range m.Images {
			out.Images = append(out.Images, image.Data)
		}
		for _, call := range m.Calls {
			out.ToolCalls = append(out.ToolCalls, toolCall{call.ID, function{Name: call.Name, Arguments: json.RawMessage(call.Arguments)}})
		}
		if m.Role == model.ToolResult {
			out.ToolName, out.ToolCallID = m.Answers.Name, m.Answers.ID
		}
		r.Messages = append(r.Messages, out)
	}
	return r
}

// think returns a bool for a model whose thinking can be turned off, and an effort for any other.
func think(req model.Request) any {
	switch effort := req.Model.Effort(req.Thinking); {
	case effort == "":
		return nil
	case req.Model.Efforts[0] == config.NoEffort:
		return effort != config.NoEffort
	default:
		return effort
	}
}

type answer struct {
	model.Draft
	thinking strings.Builder
}

func (a *answer) add(data []byte) (end bool, err error) {
	var line struct {
		Message message `json:"message"`
		Done    bool    `json:"done"`
		Reason  string  `json:"done_reason"`
		Input   int     `json:"prompt_eval_count"`
		Output  int     `json:"eval_count"`
		Error   any     `json:"error"`
	}
	if err := model.Decode(data, &line, "an Ollama chat message"); err != nil {
		return false, err
	}
	if line.Error != nil {
		return false, model.Reported(data)
	}
	if line.Message.Thinking != "" {
		a.thinking.WriteString(line.Message.Thinking)
		a.Think(len(line.Message.Thinking))
	}
	a.Write(line.Message.Content)
	for _, call := range line.Message.ToolCalls {
		a.Extend(a.Call(call.ID, call.Function.Name), string(call.Function.Arguments))
	}
	a.Ended, a.CutOff, a.Usage = line.Done, line.Reason == "length", model.Usage{InputTokens: line.Input, OutputTokens: line.Output}
	return a.Ended, nil
}
