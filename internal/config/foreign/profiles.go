package foreign

import (
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"slices"

	"pincer/internal/support/textenc"
)

const maxFile = 64 << 20

// A Profile is a credential that OpenClaw keeps for a model provider.
type Profile struct {
	ID string `json:"id"`
	// Type is "api_key", or else names a kind of subscription login.
	Type     string `json:"type"`
	Provider string `json:"provider"`
	Key      string `json:"key"`
	KeyRef   *struct {
		Source, Provider, ID string
	} `json:"keyRef"`
	// These are a subscription login's. They are read only to be masked.
	Token   string `json:"token,omitempty"`
	Access  string `json:"access,omitempty"`
	Refresh string `json:"refresh,omitempty"`
}

// IsKey reports whether the profile is an API key.
func (p *Profile) IsKey() bool { return p.Type == "api_key" }

type profileStore struct {
	Profiles map[string]Profile `json:"profiles"`
}

// Profiles returns the shared auth profiles and then those in each agent's
// directory, and last those from a backup, with an error for each store that cannot be read.
func Profiles(state string, agentDirs []string) (profiles []Profile, errs []error) {
	read := func(path string, load func(string, *profileStore) error) {
		if info, err := os.Lstat(path); err != nil || !info.Mode().IsRegular() {
			return
		}
		var stored profileStore
		if load(path, &stored) != nil { // the cause could quote a secret
			errs = append(errs, fmt.Errorf("the auth profiles in %s cannot be read", path))
		}
		for _, id := range slices.Sorted(maps.Keys(stored.Profiles)) {
			profile := stored.Profiles[id]
			profile.ID = id
			profiles = append(profiles, profile)
		}
	}
	read(StateDatabase(state), profilesIn("config_machine_state", "value_json", "WHERE state_key = 'authProfiles.store'"))
	for i, dir := range agentDirs {
		if slices.Contains(agentDirs[:i], dir) {
			continue
		}
		read(filepath.Join(dir, AgentDatabase), profilesIn("auth_profile_store", "store_json", "WHERE store_key = 'primary'"))
		read(filepath.Join(dir, "auth-profiles.json"), func(path string, stored *profileStore) error { return ReadJSON(path, stored) })
	}
	var restored []Profile
	if err := ReadJSON(RestoredProfiles(state), &restored); err != nil && !errors.Is(err, fs.ErrNotExist) {
		errs = append(errs, fmt.Errorf("the auth profiles in %s cannot be read", RestoredProfiles(state)))
	}
	restored = slices.DeleteFunc(restored, func(old Profile) bool {
		return slices.ContainsFunc(profiles, func(p Profile) bool { return p.ID == old.ID })
	})
	return append(profiles, restored...), errs
}

// RestoredProfiles returns the path of the API keys that came out of a backup. It is
// pincer's own file, so that a restore replaces none of OpenClaw's.
func RestoredProfiles(state string) string {
	return filepath.Join(state, "pincer", "auth-profiles.json")
}

func profilesIn(table, column, where string) func(string, *profileStore) error {
	return func(path string, stored *profileStore) error {
		db, err := Open(path)
		if err != nil {
			return err
		}
		defer db.Close()
		var text []byte
		return db.EachIn(table, []string{column}, where, []any{&text}, func() error { return json.Unmarshal(text, stored) })
	}
}

// ReadJSON decodes a small file.
func ReadJSON(path string, target any) error {
	file, err := os.Open(path)
	if err != nil {
		return err
	}
	defer file.Close()
	return json.NewDecoder(textenc.NewReader(io.LimitReader(file, maxFile))).Decode(target)
}
