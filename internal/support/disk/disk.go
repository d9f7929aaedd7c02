// Package disk makes files that only their user can read, and compares paths.
package disk

import (
	"cmp"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"strings"
)

// Create makes an empty private file, unless path exists. Call it before SQLite opens a new
// database, or the database and its journal would be readable by everyone.
func Create(path string) error {
	file, err := OpenPrivate(path, os.O_EXCL)
	if errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	return file.Close()
}

// Replace writes a private file so that a crash leaves the old or the new contents. Calls for one path must not overlap.
func Replace(path string, data []byte) error {
	draft, err := OpenPrivate(path+".new", os.O_TRUNC)
	if err != nil {
		return err
	}
	_, err = draft.Write(data)
	if err := errors.Join(err, draft.Sync(), draft.Close()); err != nil {
		return err
	}
	return os.Rename(draft.Name(), path)
}

// OpenPrivate opens a file for writing, with the further flags given. It and its directories are made as needed.
func OpenPrivate(path string, flags int) (*os.File, error) {
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		return nil, err
	}
	return os.OpenFile(path, os.O_WRONLY|os.O_CREATE|flags, 0o600)
}

// Cause returns the reason for a file error, without the paths in it.
func Cause(err error) error {
	if pathErr, ok := errors.AsType[*fs.PathError](err); ok {
		return pathErr.Err
	}
	if linkErr, ok := errors.AsType[*os.LinkError](err); ok {
		return linkErr.Err
	}
	return err
}

// Below returns path relative to dir, and whether it is dir or inside it. Links are not followed.
func Below(dir, path string) (string, bool) {
	// This is a fast path: the sandbox compares thousands of unrelated paths.
	if runtime.GOOS != "windows" && !strings.HasPrefix(path, dir) && isPlain(dir) && isPlain(path) {
		return "", false
	}
	relative, err := filepath.Rel(dir, path)
	return relative, err == nil && filepath.IsLocal(relative)
}

// isPlain is true only of absolute Unix paths that cleaning would not change.
func isPlain(path string) bool {
	return strings.HasPrefix(path, "/") && !strings.HasSuffix(path, "/") && !strings.HasSuffix(path, "/.") &&
		!strings.Contains(path, "//") && !strings.Contains(path, "/./") && !strings.Contains(path, "/..")
}

// Exists reports whether path leads to a file or a directory.
func Exists(path string) bool {
	_, err := os.Stat(path)
	return err == nil
}

// Resolve follows the links in an absolute path, whose end need not exist.
func Resolve(path string) string {
	resolved, err := filepath.EvalSymlinks(path)
	if err == nil {
		return resolved
	}
	if parent := filepath.Dir(path); parent != path {
		return filepath.Join(Resolve(parent), filepath.Base(path))
	}
	return path
}

// Contains reports whether path is dir or inside it. Links are not followed.
func Contains(dir, path string) bool {
	_, inside := Below(dir, path)
	return inside
}

// Probe writes a small file in dir and removes it, to learn whether the disk takes any more.
func Probe(dir string) error {
	file, err := os.CreateTemp(dir, ".pincer-probe-")
	if err != nil {
		return err
	}
	_, err = file.Write(make([]byte, 64<<10)) // about what opening a database and one commit need
	return cmp.Or(err, file.Sync(), file.Close(), os.Remove(file.Name()))
}

// SyncDir makes the names of a directory's new files survive a power cut, on the systems that can.
func SyncDir(dir string) {
	if file, err := os.Open(dir); err == nil {
		_ = errors.Join(file.Sync(), file.Close())
	}
}
