//go:build !linux && !darwin

package sandbox

import (
	"context"
	"fmt"
	"io"
	"runtime"
)

func (Command) run(context.Context, io.Writer) (int, error) {
	return 0, fmt.Errorf("pincer has no sandbox or process supervisor for %s, so it runs no commands here", runtime.GOOS)
}
