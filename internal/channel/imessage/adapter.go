package imessage

import (
	"context"
	"encoding/json"
	"errors"
	"runtime"
	"sync"
	"sync/atomic"
	"time"

	"github.com/sourcegraph/jsonrpc2"
	"golang.org/x/sync/semaphore"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/support/child"
)

const (
	maxLine     = 8 << 20
	callTimeout = 3 * time.Minute // AppleScript gives up after two
)

type adapter struct {
	settings Settings
	account  channel.Account
	sent     *wire.IDs
	// rpc is nil unless the account is connected.
	rpc atomic.Pointer[wire.RPC]
	// sending is held during each send, because its row may be reported before its GUID is.
	sending *semaphore.Weighted
	// chatlessRow is the last row that was waited for because it had no chat. Only Run uses it.
	chatlessRow int64

	mu    sync.Mutex
	state state
}

var (
	_ channel.Fetcher         = (*adapter)(nil)
	_ channel.Typer           = (*adapter)(nil)
	_ channel.Reactor         = (*adapter)(nil)
	_ channel.ReactionRemover = (*adapter)(nil)
	_ channel.Editor          = (*adapter)(nil)
	_ channel.ReadMarker      = (*adapter)(nil)
)

type params map[string]any

func (a *adapter) Run(ctx context.Context, host channel.Host) error {
	command := child.Command{Path: a.settings.CLIPath, Args: []string{"rpc"}, Inherit: []string{"SSH_AUTH_SOCK"}}
	if a.settings.DBPath != "" {
		command.Args = append(command.Args, "--db", a.settings.DBPath)
	}
	imsg, err := wire.StartChild(command, a.account.Log, installRemedy(runtime.GOOS))
	if err != nil {
		return err
	}
	w := &watch{adapter: a, host: host, rows: make(chan json.RawMessage, maxWaiting), overflow: make(chan int64, 1), broken: make(chan error, 1)}
	w.conn = wire.NewRPC(imsg, maxLine, w)
	defer w.conn.Close()
	defer a.rpc.Store(nil)

	err = w.run(ctx)
	if channel.Classify(err).Kind == channel.Offline || errors.Is(err, jsonrpc2.ErrClosed) {
		// A call can fail before the last lines from an imsg that has ended are read.
		select {
		case <-w.conn.Done():
		case <-time.After(time.Second):
		}
	}
	said, _ := errors.AsType[imsgError](err)
	denied := imsgSays.noDiskAccess.In(string(said))
	select {
	case <-w.conn.Done():
		err = &channel.Error{Err: imsg.Ended(), Remedy: `check that "` + a.settings.CLIPath + ` chats" works for the gateway's user`}
		denied = denied || imsg.Wrote(imsgSays.noDiskAccess)
	default:
	}
	if denied {
		return &channel.Error{
			Kind: channel.Unauthorized, Err: errors.New("imsg may not read the Messages database"),
			Remedy: "on the Mac, under System Settings > Privacy & Security, give Full Disk Access to whatever starts imsg (pincer, its terminal or sshd), then restart pincer",
		}
	}
	return err
}

func installRemedy(system string) string {
	if system == "darwin" {
		return `run "brew install steipete/tap/imsg", or set cliPath to where imsg is`
	}
	return "iMessage needs a Mac: run pincer on one, or set cliPath to a script that runs imsg on one over ssh"
}

func call(ctx context.Context, rpc *wire.RPC, method string, p params, result any) error {
	if rpc == nil {
		return channel.Offline.Errorf("imsg is not running")
	}
	ctx, cancel := context.WithTimeout(ctx, callTimeout)
	defer cancel()
	err := rpc.Call(ctx, method, p, result)
	if refusal, ok := errors.AsType[*jsonrpc2.Error](err); ok {
		if refusal.Code == codeBlocked {
			rpc.Close() // only a new imsg will send again
		}
		return classify(method, refusal)
	}
	return err
}
