package openai

import (
	"encoding/json"
	"strings"

	"pincer/internal/config"
)

// dialectFields are the parts of a chat request that only some servers take.
type dialectFields struct {
	Reasoning      *reasoningSwitch `json:"reasoning,omitempty"`
	Provider       json.RawMessage  `json:"provider,omitempty"`
	Thinking       *typed           `json:"thinking,omitempty"`
	EnableThinking *bool            `json:"enable_thinking,omitempty"`
	Template       map[string]any   `json:"chat_template_kwargs,omitempty"`
}

type reasoningSwitch struct {
	Effort  string `json:"effort,omitempty"`
	Enabled *bool  `json:"enabled,omitempty"`
}

// takesMarks reports whether a model caches a prompt only up to its breakpoints.
func takesMarks(m *config.Model) bool {
	return m.Dialect.CachedModels != "" && strings.HasPrefix(m.ID, m.Dialect.CachedModels)
}

// translate words the request as the model's server wants it.
func (r *chatRequest) translate(m config.Model, effort string) {
	r.Provider = m.Routing
	if m.Dialect.CompletionTokens {
		r.MaxTokens, r.MaxCompletionTokens = 0, r.MaxTokens
	}
	if effort != "" {
		r.think(m.Dialect.Thinking, effort)
	}
}

func (r *chatRequest) think(format config.ThinkingFormat, effort string) {
	on := effort != config.NoEffort
	switch format {
	case config.ThinkOpenRouter:
		r.Reasoning = &reasoningSwitch{Effort: effort}
	case config.ThinkTogether:
		r.Reasoning = &reasoningSwitch{Enabled: &on}
	case config.ThinkQwen:
		r.EnableThinking = &on
	case config.ThinkTemplate:
		r.Template = map[string]any{"enable_thinking": on}
	case config.ThinkZAI, config.ThinkDeepSeek:
		r.Thinking = &typed{"disabled"}
		if on {
			r.Thinking.Type = "enabled"
		}
		if on && format == config.ThinkDeepSeek {
			r.ReasoningEffort = effort
		}
	default:
		r.ReasoningEffort = effort
	}
}

// withExtra returns a request's body with the model's extra keys over it.
func withExtra(request any, m config.Model) any {
	if len(m.Extra) == 0 {
		return request
	}
	return extendedBody{request, m.Extra}
}

type extendedBody struct {
	request any
	extra   map[string]any
}

func (b extendedBody) MarshalJSON() ([]byte, error) {
	data, err := json.Marshal(b.request)
	if err != nil {
		return nil, err
	}
	var fields map[string]json.RawMessage
	if err := json.Unmarshal(data, &fields); err != nil {
		return nil, err
	}
	body := map[string]any{}
	for name, value := range fields {
		body[name] = value
	}
	if chat, ok := b.request.(*chatRequest); ok && chat.Template != nil {
		body[config.TemplateArguments] = chat.Template
	}
	body = config.MergeBody(body, b.extra)
	if body["tools"] == nil { // these are refused in a call that offers none
		delete(body, "tool_choice")
		delete(body, "parallel_tool_calls")
	}
	return json.Marshal(body)
}
