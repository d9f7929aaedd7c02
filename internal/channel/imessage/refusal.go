package imessage

import (
	"cmp"
	"encoding/json"
	"fmt"
	"strings"

	"github.com/sourcegraph/jsonrpc2"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
)

// The error codes that imsg adds to JSON-RPC's. Older versions have none of them.
const (
	codeBusy       = -32000
	codeUnknown    = -32001 // it may have been sent
	codeNoDatabase = -32002
	codeNoBridge   = -32003
	codeBlocked    = -32004 // by an earlier send that never ended
)

// imsgSays holds the failures that imsg has no code for. The numbers are AppleScript's.
var imsgSays = struct{ noDiskAccess, noAutomation, notAMac, noFile, noChat wire.Phrases }{
	noDiskAccess: wire.Phrases{"full disk access", "authorization denied"},
	noAutomation: wire.Phrases{"not authorized", "-1743"},
	notAMac:      wire.Phrases{"only supported on macos"},
	noFile:       wire.Phrases{"attachment not found"},
	noChat:       wire.Phrases{"-1728"},
}

// An imsgError is imsg's own description of a failure.
type imsgError string

func (e imsgError) Error() string {
	return fmt.Sprintf("%.500s", strings.Join(strings.Fields(string(e)), " "))
}

func classify(method string, refusal *jsonrpc2.Error) error {
	var data struct {
		Detail    string
		RetrySafe bool `json:"retry_safe"`
	}
	if refusal.Data != nil && json.Unmarshal(*refusal.Data, &data) != nil {
		_ = json.Unmarshal(*refusal.Data, &data.Detail) // otherwise the message will do
	}
	detail := cmp.Or(data.Detail, refusal.Message)
	failure := &channel.Error{Kind: channel.Permanent, Err: fmt.Errorf("imsg refused %s: %w", method, imsgError(detail))}
	switch {
	case refusal.Code == codeUnknown:
		failure.Kind = channel.Uncertain
	case refusal.Code == codeBlocked:
		failure.Kind = channel.Offline
	case refusal.Code == codeBusy, refusal.Code == codeNoDatabase, refusal.Code == codeNoBridge:
		failure.Kind = channel.Temporary
	case refusal.Code == jsonrpc2.CodeMethodNotFound:
		failure.Remedy = "update imsg"
	case imsgSays.notAMac.In(detail):
		failure.Remedy = installRemedy("")
	case imsgSays.noAutomation.In(detail):
		failure.Kind = channel.Unauthorized
		failure.Remedy = "on the Mac, under System Settings > Privacy & Security > Automation, let whatever starts imsg control Messages"
	case imsgSays.noFile.In(detail):
		failure.Remedy = "files can be sent only when imsg runs on the gateway's machine, as the gateway's user"
	case refusal.Code == jsonrpc2.CodeInvalidParams, imsgSays.noChat.In(detail):
	case data.RetrySafe:
		failure.Kind = channel.Temporary
	default:
		failure.Kind = channel.Uncertain
	}
	return failure
}
