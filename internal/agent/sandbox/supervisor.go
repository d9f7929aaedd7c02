//go:build linux || darwin

package sandbox

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"slices"
	"syscall"
	"time"

	"pincer/internal/support/disk"
)

// A supervisor is this program run again, to stand between the gateway and one
// command. It reads the command from its standard input and stops the command
// when that input closes, which also happens if the gateway is killed.
const supervisorName = "pincer-exec"

// grace is how long a supervisor may take to clean up.
const grace = 5 * time.Second

// This runs in init, so that any program that links this package, including a test, can act as the supervisor.
func init() {
	if len(os.Args) == 1 && os.Args[0] == supervisorName {
		status, err := supervise()
		if err != nil {
			fmt.Fprint(os.Stderr, err)
		}
		syscall.Exit(status)
	}
}

func (c Command) run(ctx context.Context, output io.Writer) (int, error) {
	self, err := executable()
	if err != nil {
		return 0, err
	}
	var failure bytes.Buffer
	cmd := exec.CommandContext(ctx, self)
	cmd.Args, cmd.Env = []string{supervisorName}, []string{"TMPDIR=" + os.TempDir()}
	cmd.Stdout, cmd.Stderr, cmd.WaitDelay = output, &failure, grace
	cmd.SysProcAttr = &syscall.SysProcAttr{Setsid: true} // so that it survives what kills the gateway's group
	stdin, err := cmd.StdinPipe()
	if err != nil {
		return 0, err
	}
	cmd.Cancel = stdin.Close
	if err := cmd.Start(); err != nil {
		return 0, err
	}
	sendErr := json.NewEncoder(stdin).Encode(c)
	err = cmd.Wait()
	switch {
	case ctx.Err() != nil:
		return 0, ctx.Err()
	case failure.Len() > 0:
		return 0, errors.New(failure.String())
	case cmd.ProcessState == nil || !cmd.ProcessState.Exited():
		return 0, fmt.Errorf("the command's supervisor failed: %w", err)
	}
	return cmd.ProcessState.ExitCode(), sendErr
}

func supervise() (int, error) {
	stop := make(chan os.Signal, 1)
	signal.Notify(stop, syscall.SIGTERM, syscall.SIGINT, syscall.SIGHUP)
	var c Command
	if err := json.NewDecoder(os.Stdin).Decode(&c); err != nil {
		return 1, err
	}
	go func() {
		_, _ = io.Copy(io.Discard, os.Stdin) // a read error also means stop
		stop <- syscall.SIGHUP
	}()
	if c.View != nil || c.Dir == "" {
		scratch, err := os.MkdirTemp("", supervisorName)
		if err != nil {
			return 1, err
		}
		defer remove(scratch)
		c.useScratch(disk.Resolve(scratch))
	}
	pid, err := c.start()
	if err != nil {
		return 1, err
	}

	ended, allEnded := make(chan int, 1), make(chan struct{})
	go reap(pid, ended, allEnded)
	status := 128 + int(syscall.SIGKILL)
	select {
	case status = <-ended:
	case <-stop:
	}
	_ = syscall.Kill(-pid, syscall.SIGKILL) // the group may be empty
	// Killing a child makes its children ours, so repeat until none is left.
	for {
		select {
		case <-allEnded:
			return status, nil
		case <-time.After(time.Millisecond):
			killChildren()
		}
	}
}

func (c *Command) useScratch(dir string) {
	if c.Dir == "" {
		c.Dir = dir
	}
	if c.View != nil {
		c.Env = append(c.Env, "HOME="+dir, "TMPDIR="+dir)
		c.View = slices.Concat(c.View, systemView(), View{{Path: dir, Access: Write}})
	}
}

// reap collects children until there are none, and reports the status of one.
func reap(pid int, ended chan<- int, allEnded chan<- struct{}) {
	defer close(allEnded)
	for {
		var status syscall.WaitStatus
		switch child, err := syscall.Wait4(-1, &status, waitOptions, nil); {
		case errors.Is(err, syscall.EINTR):
		case err != nil:
			return
		case child == pid && status.Signaled():
			ended <- 128 + int(status.Signal())
		case child == pid:
			ended <- status.ExitStatus()
		}
	}
}

// spawn starts the shell, behind any wrapper, in a session of its own and with no input.
func (c *Command) spawn(wrapper ...string) (int, error) {
	shell := "/bin/bash"
	if _, err := os.Stat(shell); err != nil {
		shell = "/bin/sh"
	}
	null, err := os.Open(os.DevNull)
	if err != nil {
		return 0, err
	}
	defer null.Close()
	args := slices.Concat(wrapper, []string{shell, "-c", c.Script})
	pid, err := syscall.ForkExec(args[0], args, &syscall.ProcAttr{
		Dir: c.Dir, Env: c.Env, Files: []uintptr{null.Fd(), 1, 1}, Sys: &syscall.SysProcAttr{Setsid: true},
	})
	if err != nil {
		return 0, fmt.Errorf("starting the shell: %w", err)
	}
	return pid, nil
}

// remove deletes dir, including the directories that a command has made read-only.
func remove(dir string) {
	_ = filepath.WalkDir(dir, func(path string, entry fs.DirEntry, _ error) error {
		if entry != nil && entry.IsDir() {
			_ = os.Chmod(path, 0o700)
		}
		return nil
	})
	_ = os.RemoveAll(dir) // the result has already been reported
}
