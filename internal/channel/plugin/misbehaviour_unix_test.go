//go:build unix

package plugin

import (
	"strings"
	"testing"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/channeltest"
)

const (
	greet = `read r; echo '{"id":0,"result":{"protocol":1}}'; read r; echo '{"id":1,"result":{}}'; `
	ready = greet + `echo '{"method":"connected","params":{"id":"crab"}}'; `
	drain = `; while read r; do :; done`
)

func TestMisbehaviourEndsTheRunWithACauseAndARemedy(t *testing.T) {
	t.Parallel()
	for name, c := range map[string]struct {
		script, cause string
		kind          channel.Failure
		hangs         bool
	}{
		"crash":           {script: ready + "echo bad key " + token + " >&2; exit 3", cause: "exit status 3); bad key [redacted]"},
		"broken JSON":     {script: ready + `echo '{"method":'` + drain, cause: "not JSON-RPC"},
		"oversized line":  {script: ready + "printf %5000000s x" + drain, cause: "too long"},
		"flood of lines":  {script: ready + "yes | head -n 20000" + drain, cause: "floods"},
		"flood of stderr": {script: ready + "yes | head -n 20000 >&2" + drain, cause: "floods"},
		"early receive":   {script: greet + `echo '{"id":1,"method":"receive"}'` + drain, cause: "before connected"},
		"nameless":        {script: greet + `echo '{"method":"connected"}'` + drain, cause: "account's id"},
		"only a banner":   {script: "echo Welcome" + drain, cause: "did not connect", hangs: true},
		"newer protocol":  {script: `read r; echo '{"id":0,"result":{"protocol":2}}'` + drain, cause: "protocol 2", kind: channel.Permanent},
		"logged out":      {script: ready + `echo '{"method":"disconnected","params":{"kind":"unauthorized","message":"logged out"}}'`, cause: "logged out", kind: channel.Unauthorized},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			a := open(t, newPlugin(t, object{"command": []string{"sh", "-c", c.script}}))
			if c.hangs {
				a.answerTimeout = time.Millisecond
			}
			conn := channeltest.NewHost(t).Start(a)
			if failure := channel.Classify(conn.Wait()); failure.Kind != c.kind || !strings.Contains(failure.Error(), c.cause) || failure.Remedy == "" {
				t.Errorf("got %q of kind %v with the remedy %q", failure, failure.Kind, failure.Remedy)
			}
			conn.WaitNoGoroutines()
		})
	}
}

func TestPluginThatStopsAnsweringPingsIsEnded(t *testing.T) {
	t.Parallel()
	// A refusal counts as an answer, so the end can come only after the second ping.
	script := ready + `read r; echo '{"id":2,"error":{"code":-32601,"message":"no"}}'; read r; echo stuck >&2` + drain
	a := open(t, newPlugin(t, object{"command": []string{"sh", "-c", script}}))
	for a.pingEvery, a.answerTimeout = 0, 50*time.Millisecond; ; a.answerTimeout *= 2 { // until a busy machine gets that far
		if err := channeltest.NewHost(t).Start(a).Wait(); strings.Contains(err.Error(), "stuck") {
			if !strings.Contains(err.Error(), "did not answer a ping") {
				t.Errorf("got %v", err)
			}
			return
		}
	}
}

func TestMissingProgramStopsTheAccount(t *testing.T) {
	err := channeltest.NewHost(t).Start(open(t, newPlugin(t, object{"command": []string{"./absent"}}))).Wait()
	if failure := channel.Classify(err); failure.Kind != channel.Permanent || !strings.Contains(failure.Remedy, "./absent") {
		t.Errorf("got %+v", failure)
	}
}
