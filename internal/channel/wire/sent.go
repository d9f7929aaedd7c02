package wire

import (
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
)

// sentKept is how many of the latest ids are remembered at least.
const sentKept = 5000

// SentIDs remembers which messages the gateway sent, on a platform where its
// owner writes from the same account. It outlasts a kill but not a power cut.
type SentIDs struct {
	path string

	mu  sync.Mutex
	ids []string
}

// OpenSentIDs reads the record in an account's directory, if there is one.
func OpenSentIDs(dir string) (*SentIDs, error) {
	path := filepath.Join(dir, "sent")
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return &SentIDs{path: path, ids: strings.Fields(string(data))}, nil
}

// Has reports whether id was added.
func (s *SentIDs) Has(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.ids, id)
}

// Add records an id, which has no white space. After an error it is known until the process ends.
func (s *SentIDs) Add(id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ids = append(s.ids, id)
	if err := os.MkdirAll(filepath.Dir(s.path), 0o700); err != nil {
		return err
	}
	if len(s.ids) > 2*sentKept {
		s.ids = slices.Clone(s.ids[len(s.ids)-sentKept:])
		if err := os.WriteFile(s.path+".new", []byte(strings.Join(s.ids, "\n")), 0o600); err != nil {
			return err
		}
		return os.Rename(s.path+".new", s.path)
	}
	file, err := os.OpenFile(s.path, os.O_WRONLY|os.O_CREATE|os.O_APPEND, 0o600)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n" + id) // a torn write cannot spoil the next
	return errors.Join(err, file.Close())
}
