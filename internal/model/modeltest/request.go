package modeltest

import (
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"strings"
)

// A Request is one call, as the server received it.
type Request struct {
	Model    string    `json:"model"`
	Messages []Message `json:"messages"`
	Tools    []Tool    `json:"tools"`
	Stream   bool      `json:"stream"`

	Header http.Header `json:"-"`
	// Body is the whole JSON, for the fields that are not decoded here.
	Body []byte `json:"-"`
}

// A Message is one entry of a conversation.
type Message struct {
	Role       string     `json:"role"`
	Content    string     `json:"content"`
	ToolCalls  []ToolCall `json:"tool_calls"`
	ToolCallID string     `json:"tool_call_id"`
	// Images are data URLs.
	Images []string `json:"-"`
}

// UnmarshalJSON takes content as a string or as parts.
func (m *Message) UnmarshalJSON(data []byte) error {
	type plain Message
	wire := struct {
		*plain
		Content json.RawMessage `json:"content"`
	}{plain: (*plain)(m)}
	if err := json.Unmarshal(data, &wire); err != nil || json.Unmarshal(wire.Content, &m.Content) == nil {
		return err
	}
	var parts []struct {
		Text  string
		Image struct{ URL string } `json:"image_url"`
	}
	err := json.Unmarshal(wire.Content, &parts)
	for _, part := range parts {
		m.Content += part.Text
		if part.Image.URL != "" {
			m.Images = append(m.Images, part.Image.URL)
		}
	}
	return err
}

// A Tool is a function that the model is offered.
type Tool struct {
	Function struct {
		Name       string          `json:"name"`
		Parameters json.RawMessage `json:"parameters"`
	} `json:"function"`
}

// A ToolCall is the model's wish to have a function run.
type ToolCall struct {
	ID       string   `json:"id"`
	Function Function `json:"function"`
}

// A Function is what a ToolCall asks for. Its arguments are JSON.
type Function struct {
	Name      string `json:"name"`
	Arguments string `json:"arguments"`
}

// Call returns a reply that calls one tool.
func Call(name, arguments string) Reply {
	return Reply{ToolCalls: []ToolCall{{ID: "call_" + name, Function: Function{name, arguments}}}}
}

// ToolNames lists the tools that the model was offered.
func (r Request) ToolNames() (names []string) {
	for _, tool := range r.Tools {
		names = append(names, tool.Function.Name)
	}
	return names
}

// Results lists what tools have answered, oldest first.
func (r Request) Results() (results []string) {
	for _, m := range r.Messages {
		if m.Role == "tool" {
			results = append(results, m.Content)
		}
	}
	return results
}

// Last returns the text of the newest message.
func (r Request) Last() string { return r.Messages[len(r.Messages)-1].Content }

// Text returns all that the model was given to read.
func (r Request) Text() string {
	var text strings.Builder
	for _, m := range r.Messages {
		text.WriteString(m.Content + "\n")
	}
	return text.String()
}

func readRequest(r *http.Request) (request Request, err error) {
	request.Header = r.Header
	if request.Body, err = io.ReadAll(r.Body); err != nil {
		return request, err
	}
	if err := json.Unmarshal(request.Body, &request); err != nil {
		return request, err
	}
	if request.Model == "" || len(request.Messages) == 0 || !request.Stream {
		return request, errors.New("a request needs a model, messages and stream set to true")
	}
	return request, nil
}
