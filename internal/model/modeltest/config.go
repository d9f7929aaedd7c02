package modeltest

import (
	"os"
	"path/filepath"
	"testing"

	"pincer/internal/config"
)

// Config loads text as openclaw.json, with env as the whole environment.
func Config(t testing.TB, text string, env map[string]string) *config.Config {
	t.Helper()
	dir := t.TempDir()
	paths := config.Paths{Home: dir, State: dir, Work: dir, Config: filepath.Join(dir, "openclaw.json")}
	if err := os.WriteFile(paths.Config, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	cfg, err := config.Source{Paths: paths, LookupEnv: func(name string) (string, bool) {
		value, ok := env[name]
		return value, ok
	}}.Load()
	if err != nil {
		t.Fatal(err)
	}
	return cfg
}
