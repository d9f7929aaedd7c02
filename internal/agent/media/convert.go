package media

import (
	"bytes"
	"cmp"
	"context"
	"fmt"
	"io"
	"os"
	"os/exec"
	"runtime/debug"
	"runtime/metrics"
	"syscall"
	"time"
)

// Images and documents are parsed by a second copy of this program. A damaged
// file can make a parser loop, overflow its stack or exhaust memory, and a Go
// process cannot survive those. After a restart, the same message would crash it again.
const (
	converterName = "pincer-convert"
	convertTime   = 30 * time.Second
	convertMemory = 768 << 20
)

// This runs in init, so that any program that links this package, including a test, can act as the converter.
func init() {
	if len(os.Args) == 2 && os.Args[0] == converterName {
		if err := serveConversion(format(os.Args[1])); err != nil {
			fmt.Fprintln(os.Stderr, err)
			syscall.Exit(1)
		}
		syscall.Exit(0)
	}
}

// convert waits until the memory that it expects to need is free. What needs more than the budget runs alone.
func (r *Reader) convert(ctx context.Context, kind format, data []byte, need int64) ([]byte, error) {
	self, err := os.Executable()
	if err != nil {
		return nil, err
	}
	need = min(max(need, convertingBytes/maxConversions), convertingBytes)
	if err := r.converting.Acquire(ctx, need); err != nil {
		return nil, err
	}
	defer r.converting.Release(need)

	cmd := exec.CommandContext(ctx, self)
	cmd.Args, cmd.Env, cmd.Stdin = []string{converterName, string(kind)}, []string{"GOTRACEBACK=none"}, bytes.NewReader(data)
	converted, err := cmd.Output()
	if exit, ok := err.(*exec.ExitError); ok { //nolint:errorlint // Output does not wrap it
		return nil, fmt.Errorf("converting %s (%w): %.300q", kind, cmp.Or(context.Cause(ctx), err), bytes.TrimSpace(exit.Stderr))
	}
	return converted, err
}

func serveConversion(kind format) error {
	out := os.Stdout
	os.Stdout = os.Stderr // the PDF library prints warnings
	debug.SetMaxStack(32 << 20)
	debug.SetMemoryLimit(convertMemory / 2)
	if kind == imageFormat {
		debug.SetGCPercent(10) // a few large buffers without pointers are cheap to collect
	}

	done := make(chan error)
	go func() { done <- convertStream(kind, os.Stdin, out) }()
	memory := []metrics.Sample{{Name: "/memory/classes/heap/objects:bytes"}}
	for timeout, tick := time.After(convertTime), time.Tick(10*time.Millisecond); ; {
		select {
		case err := <-done:
			return err
		case <-timeout:
			return fmt.Errorf("it takes more than %v", convertTime)
		case <-tick:
			metrics.Read(memory)
			if memory[0].Value.Uint64() > convertMemory {
				return fmt.Errorf("it needs more than %d MB", convertMemory>>20)
			}
		}
	}
}

func convertStream(kind format, in io.Reader, out io.Writer) error {
	data, err := io.ReadAll(in)
	if err != nil {
		return err
	}
	switch kind {
	case imageFormat:
		data, err = fitImage(data)
	case pdfFormat:
		data, err = pdfText(data)
	default:
		data, err = docxText(data)
	}
	if err == nil {
		_, err = out.Write(data)
	}
	return err
}
