package gateway

import (
	"context"
	"fmt"
	"runtime/debug"
	"slices"
	"strings"

	"pincer/internal/agent/tool"
	"pincer/internal/agent/tool/files"
	"pincer/internal/agent/tool/memory"
	"pincer/internal/agent/tool/policy"
	"pincer/internal/agent/tool/shell"
	"pincer/internal/agent/tool/web"
	"pincer/internal/agent/workspace"
	"pincer/internal/config"
	"pincer/internal/model"
	"pincer/internal/store"
	"pincer/internal/support/clip"
)

// builtinTools lists every tool of pincer's own that a config makes possible.
func (g *Gateway) builtinTools(cfg *config.Config) []tool.Tool {
	return slices.Concat(
		files.Tools(), []tool.Tool{shell.Tool()}, web.Tools(cfg), memory.Tools(),
		[]tool.Tool{g.messageTool(), g.scheduler.Tool(), g.statusTool()},
	)
}

// toolsFor returns the tools that a turn may use. The model is shown no other, and can run no other.
func (g *Gateway) toolsFor(ctx context.Context, snap *snapshot, caller *tool.Caller) []tool.Tool {
	var allowed []tool.Tool
	external := g.mcp.Tools(ctx, snap.Config, func(server string) bool { return policy.AllowsMCP(caller, server) })
	for _, offered := range [][]tool.Tool{snap.tools(), external} {
		for _, x := range offered {
			off := !caller.Agent.Workspace.MemorySearch && (x.Name == "memory_search" || x.Name == "memory_get")
			if !off && policy.Allows(caller, x.Name) {
				allowed = append(allowed, x)
			}
		}
	}
	return allowed
}

// useTool runs one call. Whatever goes wrong becomes a result that the model can act on.
func (t *turn) useTool(ctx context.Context, call model.ToolCall, room int) store.Message {
	t.tell(ToolStarted, call.Name, false)
	text, err := t.runTool(ctx, call)
	t.tell(ToolEnded, call.Name, err != nil)
	if err != nil {
		t.g.log.Info("tool failed", "session", t.session.Key, "tool", call.Name, "error", err)
		text = strings.TrimSpace(text + "\nError: " + err.Error())
	}
	text = t.g.credentials.Redact(strings.ToValidUTF8(text, "\ufffd"))
	if kept := clip.Lines(text, min(tool.MaxOutput+1024, max(room/4, 1024))); len(kept) < len(text) {
		text = fmt.Sprintf("%s\n[%d more bytes were cut off. Ask for less at a time.]", kept, len(text)-len(kept))
	}
	if text == "" {
		text = "(no output)"
	}
	return store.Message{Role: store.ToolResult, Text: text, Details: store.Details{CallID: call.ID, Failed: err != nil}}
}

func (t *turn) runTool(ctx context.Context, call model.ToolCall) (text string, err error) {
	i := slices.IndexFunc(t.tools, func(x tool.Tool) bool { return x.Name == call.Name })
	if i < 0 {
		t.g.trail.Step(t.last().Event, "tool", fmt.Sprintf("%.64q refused: it is not available in this chat", call.Name), "tools")
		return "", fmt.Errorf("there is no tool %.64q in this chat; use only those that you were given, or answer in words", call.Name)
	}
	defer func() {
		if cause := recover(); cause != nil {
			t.g.log.Error("a tool panicked", "tool", call.Name, "cause", cause, "stack", string(debug.Stack()))
			err = fmt.Errorf("%s failed with an internal error", call.Name)
		}
	}()
	t.toolsUsed = append(t.toolsUsed, call.Name)
	t.g.trail.Step(t.last().Event, "tool", call.Name, "")
	text, err = t.tools[i].Run(ctx, t.caller, call.Arguments)
	t.spoke = t.spoke || t.caller.Spoke
	return text, err
}

// seed gives a new workspace its starter files, once in each run.
func (g *Gateway) seed(a *config.Agent) {
	if _, done := g.seeded.LoadOrStore(a.Workspace.Dir, true); done {
		return
	}
	if err := workspace.Seed(a); err != nil {
		g.log.Warn("the workspace could not be set up", "agent", a.ID, "error", err)
	}
}
