package model

import (
	"bytes"
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
)

// cutOffMark ends the arguments of a call that the model did not get to
// finish. With it they are never valid JSON.
const cutOffMark = " [cut off by the token limit]"

const (
	// maxDraft bounds the text, arguments and reasoning of one answer together.
	maxDraft = 8 << 20
	// partSize is what a call or a block counts for, so that countless empty ones reach the bound too.
	partSize = 1 << 10
)

// A Draft is a response that a client puts together from a stream.
type Draft struct {
	Stream func(Delta)
	Calls  []*DraftCall
	Usage  Usage
	// Ended is set once the provider has said that no more is coming, and
	// CutOff if a limit on its length stopped the model.
	Ended, CutOff bool

	refusal string
	text    strings.Builder
	size    int // of all that has arrived; its growth shows that the model is at work
	// streamed is how much of the text has been passed to Stream.
	streamed int
}

// A DraftCall is a tool call whose arguments are still arriving.
type DraftCall struct {
	ID, Name  string
	Arguments []byte
}

// Write adds to the text. What arrives together is streamed as one piece.
func (d *Draft) Write(text string) {
	d.size += len(text)
	d.text.WriteString(text)
}

func (d *Draft) flush() {
	if text := d.text.String()[d.streamed:]; text != "" {
		d.streamed += len(text)
		d.Stream(Delta{Text: text})
	}
}

// Wrote reports whether there is any text.
func (d *Draft) Wrote() bool { return d.text.Len() > 0 }

// Paragraph sets what is written next apart from the text so far.
func (d *Draft) Paragraph() {
	if d.Wrote() {
		d.Write("\n\n")
	}
}

// Think reports that the model is reasoning, and has written size more bytes of that.
func (d *Draft) Think(size int) {
	d.Count(size)
	d.flush()
	d.Stream(Delta{Reasoning: true})
}

// Count notes the arrival of size bytes that the client keeps by itself.
func (d *Draft) Count(size int) { d.size += size }

// Part notes the start of a part of the answer, such as a block.
func (d *Draft) Part() { d.size += partSize }

// Extend adds to a call's arguments.
func (d *Draft) Extend(call *DraftCall, arguments string) {
	d.size += len(arguments)
	call.Arguments = append(call.Arguments, arguments...)
}

// Refuse ends an answer that the model declined to give, or that a filter stopped.
func (d *Draft) Refuse(reason string) { d.Ended, d.refusal = true, reason }

// Call starts a tool call.
func (d *Draft) Call(id, name string) *DraftCall {
	d.size += partSize + len(id) + len(name)
	call := &DraftCall{ID: id, Name: name}
	d.Calls = append(d.Calls, call)
	return call
}

// Finish returns the response to req. If it has calls, thought is kept with them, unless it is nil.
func (d *Draft) Finish(req Request, thought any) (Response, error) {
	if !d.Ended {
		return Response{}, &Error{Err: errors.New("the stream ended before the answer did"), Temporary: true, Fault: Down}
	}
	if d.refusal != "" {
		return Response{}, &Error{Err: fmt.Errorf("%w: the answer ended with %q", ErrContent, d.refusal)}
	}
	response := Response{Text: d.text.String(), CutOff: d.CutOff, Usage: d.Usage}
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
	if err != nil {
		return Response{}, &Error{Err: err}
	}
	if string(data) != "null" {
		response.Thought = &Thought{Model: req.Model.Ref(), Data: data}
	}
	return response, nil
}
