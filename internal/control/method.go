package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"strings"

	"pincer/internal/config"
	"pincer/internal/gateway"
)

// What can be asked of a gateway.
var (
	Ask             = define("ask", (*gateway.Gateway).Ask)
	Send            = define("send", (*gateway.Gateway).Send)
	Deliveries      = define("deliveries", (*gateway.Gateway).Deliveries)
	Retry           = define("retry", (*gateway.Gateway).Retry)
	Discard         = define("discard", (*gateway.Gateway).Discard)
	PairingRequests = define("pairing-requests", (*gateway.Gateway).PairingRequests)
	Approve         = define("approve", (*gateway.Gateway).Approve)
	Revoke          = define("revoke", (*gateway.Gateway).Revoke)
	Status          = define("status", (*gateway.Gateway).Status)
	Why             = define("why", (*gateway.Gateway).Why)
)

var handlers = map[string]func(*gateway.Gateway, http.ResponseWriter, *http.Request){}

// A Method is a request that runs the same whether or not a gateway is running.
type Method[Request, Response any] struct {
	path string
	run  func(*gateway.Gateway, context.Context, Request) (Response, error)
}

func define[Request, Response any](name string, run func(*gateway.Gateway, context.Context, Request) (Response, error)) Method[Request, Response] {
	m := Method[Request, Response]{"/" + name, run}
	handlers[m.path] = m.serve
	return m
}

func (m Method[Request, Response]) serve(g *gateway.Gateway, w http.ResponseWriter, r *http.Request) {
	var request Request
	var response Response
	body, err := io.ReadAll(r.Body) // to its end, or a caller that hangs up would go unnoticed
	if err == nil {
		err = json.Unmarshal(body, &request)
	}
	if err == nil {
		response, err = m.run(g, r.Context(), request)
	}
	if err != nil {
		http.Error(w, err.Error(), http.StatusUnprocessableEntity)
		return
	}
	_ = json.NewEncoder(w).Encode(response) // it fails only if the caller has gone
}

// A Client reaches the gateway of one state directory.
type Client struct {
	Paths config.Paths
	// Open opens a gateway in this process. It is called only if none is running.
	Open func() (*gateway.Gateway, error)
}

// Call has the running gateway carry out a request or, if there is none, does so here.
func (m Method[Request, Response]) Call(ctx context.Context, c Client, request Request) (response Response, err error) {
	lock, running, err := claim(ctx, c.Paths)
	if err != nil {
		return response, err
	} else if running != nil {
		err = running.call(ctx, m.path, request, &response)
		return response, err
	}
	defer func() { err = errors.Join(err, lock.Release()) }()
	g, err := c.Open()
	if err != nil {
		return response, err
	}
	response, err = m.run(g, ctx, request)
	return response, errors.Join(err, g.Close())
}

func (e *endpoint) call(ctx context.Context, path string, request, response any) error {
	body, err := json.Marshal(request)
	if err != nil {
		return err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+e.Address+path, bytes.NewReader(body))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+e.Token)
	req.Close = true
	answer, err := http.DefaultClient.Do(req)
	if ctx.Err() != nil {
		return context.Cause(ctx)
	} else if err != nil {
		return fmt.Errorf("the gateway (process %d) did not answer: %w", e.PID, err)
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		reason, err := io.ReadAll(answer.Body)
		return errors.Join(errors.New(strings.TrimSpace(string(reason))), err)
	}
	return json.NewDecoder(answer.Body).Decode(response)
}
