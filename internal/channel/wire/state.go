package wire

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"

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
