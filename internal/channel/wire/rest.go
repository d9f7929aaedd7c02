package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"net/http"
	"net/url"
	"time"

	"pincer/internal/channel"
)

const (
	restTimeout   = 30 * time.Second
	maxRESTAnswer = 1 << 20
)

// A REST is a client of an API that answers in JSON and refuses by status.
type REST struct {
	HTTP *http.Client
	// Explain refines the failure that a status stands for, given the answer's body.
	Explain func(failure *channel.Error, status int, body []byte)
}

// A Call is one request. Errors name its Step.
type Call struct {
	Step, Method, URL string
	Bearer            string
	Header            http.Header
	// Body is sent as it is if it is []byte, as a form if it is url.Values, and otherwise as JSON.
	Body any
}

// Open returns the answer to a call that succeeded, for the caller to read and close.
func (r REST) Open(ctx context.Context, call Call) (*http.Response, error) {
	req, err := call.request(ctx)
	if err != nil {
		return nil, channel.Permanent.Errorf("%s: %w", call.Step, WithoutURL(err))
	}
	resp, err := Do(r.HTTP, call.Step, req)
	if err != nil || resp.StatusCode < http.StatusMultipleChoices {
		return resp, err
	}
	defer resp.Body.Close()
	body, _ := io.ReadAll(io.LimitReader(resp.Body, maxRESTAnswer)) // the status will do without it
	failure := StatusError(call.Step, resp)
	r.Explain(failure, resp.StatusCode, body)
	return nil, failure
}

// Download is Open for a file, and needs no Step or Method in the call.
func (r REST) Download(ctx context.Context, call Call) (io.ReadCloser, error) {
	call.Step, call.Method = "download a file", http.MethodGet
	resp, err := r.Open(ctx, call)
	if err != nil {
		return nil, err
	}
	return resp.Body, nil
}

// Do decodes the answer into result, unless that is nil.
func (r REST) Do(ctx context.Context, call Call, result any) error {
	ctx, cancel := context.WithTimeout(ctx, restTimeout)
	defer cancel()
	resp, err := r.Open(ctx, call)
	if err != nil {
		return err
	}
	defer resp.Body.Close()
	body, err := io.ReadAll(io.LimitReader(resp.Body, maxRESTAnswer))
	if err == nil && result != nil {
		err = json.Unmarshal(body, result)
	}
	if err != nil {
		return channel.Uncertain.Errorf("%s: read the answer: %w", call.Step, err)
	}
	return nil
}

func (c Call) request(ctx context.Context) (*http.Request, error) {
	var body []byte
	header := http.Header{}
	if c.Header != nil {
		header = c.Header.Clone()
	}
	switch content := c.Body.(type) {
	case nil:
	case []byte:
		body = content
		header.Set("Content-Type", "application/octet-stream")
	case url.Values:
		body = []byte(content.Encode())
		header.Set("Content-Type", "application/x-www-form-urlencoded")
	default:
		var err error
		if body, err = json.Marshal(content); err != nil {
			return nil, err
		}
		header.Set("Content-Type", "application/json")
	}
	if c.Bearer != "" {
		header.Set("Authorization", "Bearer "+c.Bearer)
	}
	req, err := http.NewRequestWithContext(ctx, c.Method, c.URL, bytes.NewReader(body))
	if err == nil {
		req.Header = header
	}
	return req, err
}
