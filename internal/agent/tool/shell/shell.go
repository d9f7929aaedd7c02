// Package shell holds the exec tool.
package shell

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"strings"
	"time"

	"pincer/internal/agent/sandbox"
	"pincer/internal/agent/tool"
	"pincer/internal/agent/tool/policy"
	"pincer/internal/config"
	"pincer/internal/support/disk"
)

// maxScript is below what Linux takes as one argument.
const maxScript = 100 << 10

var errTimeout = errors.New("out of time")

// Tool returns exec.
func Tool() tool.Tool {
	return tool.New("exec", "Run a shell command in the workspace. No input, and nothing outlives it. From a chat it is sandboxed: by default no network, and temporary files go in $TMPDIR.",
		`{"type":"object","properties":{"command":{"type":"string"},"workdir":{"type":"string"},
		"timeout":{"type":"integer","description":"Seconds"}},"required":["command"]}`, run,
	).With(tool.Traits{Aliases: []string{"group:runtime", "bash"}, Profiles: []string{config.CodingProfile, config.SandboxProfile}, Kind: "execute"})
}

type arguments struct {
	Command        string            `json:"command"`
	Cmd            string            `json:"cmd"`
	Workdir        string            `json:"workdir"`
	Cwd            string            `json:"cwd"`
	Env            map[string]string `json:"env"`
	Timeout        json.Number       `json:"timeout"`
	TimeoutSeconds json.Number       `json:"timeoutSeconds"`
}

func run(ctx context.Context, c *tool.Caller, args arguments) (string, error) {
	command, err := prepare(c, args)
	if err != nil {
		return "", err
	}
	var warning string
	for _, archive := range findArchives(command.View) {
		command.View = append(command.View, sandbox.Rule{Path: archive})
		warning = fmt.Sprintf("\n[%s is a backup archive, so it is closed, and commands cannot list or add to the directories around it. Ask the owner to move it out.]", archive)
	}
	limit := c.Agent.Tools.Exec.Timeout
	if seconds, _ := cmp.Or(args.Timeout, args.TimeoutSeconds).Float64(); seconds > 0 && seconds < limit.Seconds() {
		limit = time.Duration(seconds * float64(time.Second))
	}
	ctx, cancel := context.WithTimeoutCause(ctx, limit, errTimeout)
	defer cancel()
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)

	output := output{stop: stop}
	status, err := command.Run(ctx, &output)
	var note string
	switch {
	case errors.Is(err, errTimeout):
		note = fmt.Sprintf("[Stopped at the time limit of %v.]", limit)
	case errors.Is(err, errTooMuchOutput):
		note = fmt.Sprintf("[Stopped after %d MiB of output. Send it to a file instead.]", maxPrinted>>20)
	case err != nil:
		return "", err
	case status != 0:
		note = fmt.Sprintf("[Exit status %d.]", status)
	}
	return cmp.Or(strings.TrimLeft(strings.TrimRight(output.String(), "\n")+"\n"+note, "\n"), "[No output.]") + warning, nil
}

func prepare(c *tool.Caller, args arguments) (sandbox.Command, error) {
	command := sandbox.Command{Script: cmp.Or(args.Command, args.Cmd)}
	if strings.TrimSpace(command.Script) == "" || len(command.Script) > maxScript || strings.ContainsRune(command.Script, 0) {
		return command, fmt.Errorf("give a command: text of at most %d KiB", maxScript>>10)
	}
	from, workdir := c.Config.Paths, cmp.Or(args.Workdir, args.Cwd)
	from.Work = c.Agent.Workspace.Dir
	if os.MkdirAll(from.Work, 0o700) != nil {
		return command, errors.New("the workspace cannot be created; its owner must check the agent's workspace setting")
	}
	command.Dir = disk.Resolve(from.Abs(workdir))
	if policy.OnHost(c) {
		command.Env = environment(hostVariables(c.Config), args.Env)
	} else {
		command.View, command.Network = policy.ExecView(c), c.Agent.Tools.Sandbox.Network
		command.Env = environment(sandboxVariables(c.Agent), args.Env)
		if command.View.At(command.Dir).Access == sandbox.None {
			if command.Dir != disk.Resolve(from.Work) {
				return command, errors.New("workdir is outside the sandbox; leave it out")
			}
			command.Dir = ""
			return command, nil
		}
	}
	if info, err := os.Stat(command.Dir); err != nil || !info.IsDir() {
		return command, errors.New("workdir is not a directory; leave it out to use the workspace")
	}
	return command, nil
}
