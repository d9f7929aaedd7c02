//go:build unix

package doctor_test

import (
	"os"
	"os/exec"
	"path/filepath"
	"syscall"
	"testing"

	"pincer/internal/operator/doctor"
	"pincer/internal/store"
)

func TestADiskThatTakesNothingIsNamedAndNoDatabaseIsBlamed(t *testing.T) {
	// The limit below holds for a whole process, so the test runs in one of its own.
	if os.Getenv("PINCER_TEST_ALONE") == "" {
		alone := exec.CommandContext(t.Context(), os.Args[0], "-test.run=^"+t.Name()+"$")
		alone.Env = append(os.Environ(), "PINCER_TEST_ALONE=1")
		if output, err := alone.CombinedOutput(); err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return
	}
	s := newSite(t, "")
	s.fill(s.agentDB("main"), store.AgentDB, nothing)
	var before syscall.Rlimit
	must(t, syscall.Getrlimit(syscall.RLIMIT_FSIZE, &before))
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &syscall.Rlimit{Max: before.Max}))
	report := s.examine(doctor.Options{Fix: true})
	must(t, syscall.Setrlimit(syscall.RLIMIT_FSIZE, &before))

	wantFindings(t, report, "error disk "+filepath.Dir(s.agentDB("main"))+"...nothing can be stored...space")
	wantFindings(t, s.examine(doctor.Options{Deep: true}))
}
