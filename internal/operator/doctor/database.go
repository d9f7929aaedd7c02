package doctor

import (
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"

	"pincer/internal/store"
	"pincer/internal/support/disk"
)

const restoreFix = `stop the gateway, keep a copy of the file, and run "pincer restore --force" on a backup; or move it away to start afresh`

// checkDatabases reports whether all of them can be used.
func (c *checker) checkDatabases() bool {
	usable := true
	for _, path := range c.databases() {
		writable := c.checkDisk(filepath.Dir(path))
		usable = c.checkDatabase(path, writable) && writable && usable
	}
	return usable
}

// checkDisk reports whether a directory can be written.
func (c *checker) checkDisk(dir string) bool {
	err := disk.Probe(dir)
	fix := "check that its disk has space and works"
	switch {
	case err == nil:
		return true
	case errors.Is(err, syscall.ENOSPC), errors.Is(err, syscall.EDQUOT):
		fix = "free some space on its disk, and delete none of the database's files"
	case errors.Is(err, syscall.EROFS):
		fix = "mount its disk for writing"
	case errors.Is(err, fs.ErrPermission):
		fix = "run pincer as the user who owns it, or let this user write there"
	}
	c.add("disk", Error, dir, "nothing can be stored there: "+disk.Cause(err).Error(), fix)
	return false
}

// checkDatabase reports whether a database can be read. Only proven damage is a reason to replace one.
func (c *checker) checkDatabase(path string, writable bool) bool {
	err, fix := store.Check(path, c.Deep), "check that you may read and write it, and that its disk works"
	if kind, ok := kindOf(path); ok && err == nil {
		_, err = store.Count(path, kind)
	}
	switch {
	case err == nil:
		return true
	case errors.Is(err, store.ErrDamaged):
		fix = restoreFix
	case errors.Is(err, store.ErrUnknown):
		fix = "use the pincer that wrote it, or move it away"
	case !writable:
		return false // SQLite needs room for its side files even to read, and the disk has been named
	}
	c.add("database", Error, path, disk.Cause(err).Error(), fix)
	return false
}
