package anthropic

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"

	"pincer/internal/config"
	"pincer/internal/model"
)

const (
	defaultMaxTokens = 8192
	minBudget        = 1024
)

type request struct {
	Model        string        `json:"model"`
	MaxTokens    int           `json:"max_tokens"`
	Tools        []tool        `json:"tools,omitempty"`
	System       []block       `json:"system,omitempty"`
	Messages     []message     `json:"messages"`
	Stream       bool          `json:"stream"`
	Temperature  *float64      `json:"temperature,omitempty"`
	TopP         *float64      `json:"top_p,omitempty"`
	Thinking     *thinking     `json:"thinking,omitempty"`
	OutputConfig *outputConfig `json:"output_config,omitempty"`
}

type outputConfig struct {
	Effort string `json:"effort"`
}

type thinking struct {
	Type   string `json:"type"`
	Budget int    `json:"budget_tokens,omitempty"`
}

type tool struct {
	Name        string          `json:"name"`
	Description string          `json:"description,omitempty"`
	Schema      json.RawMessage `json:"input_schema"`
}

type message struct {
	Role model.Role `json:"role"`
	// Content is a *string, or a []any of blocks and thoughts.
	Content any `json:"content"`
}

type block struct {
	Type      string           `json:"type"`
	Text      string           `json:"text,omitempty"`
	Source    *source          `json:"source,omitempty"`
	ID        string           `json:"id,omitempty"`
	Name      string           `json:"name,omitempty"`
	Input     json.RawMessage  `json:"input,omitempty"`
	ToolUseID string           `json:"tool_use_id,omitempty"`
	Content   string           `json:"content,omitempty"`
	IsError   bool             `json:"is_error,omitempty"`
	Cache     *model.CacheMark `json:"cache_control,omitempty"`
}

type source struct {
	Type      string `json:"type"`
	MediaType string `json:"media_type"`
	Data      []byte `json:"data"`
}

func newRequest(req model.Request) *request {
	m, history := req.Model, req.History(model.PlainName)
	r := &request{Model: m.ID, MaxTokens: cmp.Or(m.Params.MaxTokens, m.MaxTokens, defaultMaxTokens), Stream: true}
	for _, t := range req.Offered() {
		r.Tools = append(r.Tools, tool{t.Name, t.Description, t.Parameters()})
	}
	breakpoint := req.CacheMark()
	if req.System != "" {
		r.System = []block{{Type: "text", Text: req.System, Cache: breakpoint}}
	}

	// Claude needs only this turn's thoughts, and refuses an older one if compaction
	// has changed the messages before it. Other models on this protocol want them all.
	thoughtsFrom := 0
	r.think(m, req.Thinking)
	if strings.Contains(m.ID, "claude") {
		thoughtsFrom = model.TurnStart(history)
		firstCall := slices.IndexFunc(history[thoughtsFrom:], func(m model.Message) bool { return len(m.Calls) > 0 })
		if r.hasBudget() && firstCall >= 0 && history[thoughtsFrom+firstCall].Thought == nil {
			r.Thinking = nil // thinking cannot start in the middle of a turn
		}
	}
	if r.Thinking != nil && r.Thinking.Type == "disabled" {
		thoughtsFrom = len(history)
	}
	r.Messages = messages(history, thoughtsFrom, breakpoint)

	// Temperature and top_p are refused while thinking is on, and when both are set.
	if !m.Adaptive && !r.hasBudget() {
		r.Temperature = m.Params.Temperature
		if r.Temperature == nil {
			r.TopP = m.Params.TopP
		}
	}
	return r
}

func (r *request) hasBudget() bool { return r.Thinking != nil && r.Thinking.Budget > 0 }

func (r *request) think(m config.Model, level string) {
	if level == "adaptive" && !m.Adaptive {
		level = "medium"
	}
	switch effort := m.Effort(level); {
	case m.Adaptive:
		if effort != "" && effort != config.NoEffort || level == "adaptive" && len(m.Efforts) > 0 {
			r.Thinking = &thinking{Type: "adaptive"}
		}
		if r.Thinking != nil && effort != "" {
			r.OutputConfig = &outputConfig{effort}
		}
	case effort == config.NoEffort:
		r.Thinking = &thinking{Type: "disabled"}
	case effort != "":
		budgets := map[string]int{"minimal": minBudget, "low": 2048, "medium": 8192, "high": 16384, "xhigh": 24576, "max": 32768}
		if budget := min(budgets[effort], r.MaxTokens/4*3); budget >= minBudget { // the answer needs room too
			r.Thinking = &thinking{"enabled", budget}
		}
	}
}

func messages(history []model.Message, thoughtsFrom int, breakpoint *model.CacheMark) []message {
	out, cached := make([]message, 0, len(history)), model.Breakpoints(history)
	var content []any
	for i := range history {
		m, cache := &history[i], slices.Contains(cached, i)
		if content == nil && !cache && m.Role != model.ToolResult && len(m.Calls)+len(m.Images) == 0 {
			out = append(out, message{m.Role, &m.Text})
			continue
		}
		if i >= thoughtsFrom {
			for _, t := range model.Recall[[]thought](m) {
				content = append(content, t)
			}
		}
		content = appendBlocks(content, m)
		if cache {
			content[len(content)-1].(*block).Cache = breakpoint
		}
		if m.Role == model.Assistant {
			out, content = append(out, message{m.Role, content}), nil
		} else if i+1 == len(history) || history[i+1].Role == model.Assistant { // results and what follows them are one message
			out, content = append(out, message{model.User, content}), nil
		}
	}
	return out
}

func appendBlocks(content []any, m *model.Message) []any {
	if m.Role == model.ToolResult {
		return append(content, &block{Type: "tool_result", ToolUseID: m.Answers.ID, Content: m.Text, IsError: m.Failed})
	}
	for _, image := range m.Images {
		content = append(content, &block{Type: "image", Source: &source{"base64", image.MIME, image.Data}})
	}
	if m.Text != "" {
		content = append(content, &block{Type: "text", Text: m.Text})
	}
	for _, call := range m.Calls {
		content = append(content, &block{Type: "tool_use", ID: call.ID, Name: call.Name, Input: json.RawMessage(call.Arguments)})
	}
	return content
}
