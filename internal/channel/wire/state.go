package wire

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"

	"pincer/internal/support/disk"
)

// LoadState reads a small JSON file. One that does not exist leaves state as it is.
func LoadState(path string, state any) error {
	data, err := os.ReadFile(path)
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	} else if err != nil {
		return err
	}
	return json.Unmarshal(data, state)
}

// SaveState replaces a small JSON file, so that a crash leaves the old or the new.
func SaveState(path string, state any) error {
	data, err := json.Marshal(state)
	if err != nil {
		return err
	}
	return disk.Replace(path, data)
}

// sentKept is how many of the latest ids are remembered at least.
const sentKept = 5000

// IDs is a file of the latest ids of some kind. It survives a kill but not a power cut.
type IDs struct {
	path string

	mu  sync.Mutex
	ids []string
}

// OpenSentIDs returns those of the messages that the gateway sent, on a platform where its owner writes from the same account.
func OpenSentIDs(dir string) (*IDs, error) { return OpenIDs(filepath.Join(dir, "sent")) }

// OpenIDs reads the file, if there is one.
func OpenIDs(path string) (*IDs, error) {
	data, err := os.ReadFile(path)
	if err != nil && !errors.Is(err, fs.ErrNotExist) {
		return nil, err
	}
	return &IDs{path: path, ids: strings.Fields(string(data))}, nil
}

// Has reports whether id was added.
func (s *IDs) Has(id string) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return slices.Contains(s.ids, id)
}

// After returns what follows a prefix in the latest id that has it, or "".
func (s *IDs) After(prefix string) string {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, id := range slices.Backward(s.ids) {
		if rest, found := strings.CutPrefix(id, prefix); found {
			return rest
		}
	}
	return ""
}

// Add records an id, which has no white space. After an error it is known until the process ends.
func (s *IDs) Add(id string) error {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.ids = append(s.ids, id)
	if len(s.ids) > 2*sentKept {
		s.ids = slices.Clone(s.ids[len(s.ids)-sentKept:])
		return disk.Replace(s.path, []byte(strings.Join(s.ids, "\n")))
	}
	file, err := disk.OpenPrivate(s.path, os.O_APPEND)
	if err != nil {
		return err
	}
	_, err = file.WriteString("\n" + id) // the newline comes first, so a partial write cannot corrupt the next id
	return errors.Join(err, file.Close())
}
