package telegram

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"strings"
	"sync"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/support/secret"
)

const (
	// idleConns lets every chat of a busy gateway keep its connection.
	idleConns = 512
	// maxAnswer has room for a full batch of the largest updates.
	maxAnswer = 64 << 20
	// maxPooledBuffer keeps one large answer from pinning its memory.
	maxPooledBuffer = 256 << 10
)

var answerBuffers = sync.Pool{New: func() any { return new(bytes.Buffer) }}

// A client makes Bot API calls. Its errors are classified and hold no credential.
type client struct {
	// transport is used without an http.Client, which would follow redirects and
	// put the URL, and so the token, in its errors.
	transport http.RoundTripper
	methodURL string
	fileURL   string
	timeout   time.Duration
	redactor  secret.Redactor
}

func newClient(s *Settings) *client {
	transport := wire.NewClient().Transport.(*http.Transport)
	transport.MaxIdleConnsPerHost, transport.DisableCompression = idleConns, true
	transport.HTTP2.SendPingTimeout = pollWait + 5*time.Second // a quiet poll needs no ping
	botPath := "/bot" + url.PathEscape(s.token()) + "/"
	c := &client{
		transport: transport,
		methodURL: s.apiRoot() + botPath,
		fileURL:   s.apiRoot() + "/file" + botPath,
		timeout:   time.Duration(s.TimeoutSeconds) * time.Second,
	}
	_, key, _ := strings.Cut(s.token(), ":")
	c.redactor.Add(secret.Value(s.token()), secret.Value(key), secret.Value(s.webhookSecret()))
	if proxy := wire.Proxy(s.Proxy); proxy != nil {
		transport.Proxy = http.ProxyURL(proxy)
		password, _ := proxy.User.Password()
		c.redactor.Add(secret.Value(password))
	}
	return c
}

func (c *client) closeIdle() {
	if transport, ok := c.transport.(*http.Transport); ok {
		transport.CloseIdleConnections()
	}
}

// A request is one encoded call.
type request struct {
	method      string
	contentType string
	body        []byte
	timeout     time.Duration
}

func (c *client) jsonRequest(method string, params any) request {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(params) // parameters are strings, integers and booleans
	return request{method: method, contentType: "application/json", body: body.Bytes(), timeout: c.timeout}
}

// call makes a call with JSON parameters and decodes its result, unless that is nil.
func (c *client) call(ctx context.Context, method string, params, result any) error {
	return c.do(ctx, c.jsonRequest(method, params), result)
}

// do returns a *json.UnmarshalTypeError, wrapped, if only part of result could be filled.
func (c *client) do(ctx context.Context, req request, result any) error {
	ctx, cancel := context.WithTimeout(ctx, req.timeout)
	defer cancel()
	resp, err := c.post(ctx, req)
	if err != nil {
		return err
	}
	defer resp.Body.Close()

	buffer := answerBuffers.Get().(*bytes.Buffer)
	defer func() {
		if buffer.Cap() <= maxPooledBuffer {
			buffer.Reset()
			answerBuffers.Put(buffer)
		}
	}()
	_, readErr := buffer.ReadFrom(io.LimitReader(resp.Body, maxAnswer))
	if resp.StatusCode != http.StatusOK {
		return c.refusal(req.method, resp, buffer.Bytes())
	}
	if result == nil && bytes.HasPrefix(buffer.Bytes(), []byte(`{"ok":true`)) {
		return nil
	}
	if readErr != nil {
		return c.failure(channel.Uncertain, req.method, readErr)
	}
	answer := struct {
		OK     bool `json:"ok"`
		Result any  `json:"result"`
	}{Result: result}
	err = json.Unmarshal(buffer.Bytes(), &answer)
	if !answer.OK {
		return c.refusal(req.method, resp, buffer.Bytes())
	}
	if err != nil {
		return c.failure(channel.Temporary, req.method, err)
	}
	return nil
}

func (c *client) post(ctx context.Context, req request) (*http.Response, error) {
	var progress wire.Progress
	httpReq, err := http.NewRequestWithContext(progress.Watch(ctx), http.MethodPost, c.methodURL+req.method, bytes.NewReader(req.body))
	if err != nil {
		return nil, c.failure(channel.Permanent, req.method, err)
	}
	httpReq.Header["Content-Type"] = []string{req.contentType}
	resp, err := c.transport.RoundTrip(httpReq)
	if err != nil {
		return nil, c.failure(progress.Unanswered(), req.method, err)
	}
	return resp, nil
}

// failure keeps err in the chain only if it holds no credential.
func (c *client) failure(kind channel.Failure, step string, err error) *channel.Error {
	if clean := c.redactor.Redact(err.Error()); clean != err.Error() {
		err = errors.New(clean)
	}
	return &channel.Error{Kind: kind, Err: fmt.Errorf("%s: %w", step, err)}
}
