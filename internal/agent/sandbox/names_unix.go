//go:build unix

package sandbox

import (
	"io/fs"
	"syscall"
)

// HasOtherNames reports whether there are hard links to a file.
func HasOtherNames(info fs.FileInfo) bool {
	stat, ok := info.Sys().(*syscall.Stat_t)
	return ok && stat.Nlink > 1
}
