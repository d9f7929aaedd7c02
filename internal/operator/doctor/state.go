package doctor

import (
	"errors"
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

func (e *exam) databases() []string {
	var agents []*config.Agent
	if e.cfg != nil {
		agents = e.cfg.Agents.All
	}
	return backup.Databases(e.source.Paths, agents)
}

func (e *exam) checkPermissions() {
	if runtime.GOOS == "windows" { // which has no such modes
		return
	}
	paths := e.source.Paths
	own := []string{paths.Overlay()}
	_ = filepath.WalkDir(paths.Own(), func(path string, _ fs.DirEntry, _ error) error { // what cannot be listed is not exposed
		own = append(own, path)
		return nil
	})
	for _, path := range e.databases() {
		own = append(own, store.Files(path)...)
	}
	shared := []string{paths.State, paths.Config, filepath.Join(paths.State, ".env"), filepath.Join(paths.State, "credentials")}
	if e.cfg != nil {
		shared = append(shared, e.cfg.Files()...)
	}
	for _, path := range own {
		e.checkMode(path, true)
	}
	for _, path := range shared {
		if !slices.Contains(own, path) {
			e.checkMode(path, false)
		}
	}
}

// checkMode changes only what is pincer's own, which the target of a link is not.
func (e *exam) checkMode(path string, own bool) {
	info, err := os.Stat(path)
	if err != nil || info.Mode().Perm()&0o077 == 0 {
		return
	}
	private := info.Mode().Perm() &^ 0o077
	fix := fmt.Sprintf("run: chmod %o '%s'", private, strings.ReplaceAll(path, "'", `'\''`))
	if _, notLink := os.Readlink(path); own && notLink != nil {
		if !e.Fix {
			fix = "run: pincer doctor --fix"
		} else if os.Chmod(path, private) == nil {
			e.fixed("made %s private", path)
			return
		}
	}
	e.add("permissions", Warning, path, fmt.Sprintf("its mode %o lets other users in", info.Mode().Perm()), fix)
}

// checkDatabases reports whether all of them are sound.
func (e *exam) checkDatabases() bool {
	sound := true
	for _, path := range e.databases() {
		err, fix := store.Check(path, e.Deep), `stop the gateway, keep a copy of the file, and run "pincer restore --force" on a backup; or move it away to start afresh`
		if kind, ok := kindOf(path); ok && err == nil {
			_, err = store.Count(path, kind)
			fix = "use the pincer that wrote it, or move it away"
		}
		if opening, ok := errors.AsType[*fs.PathError](err); ok {
			err = opening.Err // the finding names the path
		}
		if err != nil {
			e.add("database", Error, path, err.Error(), fix)
			sound = false
		}
	}
	return sound
}

func (e *exam) checkDeliveries() {
	if stock, err := TakeStock(e.cfg); err != nil {
		e.add("database", Error, e.cfg.Paths.State, err.Error(), "check that you may read it")
	} else if stock.Deliveries.Failed > 0 {
		e.add("deliveries", Warning, "outbox", fmt.Sprintf("replies that could not be delivered: %d", stock.Deliveries.Failed),
			"see why, and retry or discard them, with: pincer deliveries")
	}
}

func (e *exam) checkImport() {
	var notes []importer.Note
	if e.Fix {
		report, err := e.Import()
		if err != nil {
			e.add("openclaw", Error, "import", err.Error(), "mend that, then run: pincer doctor --fix")
		}
		for _, agent := range report.Agents {
			if agent.Imported > 0 {
				e.fixed("imported %s of agent %s", english.Plural(agent.Imported, "session", ""), agent.ID)
			}
		}
		if report.Approvals+report.Jobs > 0 {
			e.fixed("imported %d changes to pairing approvals and %d cron jobs", report.Approvals, report.Jobs)
		}
		notes = report.Skipped
	}
	failed := importer.Unreadable(e.cfg)
	for _, note := range slices.Concat(failed, notes, importer.Leftovers(e.cfg)) {
		severity := Warning
		if slices.Contains(failed, note) {
			severity = Error
		}
		e.add("openclaw", severity, note.Subject, note.Problem, note.Fix)
	}
}
