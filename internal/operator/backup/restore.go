package backup

import (
	"archive/tar"
	"cmp"
	"compress/gzip"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"pincer/internal/store"
)

const maxManifest = 1 << 20

// Verify unpacks an archive into a temporary directory and checks all of it.
func Verify(ctx context.Context, archive string) (Summary, error) {
	u, err := unpack(ctx, archive, "")
	defer u.discard()
	return u.Summary, err
}

// Restore puts an archive's files into a state directory whose lock the caller
// holds. Nothing there changes until the whole archive has been verified and
// nothing is in the way, and nothing is written anywhere else.
func Restore(ctx context.Context, archive, state string, overwrite bool) (Summary, error) {
	u, err := unpack(ctx, archive, state)
	defer u.discard()
	if err != nil {
		return u.Summary, err
	}
	root, err := os.OpenRoot(state)
	if err != nil {
		return u.Summary, err
	}
	defer root.Close()
	if err := u.checkConflicts(root, overwrite); err != nil {
		return u.Summary, fmt.Errorf("nothing was restored: %w", err)
	}
	for _, e := range u.entries {
		if err := u.install(root, e); err != nil {
			return u.Summary, fmt.Errorf("the restore is incomplete: %w; mend that and repeat it with --force", err)
		}
	}
	return u.Summary, nil
}

// unpacked is an archive that has been extracted into a temporary directory.
type unpacked struct {
	Summary
	dir     string
	entries []entry
}

type entry struct {
	name  string
	isDir bool
}

func (u *unpacked) discard() { _ = os.RemoveAll(u.dir) }

func unpack(ctx context.Context, archive, parent string) (*unpacked, error) {
	u := &unpacked{Summary: Summary{Path: archive}}
	file, err := os.Open(archive)
	if err != nil {
		return u, err
	}
	defer file.Close()
	if u.dir, err = os.MkdirTemp(parent, ".pincer-restore-"); err != nil {
		return u, err
	}
	if err := u.read(ctx, file); err != nil {
		return u, fmt.Errorf("%s cannot be restored: %w", archive, err)
	}
	return u, nil
}

func (u *unpacked) read(ctx context.Context, file io.Reader) error {
	errForeign := errors.New(`it was not made by "pincer backup"`)
	stream, err := gzip.NewReader(file)
	if err != nil {
		return errForeign
	}
	archive := tar.NewReader(stream)
	if first, err := archive.Next(); err != nil || first.Name != manifestName || json.NewDecoder(io.LimitReader(archive, maxManifest)).Decode(&u.Manifest) != nil {
		return errForeign
	} else if u.Format > format {
		return errors.New("a newer pincer made it; upgrade pincer")
	}
	for {
		header, err := archive.Next()
		if errors.Is(err, io.EOF) {
			break
		} else if err := cmp.Or(err, ctx.Err()); err != nil {
			return err
		}
		if err := u.extract(header, archive); err != nil {
			return fmt.Errorf("%q: %w", header.Name, err)
		}
	}
	if _, err := io.Copy(io.Discard, stream); err != nil { // the checksum comes last
		return err
	}
	for _, name := range u.Databases {
		if !slices.Contains(u.entries, entry{name: name}) {
			return fmt.Errorf("it lacks %q", name)
		} else if err := store.Check(filepath.Join(u.dir, name), true); err != nil {
			return err
		}
	}
	return nil
}

func (u *unpacked) extract(header *tar.Header, content io.Reader) error {
	e := entry{strings.TrimSuffix(header.Name, "/"), header.Typeflag == tar.TypeDir}
	if !filepath.IsLocal(e.name) || path.Clean(e.name) != e.name || transient(e.name) {
		return errors.New("no backup holds such a path")
	} else if !e.isDir && header.Typeflag != tar.TypeReg {
		return errors.New("no backup holds links or special files")
	}
	u.entries = append(u.entries, e)
	if e.isDir {
		return nil
	}
	to := filepath.Join(u.dir, e.name)
	if err := os.MkdirAll(filepath.Dir(to), 0o700); err != nil {
		return err
	}
	file, err := os.OpenFile(to, os.O_CREATE|os.O_EXCL|os.O_WRONLY, privateMode(header.FileInfo().Mode()))
	if err != nil {
		return err
	}
	u.Files++
	_, err = io.Copy(file, content)
	return cmp.Or(err, file.Sync(), file.Close(), os.Chtimes(to, header.ModTime, header.ModTime))
}

func (u *unpacked) checkConflicts(root *os.Root, overwrite bool) error {
	var taken []string
	for _, e := range u.entries {
		switch info, err := root.Stat(e.name); {
		case errors.Is(err, fs.ErrNotExist):
		case err != nil:
			return fmt.Errorf("%w; move that aside, or restore elsewhere with --to", err)
		case info.IsDir() != e.isDir:
			return fmt.Errorf("%s is in the way; move it aside, or restore elsewhere with --to", filepath.Join(root.Name(), e.name))
		case !e.isDir:
			taken = append(taken, e.name)
		}
	}
	if len(taken) > 0 && !overwrite {
		return fmt.Errorf("%s has %d of these files already, such as %s; replace them with --force, or restore elsewhere with --to", root.Name(), len(taken), taken[0])
	}
	return nil
}

func (u *unpacked) install(root *os.Root, e entry) error {
	if e.isDir {
		return root.MkdirAll(e.name, 0o700)
	} else if err := root.MkdirAll(path.Dir(e.name), 0o700); err != nil {
		return err
	}
	if slices.Contains(u.Databases, e.name) {
		// SQLite would apply the old database's journal to the new one.
		for _, side := range store.Files(e.name)[1:] {
			if err := root.Remove(side); err != nil && !errors.Is(err, fs.ErrNotExist) {
				return err
			}
		}
	}
	return root.Rename(filepath.Join(filepath.Base(u.dir), e.name), e.name)
}
