package imessage

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sourcegraph/jsonrpc2"

	"pincer/internal/channel"
)

// The error codes that imsg adds to JSON-RPC's. Older versions have none of them.
const (
	codeBusy       = -32000
	codeUnknown    = -32001 // it may have been sent
	codeNoDatabase = -32002
	codeNoBridge   = -32003
	codeBlocked    = -32004 // by an earlier send that never ended
)

// classify reads the detail too, since imsg has no code for a missing permission or chat.
func classify(method string, refusal *jsonrpc2.Error) error {
	var data struct {
		Detail    string
		RetrySafe bool `json:"retry_safe"`
	}
	if refusal.Data != nil && json.Unmarshal(*refusal.Data, &data) != nil {
		_ = json.Unmarshal(*refusal.Data, &data.Detail) // otherwise the message will do
	}
	detail := cmp.Or(data.Detail, refusal.Message)
	has := func(words string) bool { return strings.Contains(strings.ToLower(detail), words) }
	failure := &channel.Error{Kind: channel.Permanent, Err: fmt.Errorf("imsg refused %s: %.500s", method, strings.Join(strings.Fields(detail), " "))}
	switch {
	case refusal.Code == codeUnknown:
		failure.Kind = channel.Uncertain
	case refusal.Code == codeBlocked:
		failure.Kind = channel.Offline
	case refusal.Code == codeBusy, refusal.Code == codeNoDatabase, refusal.Code == codeNoBridge:
		failure.Kind = channel.Temporary
	case refusal.Code == jsonrpc2.CodeMethodNotFound:
		failure.Remedy = "update imsg"
	case has("only supported on macos"):
		failure.Remedy = installRemedy("")
	case has("not authorized"), has("-1743"):
		failure.Kind = channel.Unauthorized
		failure.Remedy = "on the Mac, under System Settings > Privacy & Security > Automation, let whatever starts imsg control Messages"
	case has("attachment not found"):
		failure.Remedy = "files can be sent only when imsg runs on the gateway's machine, as the gateway's user"
	case refusal.Code == jsonrpc2.CodeInvalidParams, has("-1728"): // no such chat or person
	case data.RetrySafe:
		failure.Kind = channel.Temporary
	default:
		failure.Kind = channel.Uncertain
	}
	return failure
}
