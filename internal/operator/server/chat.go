package server

import (
	"cmp"
	"context"
	"encoding/base64"
	"errors"
	"fmt"
	"mime"
	"slices"
	"strings"
	"time"
	"unicode"

	"pincer/internal/agent/media"
	"pincer/internal/chat"
	"pincer/internal/gateway"
	"pincer/internal/operator/view"
	"pincer/internal/route"
)

const maxKey = 512

type sendParams struct {
	SessionKey, AgentID, Message, Thinking, IdempotencyKey string

	Deliver     bool
	TimeoutMs   uint32
	Attachments []struct{ FileName, MimeType, Content string }
}

func (s *Server) chatSend(_ context.Context, _ *conn, p sendParams) (object, error) {
	switch {
	// The platforms' events have spaces in their ids, so a key without any cannot pass for one.
	case p.IdempotencyKey == "" || strings.ContainsFunc(p.IdempotencyKey, unicode.IsSpace):
		return nil, errors.New("idempotencyKey must be a new id for each message, without spaces")
	case max(len(p.IdempotencyKey), len(p.SessionKey)) > maxKey:
		return nil, fmt.Errorf("a key can be at most %d bytes long", maxKey)
	case p.Deliver:
		return nil, errors.New(`a WebChat turn never posts to a channel; leave out deliver, or use "pincer agent --deliver"`)
	}
	q := gateway.Question{Text: p.Message, Source: "webchat", ID: p.IdempotencyKey, Agent: p.AgentID, SessionKey: p.SessionKey, Thinking: p.Thinking}
	q.Timeout = time.Duration(p.TimeoutMs) * time.Millisecond
	for _, a := range p.Attachments {
		file, err := decodeFile(a.FileName, a.MimeType, a.Content)
		if err != nil {
			return nil, err
		}
		q.Files = append(q.Files, file)
	}
	key, fresh, err := s.Gateway.Begin(q)
	status := "started"
	if err == nil && !fresh {
		var page view.Page
		page, err = s.Gateway.View().History(view.PageQuery{SessionKey: key, Limit: 1})
		if status = "ok"; slices.Contains(page.ActiveRunIDs, q.ID) {
			status = "in_flight"
		}
	}
	return object{"runId": q.ID, "sessionKey": key, "status": status}, err
}

// decodeFile reads an attachment that is given as base64 or as a data URL.
func decodeFile(name, mimeType, content string) (chat.File, error) {
	if head, rest, ok := strings.Cut(content, ";base64,"); ok && strings.HasPrefix(head, "data:") {
		content = rest
	}
	data, err := base64.StdEncoding.DecodeString(content)
	if err != nil || len(data) == 0 {
		return chat.File{}, errors.New("an attachment must be its bytes in base64, or a data: URL of them; other URLs are not fetched")
	}
	if name == "" {
		extensions, _ := mime.ExtensionsByType(mimeType) // without one, the content decides
		name = "attachment" + cmp.Or(extensions...)
	}
	return *media.NewFile(name, data), nil
}

type abortParams struct{ SessionKey, AgentID, RunID string }

func (s *Server) chatAbort(_ context.Context, _ *conn, p abortParams) (object, error) {
	_, key, err := route.FullKey(s.Gateway.Config(), p.AgentID, p.SessionKey)
	if err != nil {
		return nil, err
	}
	runs, err := s.Gateway.Stop(key, p.RunID)
	return object{"ok": true, "aborted": len(runs) > 0, "runIds": append([]string{}, runs...)}, err
}

func (s *Server) chatHistory(_ context.Context, _ *conn, q view.PageQuery) (view.Page, error) {
	return s.Gateway.View().History(q)
}
