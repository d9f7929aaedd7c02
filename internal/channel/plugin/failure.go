package plugin

import (
	"cmp"
	"encoding/json"
	"errors"
	"strings"
	"time"

	"github.com/sourcegraph/jsonrpc2"

	"pincer/internal/channel"
)

const (
	maxFailureText = 2000
	maxRetryAfter  = 24 * time.Hour
	// remedyPlugin is the remedy for whatever only the plugin's code can cause.
	remedyPlugin = "run the gateway with --verbose to see what the plugin writes, then mend or update it: pincer plugins install --force DIR"
)

// A failure is a plugin's own account of what went wrong.
type failure struct {
	Message      string  `json:"message"`
	Kind         string  `json:"kind"`
	Remedy       string  `json:"remedy"`
	RetryAfterMs float64 `json:"retryAfterMs"`
}

func (f failure) classified() *channel.Error {
	e := &channel.Error{
		Err: errors.New(cmp.Or(f.Message, "the plugin gave no reason")), Remedy: f.Remedy,
		RetryAfter: time.Duration(min(max(f.RetryAfterMs, 0)*float64(time.Millisecond), float64(maxRetryAfter))),
	}
	switch f.Kind {
	case "uncertain":
		e.Kind = channel.Uncertain
	case "badMarkup":
		e.Kind = channel.BadMarkup
	case "unauthorized":
		e.Kind, e.Remedy = channel.Unauthorized, cmp.Or(f.Remedy, "check the credentials under the account's settings")
	case "permanent":
		e.Kind = channel.Permanent
	}
	return e
}

func misbehaved(err error) *channel.Error { return &channel.Error{Err: err, Remedy: remedyPlugin} }

// classify reads a refusal's data, and makes any error's text fit to be shown.
func (a *adapter) classify(err error) *channel.Error {
	e := *channel.Classify(err)
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		f := failure{Message: refusal.Message}
		if refusal.Code == jsonrpc2.CodeMethodNotFound || refusal.Code == jsonrpc2.CodeInvalidParams {
			f.Kind, f.Remedy = "permanent", remedyPlugin
		}
		if refusal.Data != nil {
			_ = json.Unmarshal(*refusal.Data, &f) // data of another shape classifies nothing
		}
		e = *f.classified()
	}
	e.Err, e.Remedy = errors.New(a.sanitize(e.Error())), a.sanitize(e.Remedy)
	return &e
}

// sanitize masks secrets before it shortens the text, since a cut could split a secret.
func (a *adapter) sanitize(text string) string {
	text = strings.Join(strings.Fields(a.redactor.Redact(text)), " ")
	return strings.ToValidUTF8(text[:min(len(text), maxFailureText)], "")
}
