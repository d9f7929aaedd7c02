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
	Login           = defineWithSteps("login", (*gateway.Gateway).Login)
	Logout          = define("logout", (*gateway.Gateway).Logout)
	Status          = define("status", (*gateway.Gateway).Status)
	Why             = define("why", (*gateway.Gateway).Why)
)

var handlers = map[string]func(*gateway.Gateway, http.ResponseWriter, *http.Request){}

// A Method is a request that runs the same whether or not a gateway is
// running. It may report steps before it gives its response.
type Method[Request, Step, Response any] struct {
	path string
	run  func(*gateway.Gateway, context.Context, Request, func(Step)) (Response, error)
}

// A line is one line of an answer. The last has no step.
type line[Step, Response any] struct {
	Step     *Step    `json:"step,omitempty"`
	Response Response `json:"response,omitzero"`
	Error    string   `json:"error,omitempty"`
}

func defineWithSteps[Request, Step, Response any](
	name string, run func(*gateway.Gateway, context.Context, Request, func(Step)) (Response, error),
) Method[Request, Step, Response] {
	m := Method[Request, Step, Response]{"/" + name, run}
	handlers[m.path] = m.serve
	return m
}

func define[Request, Response any](name string, run func(*gateway.Gateway, context.Context, Request) (Response, error)) Method[Request, struct{}, Response] {
	return defineWithSteps(name, func(g *gateway.Gateway, ctx context.Context, request Request, _ func(struct{})) (Response, error) {
		return run(g, ctx, request)
	})
}

func (m Method[Request, Step, Response]) serve(g *gateway.Gateway, w http.ResponseWriter, r *http.Request) {
	var request Request
	var last line[Step, Response]
	// A write fails only if the caller has gone, which also ends the request's context.
	lines := json.NewEncoder(w)
	body, err := io.ReadAll(r.Body) // to its end, or that would go unnoticed
	if err == nil {
		err = json.Unmarshal(body, &request)
	}
	if err == nil {
		last.Response, err = m.run(g, r.Context(), request, func(step Step) {
			_ = lines.Encode(line[Step, Response]{Step: &step})
			_ = http.NewResponseController(w).Flush()
		})
	}
	if err != nil {
		last.Error = g.Redact(err.Error())
	}
	_ = lines.Encode(last)
}

// A Client reaches the gateway of one state directory.
type Client struct {
	Paths config.Paths
	// Open opens a gateway in this process. It is called only if none is running.
	Open func() (*gateway.Gateway, error)
}

// Call has the running gateway carry out a request or, if there is none, does so here.
func (m Method[Request, Step, Response]) Call(ctx context.Context, c Client, request Request) (Response, error) {
	return m.Follow(ctx, c, request, func(Step) {})
}

// Follow is Call, passing each step to show.
func (m Method[Request, Step, Response]) Follow(ctx context.Context, c Client, request Request, show func(Step)) (response Response, err error) {
	lock, running, err := claim(ctx, c.Paths)
	if err != nil {
		return response, err
	} else if running != nil {
		last, err := m.callRemote(ctx, running, request, show)
		switch {
		case err != nil && ctx.Err() != nil:
			return response, context.Cause(ctx)
		case err != nil:
			return response, fmt.Errorf("the gateway (process %d) did not answer: %w", running.PID, err)
		case last.Error != "":
			return response, errors.New(last.Error)
		}
		return last.Response, nil
	}
	defer func() { err = errors.Join(err, lock.Release()) }()
	g, err := c.Open()
	if err != nil {
		return response, err
	}
	response, err = m.run(g, ctx, request, show)
	return response, errors.Join(err, g.Close())
}

func (m Method[Request, Step, Response]) callRemote(ctx context.Context, at *endpoint, request Request, show func(Step)) (*line[Step, Response], error) {
	body, err := json.Marshal(request)
	if err != nil {
		return nil, err
	}
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+at.Address+m.path, bytes.NewReader(body))
	if err != nil {
		return nil, err
	}
	req.Header.Set("Authorization", "Bearer "+at.Token)
	req.Close = true
	answer, err := http.DefaultClient.Do(req)
	if err != nil {
		return nil, err
	}
	defer answer.Body.Close()
	if answer.StatusCode != http.StatusOK {
		reason, err := io.ReadAll(answer.Body)
		return nil, errors.Join(errors.New(strings.TrimSpace(string(reason))), err)
	}
	for lines := json.NewDecoder(answer.Body); ; {
		var next line[Step, Response]
		if err := lines.Decode(&next); err != nil || next.Step == nil {
			return &next, err
		}
		show(*next.Step)
	}
}
