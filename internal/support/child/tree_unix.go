//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"
)

// A processTree is a child and its descendants, as a process group. The group is led
// by a shell that kills it when a pipe from the gateway closes, which happens
// however the gateway dies. Linux's parent-death signal would reach a launcher
// such as npx but not the server behind it.
type processTree struct {
	group    int
	child    *os.Process
	watchdog *exec.Cmd // nil on a system without a shell
}

func startTree(cmd *exec.Cmd) (*processTree, error) {
	t := &processTree{}
	watchdog := exec.Command("/bin/sh", "-c", "trap '' TERM; read line; kill -s KILL 0")
	watchdog.Env, watchdog.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := watchdog.StdinPipe(); err == nil && watchdog.Start() == nil {
		t.group, t.watchdog = watchdog.Process.Pid, watchdog
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: t.group}
	if err := cmd.Start(); err != nil {
		if t.watchdog != nil {
			t.kill()
		}
		return nil, err
	}
	t.child = cmd.Process
	if t.watchdog == nil {
		t.group = cmd.Process.Pid
	}
	return t, nil
}

func (t *processTree) terminate() { _ = syscall.Kill(-t.group, syscall.SIGTERM) }

func (t *processTree) kill() {
	_ = syscall.Kill(-t.group, syscall.SIGKILL)
	if t.child != nil {
		_ = t.child.Kill() // it may have made a group of its own
	}
	if t.watchdog != nil {
		_ = t.watchdog.Wait()
	}
}
