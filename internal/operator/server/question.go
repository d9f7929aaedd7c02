package server

import (
	"cmp"
	"crypto/sha256"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"slices"
	"strings"

	"github.com/google/uuid"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/intake"
	"pincer/internal/operator"
	"pincer/internal/operator/view"
)

// maxImages is as many as one turn takes.
const maxImages = 10

type completionRequest struct {
	Model, User     string
	Messages        []completionMessage
	Stream          bool
	N               int
	ReasoningEffort string `json:"reasoning_effort"`
	StreamOptions   struct {
		IncludeUsage bool `json:"include_usage"`
	} `json:"stream_options"`
	ResponseFormat   struct{ Type string } `json:"response_format"`
	Tools, Functions []json.RawMessage
	ToolChoice       any `json:"tool_choice"`
}

type completionMessage struct {
	Role    string
	Content content
}

// content is a message's text and images, given as a string or as parts.
type content struct {
	text   string
	images []chat.File
}

func (c *content) UnmarshalJSON(data []byte) error {
	if data[0] != '[' {
		return json.Unmarshal(data, &c.text)
	}
	var parts []struct {
		Type, Text string
		Image      struct{ URL string } `json:"image_url"`
	}
	if err := json.Unmarshal(data, &parts); err != nil {
		return err
	}
	var texts []string
	for _, part := range parts {
		switch part.Type {
		case "text":
			texts = append(texts, part.Text)
		case "image_url":
			image, err := operator.DecodeFile("image", "", part.Image.URL)
			if err != nil {
				return err
			}
			c.images = append(c.images, image)
		default:
			return fmt.Errorf("a content part must be text or image_url, not %.40q", part.Type)
		}
	}
	c.text = strings.Join(texts, "\n")
	return nil
}

func (req *completionRequest) check() error {
	switch {
	case len(req.Tools)+len(req.Functions) > 0 && req.ToolChoice != "none":
		return errors.New("the agent runs its own tools and cannot call the client's; leave out tools, or offer them through mcp.servers")
	case req.N > 1:
		return errors.New("n must be 1")
	case cmp.Or(req.ResponseFormat.Type, "text") != "text":
		return errors.New("response_format must be text; ask for the format in a message")
	case len(req.Messages) == 0 || req.Messages[len(req.Messages)-1].Role != "user":
		return errors.New("messages must end with one whose role is user")
	}
	return nil
}

// question turns a request into a local turn.
func (req *completionRequest) question(sessions view.Reader, header http.Header) (q intake.Question, err error) {
	if err := req.check(); err != nil {
		return q, err
	}
	q = intake.Question{
		Agent: header.Get("X-Openclaw-Agent-Id"), SessionKey: cmp.Or(header.Get("X-Openclaw-Session-Key"), userSession(req.User)),
		Model: header.Get("X-Openclaw-Model"), Source: config.AgentID(cmp.Or(header.Get("X-Openclaw-Message-Channel"), "api")), Thinking: req.ReasoningEffort,
	}
	if q.Thinking == "none" {
		q.Thinking = "off"
	}
	if len(q.SessionKey) > operator.MaxKey {
		return q, fmt.Errorf("a session key can be at most %d bytes long", operator.MaxKey)
	}
	if q.Agent == "" {
		if q.Agent, err = agentOfModel(req.Model); err != nil {
			return q, err
		}
	}
	past, err := sessions.History(view.PageQuery{AgentID: q.Agent, SessionKey: q.SessionKey, Limit: 1})
	if err != nil {
		return q, err
	}

	var system, earlier []string
	last := req.Messages[len(req.Messages)-1].Content
	for _, m := range req.Messages[:len(req.Messages)-1] {
		if m.Role == "system" || m.Role == "developer" {
			system = append(system, m.Content.text)
		} else if len(past.Messages) == 0 { // otherwise the session is the record
			earlier, q.Files = append(earlier, fmt.Sprintf("%.20q: %q", m.Role, m.Content.text)), append(q.Files, m.Content.images...)
		}
	}
	room := max(maxImages-len(last.images), 0)
	q.Text, q.Instructions, q.Files = last.text, strings.Join(system, "\n\n"), slices.Concat(q.Files[max(len(q.Files)-room, 0):], last.images)
	if len(earlier) > 0 {
		q.Text = "The conversation so far:\n" + strings.Join(earlier, "\n") + "\n\nThe new message:\n" + q.Text
	}
	if len(q.Instructions) > intake.MaxText {
		return q, fmt.Errorf("the system messages are longer than the limit of %d bytes", intake.MaxText)
	}
	return q, nil
}

// userSession names a user's session or, for no user, a new one. Keys ignore
// case, so an id that a key could not tell from another is hashed.
func userSession(user string) string {
	if user == "" {
		return "openai:" + uuid.NewString()
	} else if len(user) > 128 || user != strings.ToLower(strings.TrimSpace(user)) {
		return fmt.Sprintf("openai-user-hash:%.16x", sha256.Sum256([]byte(user)))
	}
	return "openai-user:" + user
}

// agentOfModel returns the agent that a model's name chooses, or "" for the default.
func agentOfModel(model string) (string, error) {
	if model == "" || model == "openclaw" || model == "openclaw/default" {
		return "", nil
	}
	for _, prefix := range []string{"openclaw/", "openclaw:", "agent:"} {
		if agent, ok := strings.CutPrefix(model, prefix); ok {
			return agent, nil
		}
	}
	return "", fmt.Errorf(`the model %.100q names no agent; use "openclaw" or "openclaw/<agent>", and the header x-openclaw-model to choose the agent's model`, model)
}
