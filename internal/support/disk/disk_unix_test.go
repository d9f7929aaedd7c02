//go:build unix

package disk

import (
	"os"
	"path/filepath"
	"testing"
)

func TestCreateLeavesAReplacedFileAndBothArePrivate(t *testing.T) {
	dir := filepath.Join(t.TempDir(), "made")
	fresh, written := filepath.Join(dir, "fresh"), filepath.Join(dir, "written")
	for _, err := range []error{Create(fresh), Replace(written, []byte("a longer text")), Replace(written, []byte("kept")), Create(written)} {
		if err != nil {
			t.Fatal(err)
		}
	}
	if data, err := os.ReadFile(written); string(data) != "kept" {
		t.Errorf("read %q, %v", data, err)
	}
	for _, path := range []string{dir, fresh, written} {
		if info, err := os.Stat(path); err != nil {
			t.Error(err)
		} else if info.Mode().Perm()&0o077 != 0 {
			t.Errorf("%s has the mode %v", path, info.Mode())
		}
	}
}

func TestBelowIsNotFooledByASharedPrefix(t *testing.T) {
	for path, want := range map[string]bool{"/a/b": true, "/a/b/c": true, "/a/b/..c": true, "/a/bc": false, "/a": false, "/a/b/../c": false, "c": false} {
		if _, got := Below("/a/b", path); got != want {
			t.Errorf("%s: got %v", path, got)
		}
	}
}
