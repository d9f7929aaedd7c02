package mcp

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/modelcontextprotocol/go-sdk/jsonrpc"
	sdk "github.com/modelcontextprotocol/go-sdk/mcp"
)

// lateAnswerWait is how long an answer may take to arrive after its connection has ended.
const lateAnswerWait = 100 * time.Millisecond

// call sends a call at most once.
func (s *server) call(ctx context.Context, name, arguments string) (string, error) {
	arguments = cmp.Or(strings.TrimSpace(arguments), "{}")
	if arguments[0] != '{' || !json.Valid([]byte(arguments)) {
		return "", errors.New("the arguments are not a JSON object; call the tool again with one that fits its schema")
	}
	c, err := s.connect(), errStopped
	if c != nil {
		err = c.await(ctx, startWait)
	}
	if err != nil {
		return "", fmt.Errorf("the MCP server %s is unavailable (%s), so the call did not run; try again later or go on without it", s.Name, s.explain(err))
	}

	result, err := s.send(ctx, c, &sdk.CallToolParams{Name: name, Arguments: json.RawMessage(arguments)})
	if refusal, ok := errors.AsType[*jsonrpc.Error](err); ok && refusal.Code == jsonrpc.CodeInvalidParams {
		return "", fmt.Errorf("the MCP server %s refused the call: %s", s.Name, s.explain(refusal))
	}
	if err != nil {
		c.refresh()
		return "", fmt.Errorf("the call to the MCP server %s failed (%s); it may or may not have taken effect, so check before repeating it", s.Name, s.explain(err))
	}
	if result.NeedsInput() {
		return "", errors.New("the tool wants to ask the user something itself, which is not possible here; go on without it")
	}
	text := s.redactor.Redact(resultText(result))
	if result.IsError {
		return "", errors.New(cmp.Or(text, "the tool failed and gave no reason"))
	}
	return cmp.Or(text, "(no output)"), nil
}

// send returns in time even when a server has stopped reading, which blocks the
// SDK's write until the connection ends.
func (s *server) send(ctx context.Context, c *connection, params *sdk.CallToolParams) (*sdk.CallToolResult, error) {
	ctx, cancel := context.WithTimeoutCause(ctx, s.CallTimeout, fmt.Errorf("it did not answer within %v", s.CallTimeout))
	defer cancel()
	type outcome struct {
		result *sdk.CallToolResult
		err    error
	}
	done := make(chan outcome, 1)
	go func() {
		result, err := c.session.CallTool(ctx, params)
		if err != nil {
			err = cmp.Or(context.Cause(ctx), err)
		}
		done <- outcome{result, err}
	}()
	select {
	case o := <-done:
		return o.result, o.err
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-c.ctx.Done():
	}
	select {
	case o := <-done: // a server may answer and then exit
		return o.result, o.err
	case <-time.After(lateAnswerWait):
		return nil, context.Cause(c.ctx)
	}
}

// resultText returns a result as text, with a placeholder for each image or other binary part.
func resultText(result *sdk.CallToolResult) string {
	var parts []string
	hasText := false
	for _, content := range result.Content {
		switch c := content.(type) {
		case *sdk.TextContent:
			parts, hasText = append(parts, c.Text), true
		case *sdk.ImageContent:
			parts = append(parts, notShown("image", c.MIMEType, c.Data))
		case *sdk.AudioContent:
			parts = append(parts, notShown("audio", c.MIMEType, c.Data))
		case *sdk.ResourceLink:
			parts = append(parts, strings.TrimSpace(fmt.Sprintf("[resource %q at %s] %s", c.Name, c.URI, c.Description)))
		case *sdk.EmbeddedResource:
			if r := c.Resource; r != nil && len(r.Blob) > 0 {
				parts = append(parts, notShown("resource "+r.URI, r.MIMEType, r.Blob))
			} else if r != nil {
				parts = append(parts, "[resource "+r.URI+"]\n"+r.Text)
			}
		default:
			parts = append(parts, "[content of an unknown kind, not shown]")
		}
	}
	// Where there is text, the protocol has it repeat the structured result.
	if !hasText && result.StructuredContent != nil {
		if structured, err := json.Marshal(result.StructuredContent); err == nil {
			parts = append(parts, string(structured))
		}
	}
	return strings.Join(parts, "\n")
}

func notShown(what, mediaType string, data []byte) string {
	return fmt.Sprintf("[%s (%s, %d bytes), not shown]", what, mediaType, len(data))
}
