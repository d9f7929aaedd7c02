package backup

import (
	"archive/tar"
	"bufio"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"time"

	"pincer/internal/config"
	"pincer/internal/config/foreign"
	"pincer/internal/importer"
	"pincer/internal/store"
)

// Create writes an archive to a new file or, if to is a directory, into that.
// With no place given it chooses one. A gateway may be running. The file appears only once it is whole.
func Create(ctx context.Context, cfg *config.Config, to string) (Summary, error) {
	now := time.Now()
	if to == "" {
		to = defaultDir(cfg)
		if err := os.MkdirAll(to, 0o700); err != nil {
			return Summary{}, err
		}
	}
	if info, err := os.Stat(to); err == nil && info.IsDir() {
		to = filepath.Join(to, now.Format("pincer-backup-20060102-150405.tar.gz"))
	}
	if _, err := os.Lstat(to); err == nil {
		return Summary{}, fmt.Errorf("%s exists already; choose another name with --output", to)
	}
	if cfg.InReach(to) {
		return Summary{}, fmt.Errorf("%s is in a workspace or skill directory, where an agent could read its credentials; choose another place with --output, or leave that out", to)
	}
	databases, others := Databases(cfg.Paths, cfg.Agents.All), sources(cfg)
	if len(databases)+len(others) == 0 {
		return Summary{}, fmt.Errorf("there is nothing to back up in %s; check --profile and OPENCLAW_STATE_DIR", cfg.Paths.State)
	}
	scratch, err := os.MkdirTemp(filepath.Dir(to), ".pincer-backup-")
	if err != nil {
		return Summary{}, fmt.Errorf("nothing can be written beside %s: %w", to, err)
	}
	defer os.RemoveAll(scratch)
	file, err := os.OpenFile(filepath.Join(scratch, "archive"), os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return Summary{}, err
	}
	buffered := bufio.NewWriterSize(file, 1<<20)
	compressed, _ := gzip.NewWriterLevel(buffered, gzip.BestSpeed) // the level is valid
	w := writer{
		Summary: Summary{Path: to, Manifest: Manifest{Format: format, Created: now, Databases: []string{}, Outside: map[string]string{}}},
		state:   cfg.Paths.State, scratch: scratch, archive: tar.NewWriter(compressed), done: map[string]bool{},
	}
	for _, agent := range importer.Pending(cfg) {
		w.Lacks = append(w.Lacks, "OpenClaw's sessions of agent "+agent+" that are not imported yet; run pincer doctor --fix, and back up again")
	}
	w.keys = w.storedKeys(cfg)
	err = cmp.Or(w.write(ctx, databases, others), w.archive.Close(), compressed.Close(), buffered.Flush(), file.Sync(), file.Close())
	if err != nil {
		return Summary{}, fmt.Errorf("no backup was made: %w", err)
	}
	return w.Summary, os.Rename(file.Name(), to)
}

// defaultDir is the working directory, unless an agent could read an archive there.
func defaultDir(cfg *config.Config) string {
	if cfg.InReach(filepath.Join(cfg.Paths.Work, "archive")) {
		return filepath.Join(cfg.Paths.State, archivesDir)
	}
	return cfg.Paths.Work
}

// sources lists the files and directories that are copied as they are.
func sources(cfg *config.Config) []string {
	paths := append(cfg.Files(), cfg.Paths.Own(), filepath.Join(cfg.Paths.State, "skills"))
	if cfg.Paths.Work != cfg.Paths.State { // that directory's .env is not part of the installation
		paths = slices.DeleteFunc(paths, func(path string) bool { return path == filepath.Join(cfg.Paths.Work, ".env") })
	}
	for _, agent := range cfg.Agents.All {
		paths = append(paths, agent.Workspace.Dir)
	}
	return slices.DeleteFunc(paths, absent)
}

type writer struct {
	Summary
	state, scratch string
	archive        *tar.Writer
	// done holds the paths that are in the archive or must stay out of it.
	done map[string]bool
	keys []foreign.Profile
}

// storedKeys returns the API keys that pincer reads from OpenClaw's stores, which are not themselves copied.
func (w *writer) storedKeys(cfg *config.Config) []foreign.Profile {
	dirs := []string{filepath.Join(w.state, "agents", "main", "agent")}
	for _, agent := range cfg.Agents.All {
		dirs = append(dirs, agent.Dir)
	}
	profiles, errs := foreign.Profiles(w.state, dirs)
	for _, err := range errs {
		w.Lacks = append(w.Lacks, "any API keys that are kept there, as "+err.Error())
	}
	return slices.DeleteFunc(profiles, func(p foreign.Profile) bool { return !p.IsKey() })
}

func (w *writer) addJSON(name string, value any) error {
	text, err := json.MarshalIndent(value, "", "  ")
	if err == nil {
		err = w.archive.WriteHeader(&tar.Header{Name: name, Mode: 0o600, Size: int64(len(text)), ModTime: w.Created})
	}
	if err == nil {
		_, err = w.archive.Write(text)
	}
	return err
}

// snapshot copies a database into the scratch directory. Of a damaged one it copies what can be read, and is false if that is nothing.
func (w *writer) snapshot(path, to string) (bool, error) {
	// Some damage is copied without complaint, and a restore would then refuse the whole archive.
	err := store.Snapshot(path, to)
	if err == nil {
		err = store.Check(to, true)
	}
	if !errors.Is(err, store.ErrDamaged) {
		return true, err
	}
	if kind, own := store.KindOf(path); own {
		salvaged, err := store.Salvage(path, to, kind)
		if err == nil {
			w.Lacks = append(w.Lacks, fmt.Sprintf("the damaged parts of %s (%s); see: pincer doctor", path, salvaged))
			return true, nil
		} else if !errors.Is(err, store.ErrDamaged) {
			return false, err
		}
	}
	w.Lacks = append(w.Lacks, path+", which is damaged; see: pincer doctor")
	return false, nil
}

func (w *writer) write(ctx context.Context, databases, others []string) error {
	// The copies come first, since the manifest must list only the databases that could be read.
	var snapshots []string
	for i, path := range databases {
		snapshot := filepath.Join(w.scratch, strconv.Itoa(i))
		copied, err := w.snapshot(path, snapshot)
		if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if copied {
			name, _ := nameOf(w.state, path)
			w.Databases, snapshots = append(w.Databases, name), append(snapshots, snapshot)
		}
		for _, file := range store.Files(path) {
			w.done[file] = true
		}
	}
	for _, path := range slices.Concat(databases, others) {
		if name, inside := nameOf(w.state, path); !inside {
			w.Outside[path] = name
		}
	}
	if err := w.addJSON(manifestName, w.Manifest); err != nil {
		return err
	}
	if path := foreign.RestoredProfiles(w.state); len(w.keys) > 0 {
		name, _ := nameOf(w.state, path)
		if err := w.addJSON(name, w.keys); err != nil {
			return err
		}
		w.Files, w.done[path] = w.Files+1, true
	}
	for i, snapshot := range snapshots {
		if err := cmp.Or(ctx.Err(), w.addFile(w.Databases[i], snapshot), os.Remove(snapshot)); err != nil {
			return err
		}
	}
	for _, root := range others {
		if err := w.addTree(ctx, root); err != nil {
			return err
		}
	}
	return nil
}

// addTree follows root if it is a link, but no link below it.
func (w *writer) addTree(ctx context.Context, root string) error {
	target, err := filepath.EvalSymlinks(root)
	if err != nil {
		return err
	}
	return filepath.WalkDir(target, func(actual string, entry fs.DirEntry, err error) error {
		if errors.Is(err, fs.ErrNotExist) {
			return nil // an agent has just removed it
		} else if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		path := root + actual[len(target):]
		name, _ := nameOf(w.state, path)
		// A workspace may hold the state directory, or this very archive.
		if w.done[path] || transient(name) || name == archivesDir || path == w.state && path != root || entry.Name() == filepath.Base(w.scratch) {
			if entry.IsDir() {
				return fs.SkipDir
			}
			return nil
		}
		w.done[path] = true
		switch {
		case name == "." || name == manifestName:
		case entry.IsDir():
			return w.archive.WriteHeader(&tar.Header{Typeflag: tar.TypeDir, Name: name + "/", Mode: 0o700, ModTime: w.Created})
		case entry.Type().IsRegular():
			return w.addFile(name, actual)
		default:
			w.Skipped = append(w.Skipped, path)
		}
		return nil
	})
}

func (w *writer) addFile(name, path string) error {
	file, err := os.Open(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	defer file.Close()
	info, err := file.Stat()
	if err != nil {
		return err
	}
	if err := w.archive.WriteHeader(&tar.Header{Name: name, Mode: int64(privateMode(info.Mode())), Size: info.Size(), ModTime: info.ModTime()}); err != nil {
		return err
	}
	w.Files++
	_, err = io.CopyN(w.archive, file, info.Size())
	if errors.Is(err, io.EOF) {
		return fmt.Errorf("%s shrank while it was being read; try again", path)
	}
	return err
}

// privateMode gives access to the owner alone, and keeps the executable bit.
func privateMode(mode fs.FileMode) fs.FileMode { return 0o600 | mode&0o100 }
