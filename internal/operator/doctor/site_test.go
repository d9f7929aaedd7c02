package doctor_test

import (
	"database/sql"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pincer/internal/config"
	"pincer/internal/config/configtest"
	"pincer/internal/importer"
	"pincer/internal/model/modeltest"
	"pincer/internal/operator/doctor"
	"pincer/internal/store"
)

const modelKey = "sk-doctor-0123456789abcdef"

// A site is an installation with nothing wrong, whose model is a loopback server.
type site struct {
	*configtest.Site
	t     *testing.T
	model *modeltest.Server
}

// newSite takes the contents of the config's top-level object.
func newSite(t *testing.T, sections string) *site {
	s := &site{Site: configtest.New(t), t: t, model: modeltest.NewServer(t)}
	// Without exec no sandbox is tried, which would depend on the machine.
	s.Write("base.json", fmt.Sprintf(`{
		agents: {defaults: {model: "test/small"}}, tools: {deny: ["exec"]},
		models: {providers: {test: {baseUrl: %q, apiKey: %q, api: "openai-completions"}}},
	}`, s.model.URL, modelKey))
	s.Write("openclaw.json", `{$include: "./base.json",`+"\n"+sections+`}`)
	return s
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func (s *site) config() *config.Config {
	s.t.Helper()
	cfg, err := s.Load()
	must(s.t, err)
	return cfg
}

func (s *site) examine(options doctor.Options) doctor.Report {
	if options.Import == nil {
		options.Import = func() (importer.Report, error) { return importer.Report{}, nil }
	}
	return doctor.Examine(s.t.Context(), s.Source, options)
}

func (s *site) agentDB(id string) string {
	return store.AgentDB.In(filepath.Join(s.Paths.State, "agents", id, "agent"))
}

func (s *site) gatewayDB() string { return store.GatewayDB.In(s.Paths.Own()) }

// fill creates a database if need be, and writes to it.
func (s *site) fill(path string, kind store.Kind, write func(*store.Tx) error) {
	s.t.Helper()
	db, err := store.Open(path, kind)
	must(s.t, err)
	must(s.t, db.Write(write))
	must(s.t, db.Close())
}

func nothing(*store.Tx) error { return nil }

// runSQL changes a database as another program would.
func (s *site) runSQL(path, script string) {
	s.t.Helper()
	must(s.t, os.MkdirAll(filepath.Dir(path), 0o700))
	db, err := sql.Open("sqlite", path)
	must(s.t, err)
	_, err = db.ExecContext(s.t.Context(), script)
	must(s.t, err)
	must(s.t, db.Close())
	must(s.t, os.Chmod(path, 0o600))
}

// wantFindings checks all of a report's findings, in order. Each is given by
// parts of "severity check subject: message -> fix", separated by "...".
func wantFindings(t *testing.T, report doctor.Report, want ...string) {
	t.Helper()
	var got []string
	for _, f := range report.Findings {
		if f.Fix == "" {
			t.Errorf("no fix for %+v", f)
		}
		got = append(got, fmt.Sprintf("%s %s %s: %s -> %s", f.Severity, f.Check, f.Subject, f.Message, f.Fix))
	}
	if !slices.EqualFunc(got, want, hasParts) {
		t.Errorf("got the findings\n\t%s\nwant\n\t%s", strings.Join(got, "\n\t"), strings.Join(want, "\n\t"))
	}
}

func hasParts(text, parts string) bool {
	for part := range strings.SplitSeq(parts, "...") {
		_, rest, found := strings.Cut(text, part)
		if !found {
			return false
		}
		text = rest
	}
	return true
}
