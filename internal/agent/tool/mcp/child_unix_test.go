//go:build unix

package mcp

import (
	"context"
	"fmt"
	"io"
	"log/slog"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pincer/internal/config"
	"pincer/internal/support/secret"
)

// TestMain lets the test binary play a server or a gateway.
func TestMain(m *testing.M) {
	switch os.Getenv("ROLE") {
	case "server":
		fmt.Fprintln(os.Stderr, "starting with", os.Getenv("TOKEN"))
		server := echoServer()
		addTool(server, "env", func(ctx context.Context, _ string) *sdk.CallToolResult {
			return echo(ctx, fmt.Sprintf("own=%s gateway=%s.", os.Getenv("OWN"), os.Getenv("GATEWAY_KEY")))
		})
		addTool(server, "exit", func(context.Context, string) *sdk.CallToolResult { syscall.Exit(3); return nil })
		_ = server.Run(context.Background(), &sdk.StdioTransport{})
		syscall.Exit(0)
	case "gateway":
		NewPool(slog.New(slog.DiscardHandler)).Tools(context.Background(), stubborn(os.Getenv("FIFO")), all)
		_, _ = io.Copy(io.Discard, os.Stdin)
	default:
		m.Run()
	}
}

type logLines chan string

func (l logLines) Write(line []byte) (int, error) {
	l <- string(line)
	return len(line), nil
}

func TestChildHasItsOwnEnvironmentAndIsRestarted(t *testing.T) {
	t.Setenv("GATEWAY_KEY", "private")
	self, err := os.Executable()
	if err != nil {
		t.Fatal(err)
	}
	lines := make(logLines, 100)
	pool := NewPool(slog.New(slog.NewTextHandler(lines, &slog.HandlerOptions{Level: slog.LevelDebug})))
	defer pool.Close()
	tools := pool.Tools(t.Context(), configOf(&config.MCPServer{
		Name: "s", Transport: config.MCPStdio, Command: filepath.Base(self),
		Env: map[string]secret.Value{"ROLE": "server", "OWN": "1", "TOKEN": "the-token", "PATH": secret.Value(filepath.Dir(self))},
	}), all)
	wantNames(t, tools, "s__env s__exit")
	wantCall(t, tools[0], "", "own=1 gateway=.")
	for line := ""; !strings.Contains(line, "starting with [redacted]"); {
		if line = <-lines; strings.Contains(line, "the-token") {
			t.Fatal(line)
		}
	}
	wantCall(t, tools[1], "", "may or may not have taken effect")
	for !strings.Contains(<-lines, "unavailable") {
		t.Log("waiting for the exit to be noticed")
	}
	wantCall(t, tools[0], "", "own=1")
}

// stubborn is a server whose own child ignores its input and SIGTERM, and holds fifo open.
func stubborn(fifo string) *config.Config {
	return configOf(&config.MCPServer{Name: "s", Transport: config.MCPStdio, Command: "sh", Args: []string{"-c", `trap '' TERM; sleep 600 >"$0" & wait`, fifo}})
}

// watch calls start, then end once the fifo has a writer, and returns when it has none.
func watch(t *testing.T, start func(fifo string), end func()) {
	fifo := filepath.Join(t.TempDir(), "fifo")
	if err := syscall.Mkfifo(fifo, 0o600); err != nil {
		t.Fatal(err)
	}
	start(fifo)
	held, err := os.Open(fifo)
	if err != nil {
		t.Fatal(err)
	}
	defer held.Close()
	end()
	if _, err := io.ReadAll(held); err != nil {
		t.Fatal(err)
	}
}

func TestCloseEndsAServersDescendants(t *testing.T) {
	pool := NewPool(slog.New(slog.DiscardHandler))
	watch(t, func(fifo string) { go pool.Tools(t.Context(), stubborn(fifo), all) }, pool.Close)
}

func TestKilledGatewayTakesAServersDescendantsAlong(t *testing.T) {
	gateway := exec.Command(os.Args[0])
	watch(t, func(fifo string) {
		gateway.Env = append(os.Environ(), "ROLE=gateway", "FIFO="+fifo)
		if _, err := gateway.StdinPipe(); err != nil {
			t.Fatal(err)
		}
		if err := gateway.Start(); err != nil {
			t.Fatal(err)
		}
	}, func() {
		if err := gateway.Process.Kill(); err != nil {
			t.Fatal(err)
		}
		_ = gateway.Wait()
	})
}
