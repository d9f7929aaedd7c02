// Package wire holds the plumbing that several adapters need.
package wire

import (
	"context"
	"errors"
	"fmt"
	"net"
	"net/http"
	"net/http/httptrace"
	"net/url"
	"strconv"
	"sync/atomic"
	"time"

	"pincer/internal/channel"
	"pincer/internal/support/proxy"
)

// NoRedirects is a client's CheckRedirect that makes a credential go only where it is sent.
func NoRedirects(*http.Request, []*http.Request) error { return http.ErrUseLastResponse }

// NewClient returns a client that follows no redirect.
func NewClient() *http.Client {
	const connectTimeout = 15 * time.Second
	return &http.Client{
		CheckRedirect: NoRedirects,
		Transport: &http.Transport{
			Proxy:               proxy.FromEnvironment,
			DialContext:         (&net.Dialer{Timeout: connectTimeout}).DialContext,
			TLSHandshakeTimeout: connectTimeout,
			MaxIdleConnsPerHost: 64,
			// Servers commonly hang up after a minute, and a send that races with that is Uncertain.
			IdleConnTimeout:   50 * time.Second,
			ForceAttemptHTTP2: true,
			HTTP2:             &http.HTTP2Config{SendPingTimeout: 30 * time.Second},
		},
	}
}

// A Progress knows whether a request may have reached the server.
type Progress struct{ connected atomic.Bool }

// Watch returns the context to make the request with.
func (p *Progress) Watch(ctx context.Context) context.Context {
	// The transport asks for a second connection only if the server cannot have acted on the first.
	return httptrace.WithClientTrace(ctx, &httptrace.ClientTrace{
		GetConn: func(string) { p.connected.Store(false) },
		GotConn: func(httptrace.GotConnInfo) { p.connected.Store(true) },
	})
}

// Unanswered classifies a request that got no answer.
func (p *Progress) Unanswered() channel.Failure {
	if p.connected.Load() {
		return channel.Uncertain
	}
	return channel.Temporary
}

// WithoutURL strips the address, which may hold a credential, from a client's error.
func WithoutURL(err error) error {
	if withURL, ok := errors.AsType[*url.Error](err); ok {
		return withURL.Err
	}
	return err
}

// StatusError classifies an answer that is no success by its status and Retry-After alone.
func StatusError(step string, resp *http.Response) *channel.Error {
	failure := &channel.Error{Kind: channel.Permanent, Err: fmt.Errorf("%s: HTTP status %d", step, resp.StatusCode), RetryAfter: RetryAfter(resp.Header)}
	switch status := resp.StatusCode; {
	case status == http.StatusUnauthorized:
		failure.Kind = channel.Unauthorized
	case status == http.StatusTooManyRequests, status == http.StatusRequestTimeout, status == http.StatusServiceUnavailable:
		failure.Kind = channel.Temporary
	case status >= http.StatusInternalServerError:
		failure.Kind = channel.Uncertain
	}
	return failure
}

// RetryAfter returns the pause that an answer asks for in seconds, or zero.
func RetryAfter(header http.Header) time.Duration {
	seconds, err := strconv.ParseUint(header.Get("Retry-After"), 10, 24)
	if err != nil {
		return 0
	}
	return time.Duration(seconds) * time.Second
}
