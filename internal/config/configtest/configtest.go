// Package configtest loads configs for tests, through the real loader and
// apart from the machine's own files and environment.
package configtest

import (
	"bytes"
	"encoding/json"
	"os"
	"path/filepath"
	"testing"

	"pincer/internal/channel/catalog"
	"pincer/internal/config"
)

// A Site is a state directory and an environment.
type Site struct {
	config.Source
	Env map[string]string
	t   testing.TB
}

// New returns a site with no files and no variables.
func New(t testing.TB) *Site {
	home := t.TempDir()
	state := filepath.Join(home, "state")
	s := &Site{Env: map[string]string{}, t: t}
	s.Source = config.Source{
		Paths:   config.Paths{Home: home, State: state, Config: filepath.Join(state, "openclaw.json"), Work: filepath.Join(home, "work")},
		Catalog: catalog.All(),
		LookupEnv: func(name string) (string, bool) {
			value, ok := s.Env[name]
			return value, ok
		},
	}
	return s
}

// Write saves a file under a name relative to the state directory, and returns its path.
func (s *Site) Write(name, text string) string {
	s.t.Helper()
	path := filepath.Join(s.Paths.State, name)
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		s.t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		s.t.Fatal(err)
	}
	return path
}

// With saves text as openclaw.json and loads it, which must succeed.
func (s *Site) With(text string) *config.Config {
	s.t.Helper()
	s.Write("openclaw.json", text)
	cfg, err := s.Load()
	if err != nil {
		s.t.Fatalf("loading %s: %v", text, err)
	}
	return cfg
}

// Load returns the config that text gives on an empty site.
func Load(t testing.TB, text string) *config.Config {
	t.Helper()
	return New(t).With(text)
}

// Vectors reads a file with one JSON case on each line, and checks that none is missing.
func Vectors[Case any](t testing.TB, path string, count int) []Case {
	t.Helper()
	text, err := os.ReadFile(path)
	if err != nil {
		t.Fatal(err)
	}
	var cases []Case
	for line := range bytes.Lines(text) {
		var c Case
		if err := json.Unmarshal(line, &c); err != nil {
			t.Fatalf("%s:%d: %v", path, len(cases)+1, err)
		}
		cases = append(cases, c)
	}
	if len(cases) != count {
		t.Fatalf("%s has %d cases, want %d", path, len(cases), count)
	}
	return cases
}
