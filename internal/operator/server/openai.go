package server

import (
	"crypto/rand"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"pincer/internal/intake"
	"pincer/internal/operator"
)

func (s *Server) openAIRoutes() http.Handler {
	mux := http.NewServeMux()
	mux.HandleFunc("POST /v1/chat/completions", s.serveCompletion)
	mux.HandleFunc("GET /v1/models", func(w http.ResponseWriter, _ *http.Request) {
		writeJSON(w, http.StatusOK, object{"object": "list", "data": s.models()})
	})
	mux.HandleFunc("GET /v1/models/{id...}", func(w http.ResponseWriter, r *http.Request) {
		for _, model := range s.models() {
			if model["id"] == r.PathValue("id") {
				writeJSON(w, http.StatusOK, model)
				return
			}
		}
		writeError(w, http.StatusNotFound, errors.New("there is no such model; /v1/models lists them"))
	})
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		if s.access.Load().ChatCompletions {
			mux.ServeHTTP(w, r)
		} else {
			writeError(w, http.StatusNotFound, errors.New("this API is off; set gateway.http.endpoints.chatCompletions.enabled to true"))
		}
	})
}

// models lists the agents, under the names that choose them.
func (s *Server) models() (models []object) {
	ids := []string{"openclaw", "openclaw/default"}
	for _, id := range s.Config().Agents.IDs() {
		ids = append(ids, "openclaw/"+id)
	}
	for _, id := range ids {
		models = append(models, object{"id": id, "object": "model", "created": s.Started.Unix(), "owned_by": "pincer"})
	}
	return models
}

func (s *Server) serveCompletion(w http.ResponseWriter, r *http.Request) {
	body, err := io.ReadAll(http.MaxBytesReader(w, r.Body, maxFrame))
	if _, ok := errors.AsType[*http.MaxBytesError](err); ok {
		writeError(w, http.StatusRequestEntityTooLarge, fmt.Errorf("a request can be at most %d MB", maxFrame>>20))
		return
	}
	var req completionRequest
	var q intake.Question
	if err == nil {
		err = operator.Decode(body, &req)
	}
	if err == nil {
		q, err = req.question(s.View(), r.Header)
	}
	if err != nil {
		writeError(w, http.StatusBadRequest, err)
		return
	}

	c := &completion{w: w, id: "chatcmpl-" + rand.Text(), model: req.Model, created: time.Now().Unix()}
	var result intake.Result
	if req.Stream {
		result, err = s.Stream(r.Context(), q, c.step)
	} else {
		result, err = s.Ask(r.Context(), q)
	}
	usage := object{"prompt_tokens": result.InputTokens, "completion_tokens": result.OutputTokens, "total_tokens": result.InputTokens + result.OutputTokens}
	switch {
	case err != nil && result.SessionKey == "" && r.Context().Err() == nil: // no turn was started
		c.fail(http.StatusBadRequest, errors.New(s.Redactor.Redact(err.Error())))
	case err != nil:
		c.fail(http.StatusBadGateway, err)
	case req.Stream:
		c.finish(usage, req.StreamOptions.IncludeUsage)
	default:
		answer := c.body("chat.completion", object{"index": 0, "message": object{"role": "assistant", "content": result.Text}, "finish_reason": "stop"})
		answer["usage"] = usage
		writeJSON(w, http.StatusOK, answer)
	}
}

// A completion is the answer to one request.
type completion struct {
	w         http.ResponseWriter
	id, model string
	created   int64
	streaming bool
}

func (c *completion) body(kind string, choices ...object) object {
	return object{"id": c.id, "object": kind, "created": c.created, "model": c.model, "choices": append([]object{}, choices...)}
}

// step streams text. A tool's step has none, but shows a proxy that the answer is alive.
func (c *completion) step(step operator.Step) { c.delta(object{"content": step.Text}, nil) }

// delta sends a chunk. The stream starts only with the first, so that an early failure has a status of its own.
func (c *completion) delta(delta object, finishReason any) {
	if !c.streaming {
		c.w.Header().Set("Content-Type", "text/event-stream")
		c.w.Header().Set("Cache-Control", "no-store")
		c.streaming, delta["role"] = true, "assistant"
	}
	c.sendJSON(c.body("chat.completion.chunk", object{"index": 0, "delta": delta, "finish_reason": finishReason}))
}

func (c *completion) finish(usage object, withUsage bool) {
	c.delta(object{}, "stop")
	if withUsage {
		last := c.body("chat.completion.chunk")
		last["usage"] = usage
		c.sendJSON(last)
	}
	c.send([]byte("[DONE]"))
}

func (c *completion) fail(status int, err error) {
	if c.streaming {
		c.sendJSON(errorBody(status, err))
		c.send([]byte("[DONE]"))
		return
	}
	c.w.Header().Set("X-Should-Retry", "false") // or OpenAI's clients would run the turn's tools again
	writeError(c.w, status, err)
}

func (c *completion) sendJSON(event object) {
	data, _ := json.Marshal(event) // it holds only strings and numbers
	c.send(data)
}

// send writes a server-sent event. A failure ends the request's context, and so the turn.
func (c *completion) send(data []byte) {
	response := http.NewResponseController(c.w)
	_ = response.SetWriteDeadline(time.Now().Add(writeTimeout))
	fmt.Fprintf(c.w, "data: %s\n\n", data)
	_ = response.Flush()
	_ = response.SetWriteDeadline(time.Time{})
}
