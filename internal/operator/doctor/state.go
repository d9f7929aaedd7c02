package doctor

import (
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"

	"github.com/dustin/go-humanize/english"

	"pincer/internal/config"
	"pincer/internal/importer"
	"pincer/internal/operator/backup"
	"pincer/internal/store"
)

func (c *checker) databases() []string {
	var agents []*config.Agent
	if c.cfg != nil {
		agents = c.cfg.Agents.All
	}
	return backup.Databases(c.source.Paths, agents)
}

func (c *checker) checkPermissions() {
	if runtime.GOOS == "windows" { // which has no such modes
		return
	}
	paths := c.source.Paths
	own := []string{paths.Overlay()}
	_ = filepath.WalkDir(paths.Own(), func(path string, _ fs.DirEntry, _ error) error { // what cannot be listed is not exposed
		own = append(own, path)
		// A private directory closes all that is in it. Plugins and commands fill some, with modes of their own.
		if info, err := os.Lstat(path); err == nil && info.IsDir() && isPrivate(info) && path != paths.Own() {
			return fs.SkipDir
		}
		return nil
	})
	for _, path := range c.databases() {
		own = append(own, store.Files(path)...)
	}
	slices.Sort(own)
	own = slices.Compact(own)
	shared := []string{paths.State, paths.Config, filepath.Join(paths.State, ".env"), filepath.Join(paths.State, "credentials")}
	if c.cfg != nil {
		shared = append(shared, c.cfg.Files()...)
	}
	for _, path := range own {
		c.checkMode(path, true)
	}
	for _, path := range shared {
		if !slices.Contains(own, path) {
			c.checkMode(path, false)
		}
	}
}

func isPrivate(info fs.FileInfo) bool { return info.Mode().Perm()&0o077 == 0 }

// checkMode repairs only pincer's own files, and never the target of a symlink.
func (c *checker) checkMode(path string, own bool) {
	info, err := os.Stat(path)
	if err != nil || isPrivate(info) {
		return
	}
	private := info.Mode().Perm() &^ 0o077
	fix := fmt.Sprintf("run: chmod %o '%s'", private, strings.ReplaceAll(path, "'", `'\''`))
	if _, notLink := os.Readlink(path); own && notLink != nil {
		if !c.Fix {
			fix = "run: pincer doctor --fix"
		} else if os.Chmod(path, private) == nil {
			c.fixed("made %s private", path)
			return
		}
	}
	c.add("permissions", Warning, path, fmt.Sprintf("its mode %o lets other users in", info.Mode().Perm()), fix)
}

func (c *checker) checkDeliveries() {
	if totals, err := CountAll(c.cfg); err != nil {
		c.add("database", Error, c.cfg.Paths.State, err.Error(), "check that you may read it")
	} else if totals.Deliveries.Failed > 0 {
		c.add("deliveries", Warning, "outbox", fmt.Sprintf("replies that could not be delivered: %d", totals.Deliveries.Failed),
			"see why, and retry or discard them, with: pincer deliveries")
	}
}

func (c *checker) checkImport() {
	var notes []importer.Note
	if c.Fix {
		report, err := c.Import()
		if err != nil {
			c.add("openclaw", Error, "import", err.Error(), "mend that, then run: pincer doctor --fix")
		}
		for _, agent := range report.Agents {
			if agent.Imported > 0 {
				c.fixed("imported %s of agent %s", english.Plural(agent.Imported, "session", ""), agent.ID)
			}
		}
		if report.Approvals+report.Jobs > 0 {
			c.fixed("imported %d changes to pairing approvals and %d cron jobs", report.Approvals, report.Jobs)
		}
		for _, path := range report.Checklists {
			c.fixed("put the heartbeat's checklist from OpenClaw's database into %s", path)
		}
		notes = report.Skipped
	}
	failed := importer.Unreadable(c.cfg)
	for _, note := range slices.Concat(failed, notes, importer.Leftovers(c.cfg)) {
		severity := Warning
		if slices.Contains(failed, note) {
			severity = Error
		}
		c.add("openclaw", severity, note.Subject, note.Problem, note.Fix)
	}
}
