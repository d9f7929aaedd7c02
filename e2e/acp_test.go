package e2e

import (
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"sync"
	"testing"

	sdk "github.com/coder/acp-go-sdk"

	"pincer/internal/model/modeltest"
)

// An editor is the SDK's client of a running "pincer acp". It offers nothing but a screen.
type editor struct {
	sdk.Client
	agent *sdk.ClientSideConnection
	home  *home

	mu     sync.Mutex
	screen strings.Builder
}

func (e *editor) SessionUpdate(_ context.Context, n sdk.SessionNotification) error {
	e.mu.Lock()
	defer e.mu.Unlock()
	switch u := n.Update; {
	case u.UserMessageChunk != nil:
		fmt.Fprintf(&e.screen, "<%s>", u.UserMessageChunk.Content.Text.Text)
	case u.AgentMessageChunk != nil:
		e.screen.WriteString(u.AgentMessageChunk.Content.Text.Text)
	case u.ToolCall != nil:
		fmt.Fprintf(&e.screen, "[%s ", u.ToolCall.Title)
	case u.ToolCallUpdate != nil:
		status, _ := u.ToolCallUpdate.Status.Value()
		fmt.Fprintf(&e.screen, "%s]", status)
	}
	return nil
}

func (e *editor) wantScreen(want string) {
	e.home.t.Helper()
	e.mu.Lock()
	defer e.mu.Unlock()
	wantEqual(e.home.t, "the editor's screen", e.screen.String(), want)
	e.screen.Reset()
}

func (h *home) openEditor() *editor {
	t, cmd := h.t, h.command("acp")
	in, err := cmd.StdinPipe()
	must(t, err)
	out, err := cmd.StdoutPipe()
	must(t, err)
	var log strings.Builder
	cmd.Stderr = &log
	must(t, cmd.Start())
	t.Cleanup(func() {
		in.Close()
		err := cmd.Wait()
		wantNoCrash(t, log.String())
		must(t, err)
	})
	e := &editor{home: h}
	e.agent = sdk.NewClientSideConnection(e, in, out)
	e.agent.SetLogger(slog.New(slog.DiscardHandler))
	hello, err := e.agent.Initialize(t.Context(), sdk.InitializeRequest{ProtocolVersion: sdk.ProtocolVersionNumber})
	must(t, err)
	wantEqual(t, "can load", hello.AgentCapabilities.LoadSession, true)
	return e
}

func (e *editor) load(id sdk.SessionId) error {
	_, err := e.agent.LoadSession(e.home.t.Context(), sdk.LoadSessionRequest{SessionId: id, Cwd: e.home.dir, McpServers: []sdk.McpServer{}})
	return err
}

func (e *editor) prompt(id sdk.SessionId, text string) string {
	answer, err := e.agent.Prompt(e.home.t.Context(), sdk.PromptRequest{SessionId: id, Prompt: []sdk.ContentBlock{sdk.TextBlock(text)}})
	if err != nil {
		return err.Error()
	}
	return string(answer.StopReason)
}

func TestEditorPromptsLoadsAndCancels(t *testing.T) {
	for _, where := range []string{"in the gateway", "with no gateway"} {
		t.Run(where, func(t *testing.T) {
			h := newHome(t)
			if where == "in the gateway" {
				h.start()
			}
			e := h.openEditor()
			session, err := e.agent.NewSession(t.Context(), sdk.NewSessionRequest{Cwd: "/projects/orchard", McpServers: []sdk.McpServer{}})
			must(t, err)
			id, call := session.SessionId, modeltest.Call("session_status", "{}")
			call.Text = "Let me look"
			h.model.On("", call, modeltest.Reply{Text: "They are ripe."})
			wantEqual(t, "the end", e.prompt(id, "apples?"), "end_turn")
			e.wantScreen("Let me look[session_status completed]\n\nThey are ripe.")
			wantContains(t, h.model.Await("apples?").Messages[0].Content, "/projects/orchard")

			h.model.Hold("pears?")
			ended := make(chan string)
			go func() { ended <- e.prompt(id, "pears?") }()
			h.model.Await("pears?")
			must(t, e.agent.Cancel(t.Context(), sdk.CancelNotification{SessionId: id}))
			wantEqual(t, "the end", <-ended, "cancelled")
			h.model.WaitIdle()

			later := h.openEditor()
			wantContains(t, later.prompt(id, "plums?"), "session/load")
			must(t, later.load(id))
			later.wantScreen("<apples?>Let me look[session_status completed]They are ripe.<pears?>")
			wantContains(t, fmt.Sprint(later.load("agent:main:nothing")), "there is no session")
		})
	}
}

func TestEditorFindsAgentsThatLeftTheConfig(t *testing.T) {
	h := newHome(t)
	h.set(object{"agents.list": list{object{"id": "main"}, object{"id": "retired"}}})
	h.run("agent", "--agent", "retired", "-m", "apples?")
	h.set(object{"agents.list": nil})
	must(t, os.Symlink("retired", filepath.Join(h.state, "agents", "linked")))

	e := h.openEditor()
	found, err := e.agent.ListSessions(t.Context(), sdk.ListSessionsRequest{})
	must(t, err)
	wantEqual(t, "sessions", len(found.Sessions), 1)
	wantEqual(t, "id", found.Sessions[0].SessionId, "agent:retired:main")
	must(t, e.load("agent:retired:main"))
	e.wantScreen("<apples?>about apples")
	wantContains(t, e.prompt("agent:retired:main", "pears?"), "there is no agent")

	h.set(object{"agents.list": list{object{"id": "retired"}}})
	wantEqual(t, "the end", e.prompt("agent:retired:main", "pears?"), "end_turn")
}
