package logging

import (
	"bytes"
	"context"
	"fmt"
	"log/slog"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pgregory.net/rapid"

	"pincer/internal/support/property"
	"pincer/internal/support/secret"
)

func tail(t rapid.TB, path string, limit int) (lines []string) {
	if err := Tail(context.Background(), path, limit, false, func(line string) { lines = append(lines, line) }); err != nil {
		t.Fatal(err)
	}
	return lines
}

func TestFileAndConsoleHaveTheirOwnLevelsAndOnlyVerboseHasText(t *testing.T) {
	for _, verbose := range []bool{false, true} {
		var console bytes.Buffer
		var redactor secret.Redactor
		redactor.Add("hunter2-key")
		path := filepath.Join(t.TempDir(), "logs", "gateway.log")
		log := Open(Options{Console: &console, File: path, Verbose: verbose, Redactor: &redactor})
		log.SetLevels(slog.LevelWarn, slog.LevelDebug)
		log.With("url", "/bot/hunter2-key").Debug("inbound", "body", "dear diary")
		file := strings.Join(tail(t, path, 10), "\n")
		if !strings.Contains(file, `"msg":"inbound"`) || strings.Contains(file, "hunter2") || strings.Contains(file, "diary") != verbose || console.Len() > 0 != verbose {
			t.Errorf("verbose %t: the file has %q, and the console %q", verbose, file, &console)
		}
	}
}

func TestFailingFileIsNamedOnceAndUsedWhenItRecovers(t *testing.T) {
	var console bytes.Buffer
	dir := filepath.Join(t.TempDir(), "logs")
	if err := os.WriteFile(dir, nil, 0o600); err != nil {
		t.Fatal(err)
	}
	log := Open(Options{Console: &console, File: filepath.Join(dir, "log"), Redactor: &secret.Redactor{}})
	log.Info("one")
	log.Info("two")
	if text := console.String(); strings.Count(text, "cannot be written") != 1 || !strings.Contains(text, "two") {
		t.Errorf("the console has %q", text)
	}
	_ = os.Remove(dir)
	log.Info("three")
	if lines := tail(t, filepath.Join(dir, "log"), 10); len(lines) != 1 || !strings.HasSuffix(Text(lines[0]), "INFO  three") {
		t.Errorf("the file has %q", lines)
	}
}

func TestTornLineDoesNotSpoilTheNext(t *testing.T) {
	f := rotatingFile{path: filepath.Join(t.TempDir(), "log"), limit: 100}
	defer f.close()
	if err := os.WriteFile(f.path, []byte(`{"ti`), 0o600); err != nil {
		t.Fatal(err)
	}
	fmt.Fprintln(&f, "whole")
	if lines := tail(t, f.path, 10); !slices.Equal(lines, []string{`{"ti`, "whole"}) {
		t.Errorf("the file has %q", lines)
	}
}

func TestRotationBoundsTheFilesAndKeepsTheNewestLines(t *testing.T) {
	property.Check(t, func(rt *rapid.T) {
		f := rotatingFile{path: filepath.Join(t.TempDir(), "log"), limit: 40}
		defer f.close()
		lines := rapid.SliceOfN(rapid.StringMatching(`[a-z]{1,9}`), 4, 30).Draw(rt, "lines")
		for _, line := range lines {
			fmt.Fprintln(&f, line)
		}
		if got := tail(rt, f.path, 4); !slices.Equal(got, lines[len(lines)-4:]) {
			rt.Fatalf("the tail is %q", got)
		}
		for _, path := range []string{f.path, Previous(f.path)} {
			if data, _ := os.ReadFile(path); len(data) > 40 {
				rt.Fatalf("%s has %d bytes", path, len(data))
			}
		}
	})
}

func TestFollowMissesNothingAcrossRotations(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := rotatingFile{path: filepath.Join(t.TempDir(), "log"), limit: 40}
		defer f.close()
		ctx, cancel := context.WithCancel(t.Context())
		var got, want []string
		done := make(chan error)
		go func() { done <- Tail(ctx, f.path, 0, true, func(line string) { got = append(got, line) }) }()
		for i := range 60 {
			synctest.Wait()
			want = append(want, fmt.Sprint("line ", i))
			if fmt.Fprintln(&f, want[i]); i%3 == 2 {
				time.Sleep(followEvery)
			}
		}
		synctest.Wait()
		cancel()
		if err := <-done; err != nil || !slices.Equal(got, want) {
			t.Errorf("got %q, %v", got, err)
		}
	})
}
