package workspace

import (
	"bytes"
	"log/slog"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pincer/internal/config"
)

var (
	guest = View{}
	owner = View{Private: true, CanRead: true}
)

// A rig is a home directory with a config, and a workspace in "state/workspace".
type rig struct {
	testing.TB
	*Reader
	agent  *config.Agent
	output bytes.Buffer
}

func newRig(t testing.TB, settings string) *rig {
	r, home := &rig{TB: t}, t.TempDir()
	paths := config.Paths{Home: home, Work: home, State: filepath.Join(home, "state"), Config: filepath.Join(home, "openclaw.json")}
	r.must(os.WriteFile(paths.Config, []byte("{"+settings+"}"), 0o600))
	cfg, err := config.Source{Paths: paths, LookupEnv: func(string) (string, bool) { return "", false }}.Load()
	r.must(err)
	r.agent, r.Reader = cfg.Agents.Default, NewReader(slog.New(slog.NewTextHandler(&r.output, nil)))
	return r
}

func (r *rig) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

// path places name in the workspace and makes its directory.
func (r *rig) path(name string) string {
	path := filepath.Join(r.agent.Workspace.Dir, name)
	r.must(os.MkdirAll(filepath.Dir(path), 0o700))
	return path
}

func (r *rig) write(name, text string) { r.must(os.WriteFile(r.path(name), []byte(text), 0o600)) }

// settle makes every file old enough for a prompt to be cached.
func (r *rig) settle() {
	then := time.Now().Add(-time.Hour)
	r.must(filepath.WalkDir(filepath.Join(r.agent.Workspace.Dir, "..", ".."), func(path string, _ os.DirEntry, _ error) error {
		return os.Chtimes(path, then, then)
	}))
}

// expect checks that text has each phrase, and none that starts with "!".
func (r *rig) expect(text string, phrases ...string) {
	r.Helper()
	for _, phrase := range phrases {
		if phrase, absent := strings.CutPrefix(phrase, "!"); strings.Contains(text, phrase) == absent {
			r.Errorf("contains %q is %v in:\n%.2000s", phrase, absent, text)
		}
	}
}

func (r *rig) shows(view View, phrases ...string) {
	r.Helper()
	r.expect(r.Prompt(r.agent, view), phrases...)
}
