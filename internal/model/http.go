package model

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	fastjson "github.com/segmentio/encoding/json"

	"pincer/internal/config"
)

const (
	// maxResponse bounds a stream, whose framing is many times the size of its text.
	maxResponse = 256 << 20
	// drainTimeout is how long a finished stream gets to close, so that its connection can be reused.
	drainTimeout = 100 * time.Millisecond
)

// NewHTTPClient returns a client suited to hundreds of calls at once.
func NewHTTPClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 0, 512
	transport.WriteBufferSize = 1024 // each call holds one, and bodies bypass it
	return &http.Client{
		Transport: transport,
		// A redirect could carry the conversation and custom key headers to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// A Call is a request that the provider has accepted. Reading it fails once
// the provider has added nothing to its answer for too long.
type Call struct {
	ctx      context.Context
	cancel   context.CancelCauseFunc
	response *http.Response
	body     io.Reader
	silence  time.Duration
	watchdog *time.Timer
}

// Bearer returns the header that carries a provider's key, if it has one.
func Bearer(provider *config.Provider) http.Header {
	if provider.Key == "" {
		return http.Header{}
	}
	return http.Header{"Authorization": {"Bearer " + string(provider.Key)}}
}

// Post sends payload as JSON, and has read consume the answer. The encoder is chosen for
// its speed on long texts. It does not know omitzero, so an optional struct must be a pointer,
// and it does not refuse every RawMessage that is invalid.
func Post(ctx context.Context, client *http.Client, provider *config.Provider, url string, header http.Header, payload any, read func(*Call) error) error {
	var body bytes.Buffer
	encoder := fastjson.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(payload); err != nil {
		return &Error{Err: err}
	}
	header.Set("Content-Type", "application/json")
	call, err := Send(ctx, client, provider, url, header, &body)
	if err == nil {
		defer call.Close()
		err = read(call)
	}
	return advised(provider, err)
}

// Send posts body to one of a provider's addresses. The provider's own headers are added to header, and override it.
func Send(ctx context.Context, client *http.Client, provider *config.Provider, url string, header http.Header, body *bytes.Buffer) (*Call, error) {
	c := &Call{silence: provider.Silence}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	c.watchdog = time.AfterFunc(c.silence, func() {
		// It is not Temporary: trying again at once would keep the chat waiting as long again.
		err := fmt.Errorf("the provider sent nothing of an answer for %v; if it is only slow, raise models.providers.%s.timeoutSeconds", provider.Silence, provider.ID)
		c.cancel(&Error{Err: err, Fault: Down})
	})
	req, err := http.NewRequestWithContext(c.ctx, http.MethodPost, url, body)
	if err != nil {
		c.Close()
		return nil, &Error{Err: err, Fault: BadAddress}
	}
	req.Header = header
	for name, value := range provider.Headers {
		header.Set(name, string(value))
	}
	if c.response, err = client.Do(req); err != nil { //nolint:bodyclose // Close does
		err = c.connectionError(err)
		c.Close()
		return nil, err
	}
	c.body = &gatherer{stream: io.LimitReader(c.response.Body, maxResponse)}
	if c.response.StatusCode != http.StatusOK {
		defer c.Close()
		return nil, c.statusError()
	}
	return c, nil
}

func (c *Call) Read(p []byte) (int, error) {
	n, err := c.body.Read(p)
	if err != nil && !errors.Is(err, io.EOF) {
		err = c.connectionError(err)
	}
	return n, err
}

// Close ends the call.
func (c *Call) Close() {
	c.watchdog.Stop()
	if c.response != nil {
		c.response.Body.Close()
	}
	c.cancel(nil)
}

func (c *Call) drain() {
	c.watchdog.Reset(drainTimeout)
	_, _ = io.Copy(io.Discard, c.response.Body) // the answer is complete even if this fails
}

// connectionError says why a connection failed. If the caller ended the call, that is no *Error.
func (c *Call) connectionError(err error) error {
	if cause := context.Cause(c.ctx); cause != nil {
		return cause
	}
	return unreachable(err)
}

func (c *Call) statusError() error {
	body, _ := io.ReadAll(io.LimitReader(c.body, 4<<10)) // without a body, the status is still reported
	failure := classify(c.response.StatusCode, c.response.Status, strings.Join(strings.Fields(string(body)), " "))
	after := c.response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(after, 64); err == nil {
		failure.RetryAfter = time.Duration(min(seconds, 86400) * float64(time.Second))
	} else if date, err := http.ParseTime(after); err == nil {
		failure.RetryAfter = time.Until(date)
	}
	return failure
}
