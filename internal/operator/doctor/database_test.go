package doctor_test

import (
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pincer/internal/operator/doctor"
	"pincer/internal/store"
)

func TestFixSalvagesADatabaseAndKeepsTheDamagedFile(t *testing.T) {
	s := newSite(t, "")
	path := s.agentDB("main")
	s.fill(path, store.AgentDB, func(tx *store.Tx) (err error) {
		for i := 0; i < 6000 && err == nil; i++ {
			_, err = tx.FirstSight(fmt.Sprintf("%020d", i), time.Now())
		}
		return err
	})
	info, err := os.Stat(path)
	must(t, err)
	must(t, os.Truncate(path, info.Size()/2))
	wantFindings(t, s.examine(doctor.Options{}), "error database "+path+"...damaged...pincer doctor --fix")

	report := s.examine(doctor.Options{Fix: true})
	wantFindings(t, report)
	kept, err := filepath.Glob(path + ".damaged-*[0-9]")
	must(t, err)
	if len(report.Fixed) != 1 || len(kept) != 1 || !hasParts(report.Fixed[0], "salvaged...missing from...kept as "+kept[0]) {
		t.Errorf("fixed %q, and kept %q", report.Fixed, kept)
	}
	wantFindings(t, s.examine(doctor.Options{Deep: true}))
}
