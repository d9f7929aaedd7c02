package shell

import (
	"context"
	"errors"
	"fmt"
	"strings"

	"pincer/internal/agent/tool"
)

const (
	headBytes  = 8 << 10
	tailBytes  = tool.MaxOutput - headBytes - 512 // leaves room for the notes
	maxPrinted = 64 << 20
)

var errTooMuchOutput = errors.New("too much output")

// An output keeps the start and the end of what a command prints.
type output struct {
	head, tail []byte
	total      int
	stop       context.CancelCauseFunc
}

func (o *output) Write(p []byte) (int, error) {
	o.total += len(p)
	if o.total > maxPrinted {
		o.stop(errTooMuchOutput)
	}
	n := min(len(p), headBytes-len(o.head))
	o.head, o.tail = append(o.head, p[:n]...), append(o.tail, p[n:]...)
	o.tail = o.tail[max(0, len(o.tail)-tailBytes):]
	return len(p), nil
}

func (o *output) String() string {
	var gap string
	if dropped := o.total - len(o.head) - len(o.tail); dropped > 0 {
		gap = fmt.Sprintf("\n[%d bytes are left out here.]\n", dropped)
	}
	return strings.ToValidUTF8(strings.ReplaceAll(string(o.head)+gap+string(o.tail), "\x00", "?"), "?")
}
