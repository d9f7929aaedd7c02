package model

import (
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"
)

// The parts of a request that a provider may refuse.
var (
	ErrContent       = errors.New("the content was refused")
	ErrTools         = errors.New("the model takes no tools")
	ErrStreamOptions = errors.New("the stream options were refused")     // the server cannot be asked to report usage
	ErrReasoning     = errors.New("the reasoning settings were refused") // the thinking level, or a Thought in the history
)

// refusedPart returns the part of the request that a provider's message objects to, or nil.
func refusedPart(message string) error {
	switch {
	case mentions(message, "content_filter", "content_policy", "content policy", "content management", "moderation", "flagged", "safety", "invalid_image", "invalid image", "process image"):
		return ErrContent
	case mentions(message, "not support tools", "tool use is not supported", "support tool use", "enable-auto-tool-choice"):
		return ErrTools
	case mentions(message, "stream_options"):
		return ErrStreamOptions
	case mentions(message, "think", "thought", "reasoning", "effort", "encrypted"):
		return ErrReasoning
	}
	return nil
}

// Refused classifies an error message from a provider. Providers share no error code
// for an overlong request, so this looks for the usual wordings.
func Refused(message string) *Error {
	overflow := mentions(message, "context_length", "context length", "context window", "context size", "context limit",
		"prompt is too long", "maximum prompt length", "input token count", "reduce the length of the messages")
	return &Error{Err: errors.New(message), Temporary: !overflow && !outOfQuota(message), Overflow: overflow}
}

// Reported is the error for an event in which a provider gives up on an answer.
func Reported(event []byte) *Error {
	failure := Refused(fmt.Sprintf("the provider reported: %.1000s", event))
	failure.Fault = faultOf(http.StatusOK, failure)
	return failure
}

// Garbled is the error for an event that does not follow the protocol.
func Garbled(want string, err error) error {
	return fmt.Errorf("the provider's answer is not %s (%w); check its baseUrl and api", want, err)
}

func outOfQuota(message string) bool { return mentions(message, "insufficient_quota") }

func mentions(message string, phrases ...string) bool {
	lower := strings.ToLower(message)
	return slices.ContainsFunc(phrases, func(phrase string) bool { return strings.Contains(lower, phrase) })
}
