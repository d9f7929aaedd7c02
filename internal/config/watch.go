package config

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/fsnotify/fsnotify"
)

// settle lets an editor finish a save that takes several steps.
const settle = 100 * time.Millisecond

// Watch loads the config again whenever one of its files changes, or force
// receives, and passes the result to changed. It returns when ctx ends.
func (s Source) Watch(ctx context.Context, current *Config, force <-chan os.Signal, changed func(*Config, error)) error {
	watcher, err := fsnotify.NewWatcher()
	if err != nil {
		return fmt.Errorf("watching the config: %w", err)
	}
	defer watcher.Close()

	files, hadMain := current.files, current.files.has(s.Paths.Config)
	reload := func() {
		cfg, err := s.Load()
		if invalid, ok := errors.AsType[*InvalidError](err); ok {
			files = invalid.files
		} else if files = cfg.files; hadMain && !files.has(s.Paths.Config) {
			cfg, err = nil, fmt.Errorf("%s has gone; restore it, or restart to run without it", s.Paths.Config)
		}
		if hadMain = hadMain || files.has(s.Paths.Config); err == nil {
			current = cfg
		}
		changed(cfg, err)
	}
	// The first check catches an edit made before the watch began.
	check := time.NewTimer(settle)
	defer check.Stop()
	for checkDue := true; ; {
		select {
		case <-ctx.Done():
			return nil
		case <-force:
			reload()
		case <-watcher.Events:
		case <-watcher.Errors: // events were lost, so look anyway
		case <-check.C:
			checkDue = false
			files.watch(watcher)
			if !current.Reload || !files.stale() {
				continue
			}
			reload()
		}
		if !checkDue {
			checkDue = true
			check.Reset(settle)
		}
	}
}

// A fileState is how a file looked just before it was read.
type fileState struct {
	path string
	info fs.FileInfo // nil if it was absent
}

func statFile(path string) fileState {
	info, _ := os.Stat(path) // reading it will report any error
	return fileState{path, info}
}

type fileStates []fileState

func (files fileStates) has(path string) bool {
	return slices.ContainsFunc(files, func(f fileState) bool { return f.path == path && f.info != nil })
}

func (files fileStates) stale() bool {
	return slices.ContainsFunc(files, func(f fileState) bool {
		before, now := f.info, statFile(f.path).info
		if before == nil || now == nil {
			return before != now
		}
		return !os.SameFile(before, now) || before.Size() != now.Size() || !before.ModTime().Equal(now.ModTime())
	})
}

// watch watches directories rather than files, because editors replace a file to save it.
func (files fileStates) watch(watcher *fsnotify.Watcher) {
	for _, f := range files {
		_ = watcher.Add(filepath.Dir(f.path)) // a directory that is missing holds nothing to watch
		if target, err := filepath.EvalSymlinks(f.path); err == nil {
			_ = watcher.Add(filepath.Dir(target))
		}
	}
}
