package shell

import (
	"os"
	"path/filepath"
	"slices"
	"strings"
	"syscall"

	"pincer/internal/agent/sandbox"
	"pincer/internal/config"
)

// archiveWords mark the name of a file that may be a backup archive.
var archiveWords = []string{"backup", ".tar", ".tgz", ".gz", ".bak"}

// findArchives returns the backup archives in a view. Opening every file would slow
// each command down, so below the top of a directory only likely names are tried.
func findArchives(view sandbox.View) (archives []string) {
	open := func(path string) bool { return view.At(path).Access != sandbox.None }
	enter := func(dir string) bool {
		return filepath.Base(dir) != ".git" && filepath.Base(dir) != "node_modules" && open(dir)
	}
	for _, rule := range view {
		if rule.Access == sandbox.None {
			continue
		}
		for path := range sandbox.Files(rule.Path, enter) {
			name := strings.ToLower(filepath.Base(path))
			likely := filepath.Dir(path) == rule.Path && filepath.Ext(name) != ".md" ||
				slices.ContainsFunc(archiveWords, func(word string) bool { return strings.Contains(name, word) })
			if likely && isArchive(path) && open(path) && !slices.Contains(archives, path) {
				archives = append(archives, path)
			}
		}
	}
	return archives
}

func isArchive(path string) bool {
	file, err := os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0) // a pipe put in its place must not block
	if err != nil {
		return false
	}
	defer file.Close()
	info, err := file.Stat()
	return err == nil && info.Mode().IsRegular() && config.IsBackup(file)
}
