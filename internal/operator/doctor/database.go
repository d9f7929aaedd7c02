package doctor

import (
	"context"
	"errors"
	"io/fs"
	"path/filepath"
	"syscall"

	"pincer/internal/operator/control"
	"pincer/internal/store"
	"pincer/internal/support/disk"
)

const restoreFix = `stop the gateway, keep a copy of the file, and run "pincer restore --force" on a backup; or move it away to start afresh`

// checkDatabases reports whether all of them can be used.
func (c *checker) checkDatabases(ctx context.Context) bool {
	usable := true
	for _, path := range c.databases() {
		writable := c.checkDisk(filepath.Dir(path))
		usable = c.checkDatabase(ctx, path, writable) && writable && usable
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
func (c *checker) checkDatabase(ctx context.Context, path string, writable bool) bool {
	err, fix := store.Check(path, c.Deep), "check that you may read and write it, and that its disk works"
	kind, own := store.KindOf(path)
	if own && err == nil {
		_, err = store.Count(path, kind)
	}
	switch {
	case err == nil:
		return true
	case errors.Is(err, store.ErrDamaged) && own && !c.Fix:
		fix = `stop the gateway and run "pincer doctor --fix" to salvage what can be read; or run "pincer restore --force" on a backup`
	case errors.Is(err, store.ErrDamaged) && own && writable:
		return c.salvage(ctx, path, kind)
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

// salvage replaces a damaged database with what can be read of it, and reports whether that worked.
func (c *checker) salvage(ctx context.Context, path string, kind store.Kind) bool {
	lock, err := control.Acquire(ctx, c.source.Paths)
	if err != nil {
		c.add("database", Error, path, "it is damaged, and cannot be salvaged while the state is in use: "+err.Error(), store.SalvageRemedy)
		return false
	}
	defer func() { _ = lock.Release() }() // the end of the process releases it too
	salvaged, kept, err := store.Repair(path, kind)
	if err != nil {
		c.add("database", Error, path, "it is damaged, and was not salvaged: "+err.Error(), restoreFix)
		return false
	}
	c.fixed("salvaged %s: %s; the damaged file is kept as %s", path, salvaged, kept)
	return true
}
