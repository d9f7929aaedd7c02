package model

import (
	"bufio"
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strconv"
	"strings"
	"time"

	"pincer/internal/config"
	"pincer/internal/support/jsonsize"
	"pincer/internal/support/sse"
)

const (
	// maxResponse bounds a stream, whose framing is many times the size of its text.
	maxResponse = 256 << 20
	maxEvent    = 16 << 20
	// drainTimeout is how long a finished stream gets to close, so that its connection can be reused.
	drainTimeout = 100 * time.Millisecond
)

// NewHTTPClient returns a client suited to hundreds of calls at once.
func NewHTTPClient() *http.Client {
	transport := http.DefaultTransport.(*http.Transport).Clone()
	transport.MaxIdleConns, transport.MaxIdleConnsPerHost = 0, 512
	return &http.Client{
		Transport: transport,
		// A redirect could carry the conversation and custom key headers to another host.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}
}

// A Call is a request that the provider has accepted. Reading it fails once
// the provider has been silent for too long.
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

// Post sends payload as JSON, and has read consume the answer.
func Post(ctx context.Context, client *http.Client, provider *config.Provider, url string, header http.Header, payload any, read func(*Call) error) error {
	var body bytes.Buffer
	encoder := json.NewEncoder(&body)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(payload); err != nil {
		return err
	}
	header.Set("Content-Type", "application/json")
	call, err := Send(ctx, client, provider, url, header, &body)
	if err != nil {
		return err
	}
	defer call.Close()
	return read(call)
}

// Send posts body to one of a provider's addresses. The provider's own headers are added to header, and override it.
func Send(ctx context.Context, client *http.Client, provider *config.Provider, url string, header http.Header, body *bytes.Buffer) (*Call, error) {
	c := &Call{silence: provider.Silence}
	c.ctx, c.cancel = context.WithCancelCause(ctx)
	c.watchdog = time.AfterFunc(c.silence, func() {
		c.cancel(fmt.Errorf("the provider sent nothing for %v; if it is only slow, raise models.providers.%s.timeoutSeconds", provider.Silence, provider.ID))
	})
	req, err := http.NewRequestWithContext(c.ctx, http.MethodPost, url, body)
	if err != nil {
		c.Close()
		return nil, err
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
	c.body = io.LimitReader(c.response.Body, maxResponse)
	if c.response.StatusCode != http.StatusOK {
		defer c.Close()
		return nil, c.statusError()
	}
	return c, nil
}

func (c *Call) Read(p []byte) (int, error) {
	n, err := c.body.Read(p)
	c.watchdog.Reset(c.silence)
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

// Streamed reports whether the provider answered with events. Some ignore
// the request to stream, and their Content-Type is unreliable.
func (c *Call) Streamed() bool {
	buffered := bufio.NewReaderSize(c.body, 16)
	c.body = buffered
	start, _ := buffered.Peek(4) // the next read returns any error again
	return !bytes.HasPrefix(bytes.TrimSpace(start), []byte("{"))
}

// Events passes the data of each server-sent event to handle, until that
// reports the end of the answer or the stream runs out.
func (c *Call) Events(handle func(data []byte) (end bool, err error)) error {
	events := sse.NewReader(c, maxEvent)
	for {
		data, readErr := events.Advance()
		if len(data) > 0 {
			end, err := handle(data)
			if err != nil && readErr == nil { // otherwise the last event was only cut short
				return err
			}
			if end {
				c.drain()
				return nil
			}
		}
		switch {
		case readErr == nil:
		case errors.Is(readErr, io.EOF):
			return nil
		case errors.Is(readErr, sse.ErrTooLarge):
			return Garbled("a stream of events", fmt.Errorf("one is larger than %d MiB", maxEvent>>20))
		default:
			return readErr
		}
	}
}

// Lines is Events for a stream that has one JSON value on each line.
func (c *Call) Lines(handle func(data []byte) (end bool, err error)) error {
	for lines := json.NewDecoder(c); ; {
		var line json.RawMessage
		err := lines.Decode(&line)
		if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return nil
		} else if _, garbled := errors.AsType[*json.SyntaxError](err); garbled {
			return Garbled("JSON", err)
		} else if err != nil {
			return err
		}
		if end, err := handle(line); err != nil {
			return err
		} else if end {
			c.drain()
			return nil
		}
	}
}

// Decode reads one event into target. Want describes the expected event, for the error.
func Decode(data []byte, target any, want string) error {
	if err := jsonsize.Unmarshal(data, target); err != nil {
		return Garbled(want, err)
	}
	return nil
}

func (c *Call) drain() {
	c.watchdog.Reset(drainTimeout)
	_, _ = io.Copy(io.Discard, c.body) // the answer is complete even if this fails
}

// connectionError classifies a failure of the connection. A timeout is not retried: the
// next try would keep the chat waiting as long again.
func (c *Call) connectionError(err error) error {
	if cause := context.Cause(c.ctx); cause != nil {
		return cause
	}
	return &Error{Err: err, Temporary: true, Fault: Down}
}

func (c *Call) statusError() error {
	body, _ := io.ReadAll(io.LimitReader(c.body, 4<<10)) // without a body, the status is still reported
	status := c.response.StatusCode
	message := c.response.Status + ": " + strings.Join(strings.Fields(string(body)), " ")
	failure := Refused(message)
	failure.Temporary = status == http.StatusRequestTimeout || status == http.StatusTooManyRequests || status >= 500
	failure.Overflow = failure.Overflow && status != http.StatusTooManyRequests || status == http.StatusRequestEntityTooLarge
	if failure.Overflow || outOfQuota(message) {
		failure.Temporary = false
	} else if cause := refusedPart(message); cause != nil && !failure.Temporary && status != http.StatusUnauthorized {
		failure.Err = fmt.Errorf("%w: %w", cause, failure.Err)
	}
	failure.Fault = faultOf(status, failure)
	after := c.response.Header.Get("Retry-After")
	if seconds, err := strconv.ParseFloat(after, 64); err == nil {
		failure.RetryAfter = time.Duration(min(seconds, 86400) * float64(time.Second))
	} else if date, err := http.ParseTime(after); err == nil {
		failure.RetryAfter = time.Until(date)
	}
	return failure
}

func faultOf(status int, failure *Error) Fault {
	switch {
	case failure.Overflow:
	case status == http.StatusPaymentRequired || outOfQuota(failure.Error()):
		return NoBalance
	case status == http.StatusUnauthorized:
		return BadKey
	case status == http.StatusNotFound:
		return BadName
	case status == http.StatusTooManyRequests:
		return Throttled
	case failure.Temporary:
		return Down
	}
	return ""
}
