// Package sandbox runs commands that cannot outlive their turn and, if asked,
// reach nothing but a view of the file system.
package sandbox

import (
	"context"
	"io"
)

// A Command is a line for the system's shell.
type Command struct {
	Script string
	// Dir, if empty, is a temporary directory that goes when the command ends.
	Dir string
	// Env is the whole environment. A confined command also gets HOME and TMPDIR, both temporary.
	Env []string
	// View, unless nil, confines the command to this and the system's programs.
	View View
	// Network lets a confined command use the host's network.
	Network bool
}

// Run writes all that the command prints to output, and returns its exit
// status: 128 plus the signal, if one ended it. By then every process that it
// started has ended. An error means that it did not start or that ctx ended.
func (c Command) Run(ctx context.Context, output io.Writer) (int, error) {
	status, err := c.run(ctx, output)
	if err != nil && ctx.Err() != nil {
		err = context.Cause(ctx)
	}
	return status, err
}
