package e2e

import (
	"bufio"
	"fmt"
	"os/exec"
	"slices"
	"strings"
	"syscall"

	"pincer/internal/channel/channeltest"
)

// A gateway is a running "pincer gateway". Unless the test ends it, it must
// last until the test's end and then stop cleanly.
type gateway struct {
	home  *home
	cmd   *exec.Cmd
	ended bool // by the test

	mu     channeltest.Monitor
	lines  []string
	unread []string // the lines that waitLog has not claimed
	exited bool
}

// start runs a gateway and waits until it serves. Its accounts may still be connecting.
func (h *home) start(flags ...string) *gateway {
	h.t.Helper()
	g := &gateway{home: h, cmd: h.command(append([]string{"gateway"}, flags...)...)}
	output, err := g.cmd.StderrPipe()
	must(h.t, err)
	g.cmd.Stdout = g.cmd.Stderr
	must(h.t, g.cmd.Start())
	go func() {
		lines := bufio.NewScanner(output)
		lines.Buffer(nil, 16<<20)
		for lines.Scan() {
			g.mu.Update(func() { g.lines, g.unread = append(g.lines, lines.Text()), append(g.unread, lines.Text()) })
		}
		_ = g.cmd.Wait() // ProcessState has the outcome
		g.mu.Update(func() { g.exited = true })
	}()
	h.t.Cleanup(g.cleanUp)
	g.waitLog("gateway started")
	return g
}

func (g *gateway) cleanUp() {
	t := g.home.t
	defer func() {
		_ = g.cmd.Process.Kill() // in case it would not stop
		wantNoCrash(t, g.log())
		if t.Failed() {
			t.Logf("the gateway's log:\n%s", g.log())
		}
	}()
	if !g.ended && !t.Failed() {
		g.stop()
	}
}

func (g *gateway) signal(signal syscall.Signal) {
	g.home.t.Helper()
	must(g.home.t, g.cmd.Process.Signal(signal))
}

// wait returns the exit status, which is -1 if a signal ended the process.
func (g *gateway) wait() int {
	g.home.t.Helper()
	g.ended = true
	g.mu.Wait(g.home.t, "the gateway to exit", func() bool { return g.exited })
	return g.cmd.ProcessState.ExitCode()
}

// stop sends SIGTERM and expects a clean exit.
func (g *gateway) stop() {
	g.home.t.Helper()
	g.signal(syscall.SIGTERM)
	wantEqual(g.home.t, "the gateway's exit status", g.wait(), 0)
}

// kill is "kill -9".
func (g *gateway) kill() {
	g.home.t.Helper()
	g.signal(syscall.SIGKILL)
	g.wait()
}

// restart stops the gateway cleanly and returns the next one.
func (g *gateway) restart() *gateway {
	g.home.t.Helper()
	g.stop()
	return g.home.start()
}

// reload edits the config, as home.set does, and waits until that is in force.
func (g *gateway) reload(changes object) {
	g.home.t.Helper()
	g.home.set(changes)
	g.waitLog("config reloaded")
}

// waitLog waits for the oldest line with all the parts that no earlier call has claimed.
func (g *gateway) waitLog(parts ...string) {
	t := g.home.t
	t.Helper()
	var found bool
	g.mu.Wait(t, fmt.Sprintf("a log line with %q", parts), func() bool {
		i := slices.IndexFunc(g.unread, func(line string) bool { return containsAll(line, parts) })
		if found = i >= 0; found {
			g.unread = slices.Delete(g.unread, i, i+1)
		}
		return found || g.exited
	})
	if !found {
		t.Fatalf("the gateway exited without logging %q", parts)
	}
}

// log returns what has been read so far, which is all of it once the gateway has ended.
func (g *gateway) log() string {
	g.mu.Lock()
	defer g.mu.Unlock()
	return strings.Join(g.lines, "\n")
}
