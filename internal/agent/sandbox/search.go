package sandbox

import (
	"io/fs"
	"iter"
	"os"
	"path/filepath"
)

// maxSearched bounds a search of one directory, which may be a whole home.
const maxSearched = 20_000

// Files yields the regular files at and below a path, the least deep first. It
// follows no link, and passes over the directories for which enter is false.
func Files(root string, enter func(dir string) bool) iter.Seq[string] {
	return func(yield func(string) bool) {
		info, err := os.Lstat(root)
		if err == nil && info.Mode().IsRegular() {
			yield(root)
		}
		if err != nil || !info.IsDir() {
			return
		}
		for dirs, seen := []string{root}, 0; len(dirs) > 0 && seen < maxSearched; dirs = dirs[1:] {
			entries, _ := os.ReadDir(dirs[0]) // a turn cannot list it either
			seen += len(entries)
			for _, entry := range entries {
				path := filepath.Join(dirs[0], entry.Name())
				if entry.IsDir() && enter(path) {
					dirs = append(dirs, path)
				} else if entry.Type().IsRegular() && !yield(path) {
					return
				}
			}
		}
	}
}

// HidesOtherName reports whether an open file is a hard link to one that the view closes.
func (v View) HidesOtherName(file fs.FileInfo) bool {
	if !file.Mode().IsRegular() || !HasOtherNames(file) {
		return false
	}
	closed := func(path string) bool { return v.At(path).Access == None }
	searched := map[string]bool{}
	for _, rule := range v {
		if rule.Access != None || rule.Entries != "" || searched[rule.Path] {
			continue
		}
		searched[rule.Path] = true
		for path := range Files(rule.Path, closed) {
			if other, err := os.Lstat(path); err == nil && os.SameFile(file, other) && closed(path) {
				return true
			}
		}
	}
	return false
}
