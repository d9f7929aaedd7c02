package model

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"strings"
)

// cutOffMark ends the arguments of a call that the model did not get to
// finish. With it they are never valid JSON.
const cutOffMark = " [cut off by the token limit]"

// A Draft is a response that a client puts together from a stream.
type Draft struct {
	Stream func(Delta)
	Calls  []*DraftCall
	Usage  Usage
	// Ended is set once the provider has said that no more is coming, and
	// CutOff if a limit or a filter stopped the model.
	Ended, CutOff bool

	text strings.Builder
}

// A DraftCall is a tool call whose arguments are still arriving.
type DraftCall struct {
	ID, Name  string
	Arguments []byte
}

// Write adds to the text.
func (d *Draft) Write(text string) {
	if text != "" {
		d.text.WriteString(text)
		d.Stream(Delta{Text: text})
	}
}

// Paragraph sets what is written next apart from the text so far.
func (d *Draft) Paragraph() {
	if d.text.Len() > 0 {
		d.Write("\n\n")
	}
}

// Think reports that the model is reasoning.
func (d *Draft) Think() { d.Stream(Delta{Reasoning: true}) }

// Call starts a tool call.
func (d *Draft) Call(id, name string) *DraftCall {
	call := &DraftCall{ID: id, Name: name}
	d.Calls = append(d.Calls, call)
	return call
}

// Finish returns the response to req. If it has calls, thought is kept with them, unless it is nil.
func (d *Draft) Finish(req Request, thought any) (Response, error) {
	if !d.Ended {
		return Response{}, &Error{Err: errors.New("the stream ended before the answer did"), Temporary: true}
	}
	response := Response{Text: d.text.String(), Usage: d.Usage}
	for i, draft := range d.Calls {
		call := ToolCall{ID: draft.ID, Name: draft.Name, Arguments: string(draft.Arguments)}
		if call.ID == "" {
			call.ID = rand.Text()[:shortID]
		}
		if d.CutOff && i == len(d.Calls)-1 {
			call.Arguments += cutOffMark
		} else if len(bytes.TrimSpace(draft.Arguments)) == 0 {
			call.Arguments = "{}"
		}
		response.Calls = append(response.Calls, call)
	}
	if len(d.Calls) == 0 {
		return response, nil
	}
	data, err := json.Marshal(thought)
	if err == nil && string(data) != "null" {
		response.Thought = &Thought{Model: req.Model.Ref(), Data: data}
	}
	return response, err
}
