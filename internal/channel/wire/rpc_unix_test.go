//go:build unix

package wire

import (
	"context"
	"errors"
	"log/slog"
	"path/filepath"
	"strings"
	"testing"

	"github.com/sourcegraph/jsonrpc2"

	"pincer/internal/channel"
	"pincer/internal/support/child"
)

// converse runs a shell script as the child, and returns the methods that it calls.
func converse(t *testing.T, script string) (*RPC, *Child, <-chan string) {
	c, err := StartChild(child.Command{Path: "sh", Args: []string{"-c", script}, Inherit: []string{"SHARED"}}, slog.New(slog.DiscardHandler), "")
	if err != nil {
		t.Fatal(err)
	}
	methods := make(chan string, 1)
	rpc := NewRPC(c, 1<<10, jsonrpc2.HandlerWithError(func(_ context.Context, _ *jsonrpc2.Conn, r *jsonrpc2.Request) (any, error) {
		methods <- r.Method
		return nil, nil
	}))
	t.Cleanup(rpc.Close)
	return rpc, c, methods
}

func TestChildIsHeardPastABannerAndSeesNoSecrets(t *testing.T) {
	t.Setenv("SHARED", "yes")
	t.Setenv("GATEWAY_KEY", "private")
	rpc, _, methods := converse(t, `echo Welcome; read r; printf '\357\273\277{"method":"hello"}\r\n{"id":0,"result":"%s"}\n' "$SHARED$GATEWAY_KEY"
		read r; echo '{"id":1,"error":{"code":7,"message":"no"}}'; read r`)
	var got string
	if err := rpc.Call(t.Context(), "env", nil, &got); err != nil || got != "yes" || <-methods != "hello" {
		t.Errorf("got %q, %v", got, err)
	}
	if refusal, ok := errors.AsType[*jsonrpc2.Error](rpc.Call(t.Context(), "more", nil, nil)); !ok || refusal.Code != 7 {
		t.Errorf("got %v, want a refusal", refusal)
	}
}

func TestBrokenConversationSaysWhy(t *testing.T) {
	for script, want := range map[string]string{
		`read r; echo out of cheese >&2; exit 3`: "exit status 3); out of cheese",
		`read r; sleep 600 & exit 4`:             "exit status 4",
		`read r; echo '{"id":'; read r`:          "not JSON-RPC",
		`read r; printf %2000s x; read r`:        "too long",
	} {
		rpc, c, _ := converse(t, script)
		for _, kind := range []channel.Failure{channel.Uncertain, channel.Offline} {
			if err := rpc.Call(t.Context(), "work", nil, nil); channel.Classify(err).Kind != kind {
				t.Errorf("%s: got %v, want a failure of kind %v", script, err, kind)
			}
			<-rpc.Done()
		}
		if err := c.Ended(); !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %q, want %q", script, err, want)
		}
	}
}

func TestMissingProgramIsPermanent(t *testing.T) {
	_, err := StartChild(child.Command{Path: filepath.Join(t.TempDir(), "absent")}, slog.New(slog.DiscardHandler), "install it")
	if failure := channel.Classify(err); failure.Kind != channel.Permanent || failure.Remedy != "install it" {
		t.Errorf("got %+v", failure)
	}
}
