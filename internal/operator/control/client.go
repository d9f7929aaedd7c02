package control

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"net/url"
	"os"
	"strings"
	"time"

	"github.com/gofrs/flock"

	"pincer/internal/config"
	"pincer/internal/operator"
)

// ErrNotRunning is returned by a Client that cannot open a gateway itself.
var ErrNotRunning = errors.New("the gateway is not running; start it with: pincer gateway")

// A Client reaches the gateway of one state directory.
type Client struct {
	Paths config.Paths
	// Open, if set, opens a gateway in this process. It is called only if none is running.
	Open func() (*operator.Operator, error)
	// Warn, if set, is told what an answer leaves out.
	Warn func(string)
}

// A line is one line of an answer. The last has no step.
type line struct {
	Step      json.RawMessage `json:"step,omitempty"`
	Result    json.RawMessage `json:"response,omitempty"`
	Error     string          `json:"error,omitempty"`
	Omissions []string        `json:"omissions,omitempty"`
}

// answer runs a method with every scope, and passes each line of its answer to write.
func answer(ctx context.Context, op *operator.Operator, method string, params []byte, write func(line)) {
	var last line
	result, err := op.Call(ctx, method, []operator.Scope{operator.Admin}, params, func(step any) {
		if data, err := json.Marshal(step); err == nil {
			write(line{Step: data})
		}
	})
	if err == nil {
		last.Result, err = json.Marshal(result)
	}
	if err != nil {
		last.Error = err.Error()
	}
	last.Omissions = op.Omissions(method)
	write(last)
}

// Call has the running gateway carry out a method or, if there is none, does so here.
func Call[Params, Step, Result any](ctx context.Context, c Client, method operator.Method[Params, Step, Result], params Params) (Result, error) {
	return Follow(ctx, c, method, params, func(Step) {})
}

// Follow is Call, passing each step to show.
func Follow[Params, Step, Result any](ctx context.Context, c Client, method operator.Method[Params, Step, Result], params Params, show func(Step)) (result Result, err error) {
	body, err := json.Marshal(params)
	if err != nil {
		return result, err
	}
	var failure error
	err = c.exchange(ctx, string(method), body, func(l line) {
		for i := 0; i < len(l.Omissions) && c.Warn != nil; i++ {
			c.Warn(l.Omissions[i])
		}
		var step Step
		switch {
		case l.Error != "":
			failure = errors.New(l.Error)
		case l.Step != nil && json.Unmarshal(l.Step, &step) == nil:
			show(step)
		case l.Result != nil:
			failure = json.Unmarshal(l.Result, &result)
		}
	})
	return result, errors.Join(failure, err)
}

func (c Client) exchange(ctx context.Context, method string, params []byte, read func(line)) (err error) {
	if c.Open == nil {
		if running := findRunning(c.Paths); running != nil {
			return running.exchange(ctx, method, params, read)
		}
		return ErrNotRunning
	}
	lock, running, err := claim(ctx, c.Paths)
	if err != nil {
		return err
	} else if running != nil {
		return running.exchange(ctx, method, params, read)
	}
	defer func() { err = errors.Join(err, lock.Release()) }()
	op, err := c.Open()
	if err != nil {
		return err
	}
	answer(ctx, op, method, params, read)
	return op.Close()
}

func (at *endpoint) exchange(ctx context.Context, method string, params []byte, read func(line)) (err error) {
	defer func() {
		if err != nil && ctx.Err() != nil {
			err = context.Cause(ctx)
		} else if err != nil {
			err = fmt.Errorf("the gateway (process %d) did not answer: %w", at.PID, err)
		}
	}()
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, "http://"+at.Address+"/"+url.PathEscape(method), bytes.NewReader(params))
	if err != nil {
		return err
	}
	req.Header.Set("Authorization", "Bearer "+at.Token)
	req.Close = true
	response, err := http.DefaultClient.Do(req)
	if err != nil {
		return err
	}
	defer response.Body.Close()
	if response.StatusCode != http.StatusOK {
		reason, err := io.ReadAll(response.Body)
		return errors.Join(errors.New(strings.TrimSpace(string(reason))), err)
	}
	for lines := json.NewDecoder(response.Body); ; {
		var next line
		if err := lines.Decode(&next); err != nil {
			return err
		}
		read(next)
		if next.Step == nil {
			return nil
		}
	}
}

// findRunning returns a running gateway's endpoint, or nil. It never claims the state directory, and creates nothing there.
func findRunning(paths config.Paths) *endpoint {
	at := readEndpoint(paths)
	// A gateway that was killed leaves its endpoint behind, but not its lock.
	probe := flock.New(paths.Own("lock"), flock.SetFlag(os.O_RDONLY))
	defer probe.Close()
	if at == nil {
		return nil
	} else if free, err := probe.TryRLock(); free || err != nil {
		return nil
	}
	return at
}

// statusWait keeps a frozen gateway from hanging a health check.
const statusWait = 10 * time.Second

// LiveStatus returns how the running gateway is doing, or the zero Report if none is.
func LiveStatus(ctx context.Context, paths config.Paths) (operator.Report, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, statusWait, errors.New("the gateway did not answer in time"))
	defer cancel()
	health, err := Call(ctx, Client{Paths: paths}, operator.Status, operator.None{})
	if errors.Is(err, ErrNotRunning) {
		return operator.Report{}, nil
	}
	return health.Report, err
}
