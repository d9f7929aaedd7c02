package config

import (
	"cmp"
	"errors"
	"os"
	"path/filepath"
	"strings"

	"pincer/internal/support/disk"
)

// Paths locate the config and the state. All are absolute.
type Paths struct {
	Home   string
	State  string
	Config string
	// Work is the directory that relative paths start from.
	Work string
}

// FindPaths locates the state as OpenClaw does. A profile selects a separate one.
func FindPaths(getenv func(string) string, profile string) (Paths, error) {
	work, err := os.Getwd()
	if err != nil {
		return Paths{}, err
	}
	p := Paths{Work: work, Home: cmp.Or(getenv("HOME"), getenv("USERPROFILE"))}
	if home := getenv("OPENCLAW_HOME"); home != "" {
		p.Home = p.Abs(home)
	}
	profile = cmp.Or(profile, getenv("OPENCLAW_PROFILE"))
	switch state := getenv("OPENCLAW_STATE_DIR"); {
	case state != "":
		p.State = p.Abs(state)
	case p.Home == "":
		return Paths{}, errors.New("there is no home directory to keep state in: set HOME or OPENCLAW_STATE_DIR")
	case profile != "" && profile != "default":
		p.State = p.Abs("~/.openclaw-" + normalizeID(profile, "default"))
	case !disk.Exists(p.Abs("~/.openclaw")) && disk.Exists(p.Abs("~/.clawdbot")):
		p.State = p.Abs("~/.clawdbot")
	default:
		p.State = p.Abs("~/.openclaw")
	}
	p.Config = p.Abs(cmp.Or(getenv("OPENCLAW_CONFIG_PATH"), filepath.Join(p.State, "openclaw.json")))
	return p, nil
}

// Abs resolves a path as a person writes it, with "~" for the home directory.
func (p Paths) Abs(path string) string {
	path = strings.TrimSpace(path)
	if path == "~" || strings.HasPrefix(path, "~/") || strings.HasPrefix(path, `~\`) {
		path = filepath.Join(p.Home, path[1:])
	}
	if filepath.IsAbs(path) {
		return filepath.Clean(path)
	}
	return filepath.Join(p.Work, path)
}

// Overlay is the file of settings that only pincer has, merged on top of Config.
func (p Paths) Overlay() string { return filepath.Join(filepath.Dir(p.Config), "pincer.json") }

// Own returns a path inside the part of the state that belongs to pincer alone.
func (p Paths) Own(elem ...string) string {
	return filepath.Join(append([]string{p.State, "pincer"}, elem...)...)
}

// GatewayToken is the file of the token that the gateway makes if the config has none.
func (p Paths) GatewayToken() string { return p.Own("gateway-token") }

// AccountDir is where an account's adapter keeps its own state.
func (p Paths) AccountDir(a *Account) string { return p.Own("channels", a.Platform.ID, a.ID) }
