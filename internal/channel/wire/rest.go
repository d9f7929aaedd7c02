package wire

import (
	"bytes"
	"context"
	"encoding/json"
	"io"
	"maps"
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
	Header            http.Header // it overrides what Bearer and Body imply
	// Body is sent as it is if it is []byte, as a form if it is url.Values, and otherwise as JSON.
	Body any
}

// Open returns the answer to a call that succeeded, for the caller to read and close.
func (r REST) Open(ctx context.Context, call Call) (*http.Response, error) {
	resp, err := Do(ctx, r.HTTP, call)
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

// Do makes a call and returns the answer, whatever its status. An error never names the URL.
func Do(ctx context.Context, client *http.Client, call Call) (*http.Response, error) {
	var progress Progress
	req, err := call.request(progress.Watch(ctx))
	if err != nil {
		return nil, channel.Permanent.Errorf("%s: %w", call.Step, WithoutURL(err))
	}
	resp, err := client.Do(req)
	if err != nil {
		return nil, progress.Unanswered().Errorf("%s: %w", call.Step, WithoutURL(err))
	}
	return resp, nil
}

func (c Call) request(ctx context.Context) (*http.Request, error) {
	body, contentType, err := encode(c.Body)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, c.Method, c.URL, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	if contentType != "" {
		req.Header.Set("Content-Type", contentType)
	}
	if c.Bearer != "" {
		req.Header.Set("Authorization", "Bearer "+c.Bearer)
	}
	maps.Copy(req.Header, c.Header)
	return req, nil
}

func encode(content any) (body []byte, contentType string, err error) {
	switch content := content.(type) {
	case nil:
		return nil, "", nil
	case []byte:
		return content, "application/octet-stream", nil
	case url.Values:
		return []byte(content.Encode()), "application/x-www-form-urlencoded", nil
	}
	body, err = json.Marshal(content)
	return body, "application/json", err
}
