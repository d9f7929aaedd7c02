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
