package workspace

import (
	"embed"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"

	"pincer/internal/config"
)

//go:embed starter
var starter embed.FS

// Seed creates an agent's workspace and, if nobody has used it yet, its starter files.
func Seed(agent *config.Agent) error {
	if err := seed(&agent.Workspace); err != nil {
		return fmt.Errorf("prepare the workspace of agent %q (make it writable, or set another `workspace`): %w", agent.ID, err)
	}
	return nil
}

func seed(settings *config.Workspace) error {
	if err := os.MkdirAll(settings.Dir, 0o700); err != nil || settings.SkipBootstrap {
		return err
	}
	entries, err := os.ReadDir(settings.Dir)
	if err != nil || slices.ContainsFunc(entries, func(entry fs.DirEntry) bool { return showsUse(settings.Dir, entry.Name()) }) {
		return err
	}
	files, err := fs.Sub(starter, "starter")
	if err != nil {
		return err
	}
	// CopyFS never overwrites: a file that exists means that another caller is seeding.
	if err := os.CopyFS(settings.Dir, files); errors.Is(err, fs.ErrExist) {
		return nil
	} else if err != nil {
		return err
	}
	names, err := fs.Glob(files, "*")
	for _, name := range names {
		err = errors.Join(err, os.Chmod(filepath.Join(settings.Dir, name), 0o600)) // they will hold personal notes
	}
	return err
}

// showsUse reports whether an entry means that the workspace has been used. Another agent's workspace inside it does not.
func showsUse(dir, name string) bool {
	if name == ".git" || name == ".DS_Store" || name == "lost+found" {
		return false
	}
	_, err := os.Stat(filepath.Join(dir, name, checklistFile))
	return err != nil
}
