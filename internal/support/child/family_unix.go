//go:build unix

package child

import (
	"os"
	"os/exec"
	"syscall"
)

// A family is a child and its descendants, as a process group. The group is led
// by a shell that kills it when a pipe from the gateway closes, which happens
// however the gateway dies. Linux's parent-death signal would reach a launcher
// such as npx but not the server behind it.
type family struct {
	group  int
	child  *os.Process
	keeper *exec.Cmd // nil on a system without a shell
}

func startFamily(cmd *exec.Cmd) (*family, error) {
	f := &family{}
	keeper := exec.Command("/bin/sh", "-c", "trap '' TERM; read line; kill -s KILL 0")
	keeper.Env, keeper.SysProcAttr = []string{}, &syscall.SysProcAttr{Setpgid: true}
	if _, err := keeper.StdinPipe(); err == nil && keeper.Start() == nil {
		f.group, f.keeper = keeper.Process.Pid, keeper
	}
	cmd.SysProcAttr = &syscall.SysProcAttr{Setpgid: true, Pgid: f.group}
	if err := cmd.Start(); err != nil {
		if f.keeper != nil {
			f.kill()
		}
		return nil, err
	}
	if f.child = cmd.Process; f.keeper == nil {
		f.group = cmd.Process.Pid
	}
	return f, nil
}

func (f *family) terminate() { _ = syscall.Kill(-f.group, syscall.SIGTERM) }

func (f *family) kill() {
	_ = syscall.Kill(-f.group, syscall.SIGKILL)
	if f.child != nil {
		_ = f.child.Kill() // it may have made a group of its own
	}
	if f.keeper != nil {
		_ = f.keeper.Wait()
	}
}
