package mcp

import (
	"fmt"
	"os/exec"
	"path/filepath"

	sdk "github.com/modelcontextprotocol/go-sdk/mcp"

	"pincer/internal/support/child"
)

func startChild(c *connection, s *server) (sdk.Transport, func(), error) {
	command := child.Command{Path: s.program(), Args: s.Args, Dir: s.Dir, Grace: grace}
	for name, value := range s.Env {
		command.Env = append(command.Env, name+"="+string(value))
	}
	process, err := child.Start(command, func(line string) { s.log.Debug("MCP server wrote", "line", s.redactor.Redact(line)) })
	if err != nil {
		return nil, nil, err
	}
	gone := make(chan struct{})
	go func() { c.end(fmt.Errorf("its program ended: %v", process.Wait())) }()
	go func() {
		defer close(gone)
		<-c.ctx.Done()
		process.Stop()
	}()
	return &sdk.IOTransport{Reader: process.Stdout, Writer: process.Stdin, MaxLineLength: maxMessage}, func() { <-gone }, nil
}

// program prefers the server's own PATH to the gateway's, as a shell would.
func (s *server) program() string {
	if filepath.Base(s.Command) == s.Command {
		for _, dir := range filepath.SplitList(string(s.Env["PATH"])) {
			if path, err := exec.LookPath(filepath.Join(dir, s.Command)); err == nil && filepath.IsAbs(dir) {
				return path
			}
		}
	}
	return s.Command
}
