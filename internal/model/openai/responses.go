package openai

import (
	"context"
	"encoding/json"
	"net/http"

	"pincer/internal/model"
)

// Responses is a client of the Responses endpoint. It has the provider store
// nothing, so reasoning travels with the history, encrypted.
type Responses struct{ HTTP *http.Client }

// Complete implements model.Client.
func (c Responses) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Response, error) {
	provider := req.Model.Provider
	a := responsesAnswer{Draft: model.Draft{Stream: stream}, open: map[int]*model.DraftCall{}}
	read := func(call *model.Call) error { return call.Events(&a.Draft, a.add) }
	if err := model.Post(ctx, c.HTTP, provider, provider.BaseURL+"/responses", model.Bearer(provider), withExtra(newResponsesRequest(req), req.Model), read); err != nil {
		return model.Response{}, err
	}
	limit := req.Model.Params.MaxTokens
	a.CutOff = a.CutOff || limit > 0 && a.Usage.OutputTokens >= limit // llama.cpp calls such an answer completed
	return a.Finish(req, a.reasoning)
}

type responsesRequest struct {
	Model        string          `json:"model"`
	Instructions string          `json:"instructions,omitempty"`
	Input        []any           `json:"input"`
	Tools        []responsesTool `json:"tools,omitempty"`
	Stream       bool            `json:"stream"`
	Store        bool            `json:"store"`
	Include      []string        `json:"include,omitempty"`
	Reasoning    *reasoning      `json:"reasoning,omitempty"`
	MaxTokens    int             `json:"max_output_tokens,omitempty"`
	cacheKeys
	sampling
}

type responsesTool struct {
	Type string `json:"type"`
	function
	// Strict defaults to true, which would make every optional argument required.
	Strict bool `json:"strict"`
}

type inputPart struct {
	Type     string   `json:"type"`
	Text     string   `json:"text,omitempty"`
	ImageURL *dataURL `json:"image_url,omitempty"`
	Detail   string   `json:"detail,omitempty"`
}

// An answerItem names its type, without which llama.cpp does not know an assistant's message.
type answerItem struct {
	Type string `json:"type"`
	textMessage
}

type callItem struct {
	Type      string `json:"type"`
	CallID    string `json:"call_id"`
	Name      string `json:"name,omitempty"`
	Arguments string `json:"arguments,omitempty"`
	Output    string `json:"output,omitempty"`
}

// A reasoningItem is stored, in a list, as a model.Thought's data.
type reasoningItem struct {
	Type      string            `json:"type"`
	ID        string            `json:"id"`
	Summary   []json.RawMessage `json:"summary"`
	Encrypted string            `json:"encrypted_content"`
}

func newResponsesRequest(req model.Request) *responsesRequest {
	effort := req.Model.Effort(req.Thinking)
	r := &responsesRequest{
		Model: req.Model.ID, Instructions: req.System, Input: inputItems(req), Stream: true,
		MaxTokens: req.Model.Params.MaxTokens, sampling: samplingOf(req.Model, effort),
		cacheKeys: cacheKeysOf(req),
	}
	if effort != "" {
		r.Reasoning = &reasoning{effort}
	}
	if len(req.Model.Efforts) > 0 {
		r.Include = []string{"reasoning.encrypted_content"}
	}
	for _, tool := range req.Offered() {
		r.Tools = append(r.Tools, responsesTool{Type: "function", function: functionOf(tool)})
	}
	return r
}

func inputItems(req model.Request) []any {
	history := req.History(model.PlainName)
	items, texts := make([]any, 0, len(history)), make([]textMessage, len(history))
	for i := range history {
		m := &history[i]
		for _, item := range model.Recall[[]reasoningItem](m) {
			items = append(items, item)
		}
		switch {
		case m.Role == model.ToolResult:
			items = append(items, callItem{Type: "function_call_output", CallID: m.Answers.ID, Output: m.Text})
		case len(m.Images) > 0:
			items = append(items, richMessage{Role: m.Role, Content: inputParts(m)})
		case m.Role == model.Assistant && m.Text != "":
			items = append(items, answerItem{"message", textMessage{m.Role, m.Text}})
		case m.Text != "":
			texts[i] = textMessage{m.Role, m.Text}
			items = append(items, &texts[i])
		}
		for _, call := range m.Calls {
			items = append(items, callItem{Type: "function_call", CallID: call.ID, Name: call.Name, Arguments: call.Arguments})
		}
	}
	return items
}

func inputParts(m *model.Message) (parts []inputPart) {
	if m.Text != "" {
		parts = append(parts, inputPart{Type: "input_text", Text: m.Text})
	}
	for _, image := range m.Images {
		parts = append(parts, inputPart{Type: "input_image", ImageURL: (*dataURL)(&image), Detail: "auto"})
	}
	return parts
}

type responsesEvent struct {
	Type  string `json:"type"`
	Index int    `json:"output_index"`
	Delta string `json:"delta"`
	Item  struct {
		reasoningItem
		CallID    string `json:"call_id"`
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
		Phase     string `json:"phase"`
	} `json:"item"`
	Error    any `json:"error"`
	Response struct {
		Error      json.RawMessage `json:"error"`
		Incomplete struct {
			Reason string `json:"reason"`
		} `json:"incomplete_details"`
		Usage struct {
			Input   int          `json:"input_tokens"`
			Details cacheDetails `json:"input_tokens_details"`
			Output  int          `json:"output_tokens"`
		} `json:"usage"`
	} `json:"response"`
}

type responsesAnswer struct {
	model.Draft
	open      map[int]*model.DraftCall // by output index
	reasoning []reasoningItem
	// commenting is set during a message in which the model only says what it is about to do.
	commenting bool
}

func (a *responsesAnswer) add(data []byte) (end bool, err error) {
	var e responsesEvent
	if err := model.Decode(data, &e, "a Responses event"); err != nil {
		return false, err
	}
	if e.Type == "error" || e.Error != nil {
		return false, model.Reported(data)
	}
	switch e.Type {
	case "response.refusal.delta":
		a.Refuse("refusal")
	case "response.output_text.delta":
		if a.commenting {
			a.Think(len(e.Delta))
		} else {
			a.Write(e.Delta)
		}
	case "response.reasoning_text.delta", "response.reasoning_summary_text.delta", "response.reasoning.delta":
		a.Think(len(e.Delta))
	case "response.function_call_arguments.delta":
		if call := a.open[e.Index]; call != nil {
			a.Extend(call, e.Delta)
		}
	case "response.output_item.added":
		a.addItem(&e, false)
	case "response.output_item.done":
		a.addItem(&e, true)
		a.Count(len(data))
	case "response.failed":
		return false, model.Reported(e.Response.Error)
	case "response.completed", "response.incomplete":
		usage := e.Response.Usage
		a.Usage = model.Usage{InputTokens: usage.Input, CachedTokens: usage.Details.Cached, WrittenTokens: usage.Details.Written, OutputTokens: usage.Output}
		a.Ended, a.CutOff = true, e.Type == "response.incomplete"
		if e.Response.Incomplete.Reason == "content_filter" {
			a.Refuse(e.Response.Incomplete.Reason)
		}
	}
	return a.Ended, nil
}

func (a *responsesAnswer) addItem(e *responsesEvent, done bool) {
	switch item := e.Item; {
	case item.Type == "function_call":
		if a.open[e.Index] == nil {
			a.open[e.Index] = a.Call(item.CallID, item.Name)
		}
		if item.Arguments != "" {
			a.open[e.Index].Arguments = nil
			a.Extend(a.open[e.Index], item.Arguments)
		}
	case item.Type == "message" && !done:
		a.commenting = item.Phase == "commentary"
		if !a.commenting {
			a.Paragraph()
		}
	case item.Type == "reasoning" && !done:
		a.Part()
		a.Think(0)
	case item.Type == "reasoning" && item.Encrypted != "":
		item.Summary = append([]json.RawMessage{}, item.Summary...) // null is refused
		a.reasoning = append(a.reasoning, item.reasoningItem)
	}
}
