package logging

import (
	"cmp"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
)

const maxFileSize = 5 << 20

// Previous returns the file to which rotation moves the log at path.
func Previous(path string) string { return resolve(path) + ".1" }

// resolve follows links, so that rotation moves the file and not the link.
func resolve(path string) string {
	target, _ := filepath.EvalSymlinks(path) // empty until there is a file
	return cmp.Or(target, path)
}

// A rotatingFile keeps two files of at most limit bytes. Its handler calls Write one line at a time.
type rotatingFile struct {
	path  string
	limit int64
	// failed is told of the first error after each success.
	failed func(error)

	file    *os.File
	size    int64
	failing bool
}

func (f *rotatingFile) Write(line []byte) (int, error) {
	err := f.append(line)
	if err != nil {
		f.close() // so that the next line starts afresh
		if !f.failing {
			f.failed(err)
		}
	}
	f.failing = err != nil
	return len(line), nil
}

func (f *rotatingFile) append(line []byte) error {
	if f.file == nil {
		if err := f.open(); err != nil {
			return err
		}
	}
	if f.size > 0 && f.size+int64(len(line)) > f.limit {
		f.close()
		if err := os.Rename(resolve(f.path), Previous(f.path)); err != nil && !errors.Is(err, fs.ErrNotExist) {
			return err
		}
		if err := f.open(); err != nil {
			return err
		}
	}
	n, err := f.file.Write(line)
	f.size += int64(n)
	return err
}

func (f *rotatingFile) open() (err error) {
	// A pipe could block the gateway, and a device must not be renamed.
	if info, err := os.Stat(f.path); err == nil && !info.Mode().IsRegular() {
		return fmt.Errorf("%s is not a regular file", f.path)
	}
	if err := os.MkdirAll(filepath.Dir(f.path), 0o700); err != nil {
		return err
	}
	if f.file, err = os.OpenFile(f.path, os.O_CREATE|os.O_APPEND|os.O_RDWR, 0o600); err != nil {
		return err
	}
	info, err := f.file.Stat()
	if err != nil {
		return err
	}
	_ = f.file.Chmod(0o600) // not every file system has modes
	f.size = info.Size()
	last := []byte{'\n'}
	_, _ = f.file.ReadAt(last, max(f.size-1, 0)) // an empty file leaves last as it is
	if last[0] != '\n' {                         // a full disk cut the last line short
		_, err = f.file.WriteString("\n")
		f.size++
	}
	return err
}

func (f *rotatingFile) close() {
	if f.file != nil {
		f.file.Close()
		f.file = nil
	}
}
