package openai

import (
	"context"
	"encoding/json"
	"net/http"
	"slices"
	"strings"

	"pincer/internal/config"
	"pincer/internal/model"
)

// Completions is a client of the chat completions endpoint.
type Completions struct{ HTTP *http.Client }

// Complete implements model.Client.
func (c Completions) Complete(ctx context.Context, req model.Request, stream func(model.Delta)) (model.Response, error) {
	provider := req.Model.Provider
	a := chatAnswer{Draft: model.Draft{Stream: stream}, model: &req.Model}
	read := func(call *model.Call) error { return call.Events(&a.Draft, a.add) }
	if err := model.Post(ctx, c.HTTP, provider, provider.BaseURL+"/chat/completions", model.Bearer(provider), withExtra(newChatRequest(req), req.Model), read); err != nil {
		return model.Response{}, err
	}
	return a.Finish(req, a.thought())
}

type chatRequest struct {
	Model string `json:"model"`
	// Messages is a list of textMessage and richMessage.
	Messages      any            `json:"messages"`
	Tools         []chatTool     `json:"tools,omitempty"`
	Stream        bool           `json:"stream"`
	StreamOptions *streamOptions `json:"stream_options,omitempty"`
	sampling
	MaxTokens           int    `json:"max_tokens,omitempty"`
	MaxCompletionTokens int    `json:"max_completion_tokens,omitempty"`
	ReasoningEffort     string `json:"reasoning_effort,omitempty"`

	cacheKeys
	dialectFields
}

type streamOptions struct {
	IncludeUsage bool `json:"include_usage"`
}

type typed struct {
	Type string `json:"type"`
}

type chatTool struct {
	Type     string   `json:"type"`
	Function function `json:"function"`
}

// A textMessage is the usual case, kept small because a request has hundreds.
type textMessage struct {
	Role    model.Role `json:"role"`
	Content string     `json:"content"`
}

type richMessage struct {
	Role model.Role `json:"role"`
	// Content is a string, a []chatPart or nil.
	Content          any               `json:"content"`
	ToolCalls        []chatCall        `json:"tool_calls,omitempty"`
	ToolCallID       string            `json:"tool_call_id,omitempty"`
	Reasoning        string            `json:"reasoning,omitempty"`
	ReasoningContent *string           `json:"reasoning_content,omitempty"`
	ReasoningDetails []reasoningDetail `json:"reasoning_details,omitempty"`
}

type chatPart struct {
	Type     string           `json:"type"`
	Text     string           `json:"text,omitempty"`
	ImageURL *imageURL        `json:"image_url,omitempty"`
	Cache    *model.CacheMark `json:"cache_control,omitempty"`
}

type imageURL struct {
	URL *dataURL `json:"url"`
}

type chatCall struct {
	ID       string `json:"id"`
	Type     string `json:"type"`
	Function struct {
		Name      string `json:"name"`
		Arguments string `json:"arguments"`
	} `json:"function"`
	Extra json.RawMessage `json:"extra_content,omitempty"`
}

// unsigned is what Gemini wants in place of a signature on a call that it did not make.
const unsigned = `{"google":{"thought_signature":"skip_thought_signature_validator"}}`

func newChatRequest(req model.Request) *chatRequest {
	effort := req.Model.Effort(req.Thinking)
	r := &chatRequest{
		Model: req.Model.ID, Messages: chatMessages(req), Stream: true,
		sampling: samplingOf(req.Model, effort), MaxTokens: req.Model.Params.MaxTokens, cacheKeys: cacheKeysOf(req),
	}
	if !req.Model.NoStreamOptions {
		r.StreamOptions = &streamOptions{IncludeUsage: true}
	}
	for _, tool := range req.Offered() {
		r.Tools = append(r.Tools, chatTool{"function", functionOf(tool)})
	}
	r.translate(req.Model, effort)
	return r
}

func chatMessages(req model.Request) any {
	dialect := req.Model.Dialect
	history := req.History(func(id string) bool {
		if dialect.ShortCallIDs {
			return len(id) == 9 && model.PlainName(id) && !strings.ContainsAny(id, "_-")
		}
		return id != "" && len(id) <= 40
	})
	messages, texts := make([]any, 0, 1+len(history)), make([]textMessage, 0, 1+len(history))
	say := func(role model.Role, text string) {
		texts = append(texts, textMessage{role, text})
		messages = append(messages, &texts[len(texts)-1])
	}
	var breakpoints []int
	var mark *model.CacheMark
	if takesMarks(&req.Model) && req.Model.Params.Cache != config.CacheNone {
		breakpoints, mark = model.Breakpoints(history), req.CacheMark()
	}
	if req.System != "" && mark != nil {
		messages = append(messages, markedMessage(&model.Message{Role: "system", Text: req.System}, mark))
	} else if req.System != "" {
		say("system", req.System)
	}
	for i := range history {
		m := &history[i]
		if dialect.AnswerAfterResult && m.Role == model.User && i > 0 && history[i-1].Role == model.ToolResult {
			say(model.Assistant, model.Blank)
		}
		switch {
		case m.Text != "" && m.Role != model.Assistant && slices.Contains(breakpoints, i):
			messages = append(messages, markedMessage(m, mark))
		case m.Role == model.ToolResult:
			messages = append(messages, &richMessage{Role: m.Role, Content: m.Text, ToolCallID: m.Answers.ID})
		case len(m.Images) > 0:
			messages = append(messages, &richMessage{Role: m.Role, Content: chatParts(m)})
		case len(m.Calls) > 0 || m.Role == model.Assistant && (dialect.ReasoningOnEveryAnswer || req.FillReasoning):
			messages = append(messages, assistantMessage(m, dialect, req.FillReasoning))
		default:
			say(m.Role, m.Text)
		}
	}
	if len(texts) == len(messages) {
		return texts // a list of one type is quicker to encode
	}
	return messages
}

// markedMessage returns a message whose text is a breakpoint.
func markedMessage(m *model.Message, mark *model.CacheMark) *richMessage {
	parts := chatParts(m)
	parts[0].Cache = mark
	message := &richMessage{Role: m.Role, Content: parts}
	if m.Answers != nil {
		message.ToolCallID = m.Answers.ID
	}
	return message
}

func chatParts(m *model.Message) (parts []chatPart) {
	if m.Text != "" {
		parts = append(parts, chatPart{Type: "text", Text: m.Text})
	}
	for _, image := range m.Images {
		parts = append(parts, chatPart{Type: "image_url", ImageURL: &imageURL{(*dataURL)(&image)}})
	}
	return parts
}

func assistantMessage(m *model.Message, dialect config.Dialect, fillReasoning bool) *richMessage {
	thought := model.Recall[chatThought](m)
	if fillReasoning && thought.Content == "" {
		thought.Content = model.Blank
	}
	message := &richMessage{Role: m.Role, Reasoning: thought.Plain, ReasoningDetails: thought.Details, ToolCalls: make([]chatCall, len(m.Calls))}
	if m.Text != "" {
		message.Content = m.Text
	}
	if thought.Content != "" || dialect.ReasoningOnEveryAnswer {
		message.ReasoningContent = &thought.Content
	}
	for i, call := range m.Calls {
		out := &message.ToolCalls[i]
		out.ID, out.Type, out.Extra = call.ID, "function", thought.Extras[i]
		out.Function.Name, out.Function.Arguments = call.Name, call.Arguments
		if dialect.SignedCalls && i == 0 && out.Extra == nil {
			out.Extra = json.RawMessage(unsigned)
		}
	}
	return message
}
