// Package service has systemd or launchd keep a user's gateway running.
package service

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"pincer/internal/config"
)

// A Spec says which gateway a service runs.
type Spec struct {
	Program string
	Paths   config.Paths
	Profile string
	Getenv  func(string) string
}

// suffix tells the services of profiles apart.
func (s Spec) suffix() string {
	if profile := cmp.Or(s.Profile, s.Getenv("OPENCLAW_PROFILE")); profile != "" && profile != "default" {
		return "-" + config.AgentID(profile)
	}
	return ""
}

type variable struct{ name, value string }

// environment is all that a service gets. No credential belongs in it, since others can read a service's definition.
func (s Spec) environment() []variable {
	env := []variable{{"OPENCLAW_STATE_DIR", s.Paths.State}, {"OPENCLAW_CONFIG_PATH", s.Paths.Config}}
	if suffix := s.suffix(); suffix != "" {
		env = append(env, variable{"OPENCLAW_PROFILE", suffix[1:]})
	}
	if s.Getenv("OPENCLAW_HOME") != "" {
		env = append(env, variable{"OPENCLAW_HOME", s.Paths.Home})
	}
	if path := s.Getenv("PATH"); path != "" {
		env = append(env, variable{"PATH", path})
	}
	return env
}

// A manager is the system's way to run a user's services.
type manager interface {
	// file is where the service's definition goes.
	file() string
	// packaged is where a system package puts the definition that applies while file is absent, or "".
	packaged() string
	definition() (string, error)
	// reachable fails if the manager cannot be contacted.
	reachable(context.Context) error
	// enable starts the service anew from its file, now and at every login.
	enable(context.Context) error
	disable(context.Context) error
	start(context.Context) error
	stop(context.Context) error
	restart(context.Context) error
	running(context.Context) bool
}

// A Service is one gateway's service, which may not be installed.
type Service struct {
	// Manager is "systemd" or "launchd".
	Manager string
	spec    Spec
	manager manager
}

// errNoManager means that the system cannot run a service for this user.
var errNoManager = errors.New(`there is no systemd or launchd for this user here; run "pincer gateway" under your own supervisor, or as the container's command`)

// Find returns the service on an operating system.
func Find(ctx context.Context, goos string, spec Spec) (*Service, error) {
	s := &Service{spec: spec}
	switch {
	case spec.Getenv("HOME") == "":
		return nil, fmt.Errorf("%w (HOME is not set)", errNoManager)
	case goos == "linux":
		s.Manager, s.manager = "systemd", systemd{spec}
	case goos == "darwin":
		s.Manager, s.manager = "launchd", launchd{spec}
	default:
		return nil, errNoManager
	}
	if err := s.manager.reachable(ctx); err != nil {
		return nil, fmt.Errorf("%w (%w)", errNoManager, err)
	}
	return s, nil
}

// Inherits reports whether the service would have a variable that its installer has.
func (s *Service) Inherits(name string) bool {
	return name == "HOME" || name == "USER" || slices.ContainsFunc(s.spec.environment(), func(v variable) bool { return v.name == name })
}

// A State says whether a service is installed and running.
type State struct {
	Manager   string `json:"manager"`
	File      string `json:"file"`
	Installed bool   `json:"installed"`
	Running   bool   `json:"running"`
}

// State asks the manager.
func (s *Service) State(ctx context.Context) State {
	return State{s.Manager, cmp.Or(s.activeFile(), s.manager.file()), s.installed(), s.manager.running(ctx)}
}

func (s *Service) installed() bool { return s.activeFile() != "" }

func (s *Service) activeFile() string {
	for _, file := range []string{s.manager.file(), s.manager.packaged()} {
		if _, err := os.Stat(file); err == nil {
			return file
		}
	}
	return ""
}

// Install writes the service's definition and starts it. One that differs is kept unless replace is set.
func (s *Service) Install(ctx context.Context, replace bool) error {
	for _, v := range append(s.spec.environment(), variable{"the program's path", s.spec.Program}) {
		if strings.ContainsFunc(v.value, unicode.IsControl) || !utf8.ValidString(v.value) {
			return fmt.Errorf("%s is %q, which a service's definition cannot hold; use a plainer path", v.name, v.value)
		}
	}
	text, err := s.manager.definition()
	if err != nil {
		return err
	}
	file := s.manager.file()
	if old, err := os.ReadFile(file); err == nil && string(old) != text && !replace {
		return fmt.Errorf("%s exists with other settings; replace it with --force, or install a second gateway under its own --profile", file)
	}
	if err := cmp.Or(os.MkdirAll(s.spec.Paths.State, 0o700), os.MkdirAll(filepath.Dir(file), 0o700), os.WriteFile(file, []byte(text), 0o600)); err != nil {
		return err
	}
	return s.manager.enable(ctx)
}

// Uninstall stops the service and removes its definition, unless that is a package's. The state stays.
func (s *Service) Uninstall(ctx context.Context) error {
	if !s.installed() {
		return nil
	} else if err := s.manager.disable(ctx); err != nil {
		return err
	}
	if err := os.Remove(s.manager.file()); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	return nil
}

// Start starts the service, unless it is running.
func (s *Service) Start(ctx context.Context) error { return s.ifInstalled(ctx, s.manager.start) }

// Stop stops the service until it is started or the user next logs in.
func (s *Service) Stop(ctx context.Context) error { return s.ifInstalled(ctx, s.manager.stop) }

// Restart starts the service anew.
func (s *Service) Restart(ctx context.Context) error { return s.ifInstalled(ctx, s.manager.restart) }

func (s *Service) ifInstalled(ctx context.Context, do func(context.Context) error) error {
	if !s.installed() {
		return fmt.Errorf("the service is not installed (there is no %s); run: pincer gateway install", s.manager.file())
	}
	return do(ctx)
}

func run(ctx context.Context, program string, args ...string) (string, error) {
	output, err := exec.CommandContext(ctx, program, args...).CombinedOutput()
	output = bytes.TrimSpace(output)
	if err != nil {
		err = fmt.Errorf("%s %s: %s", program, strings.Join(args, " "), cmp.Or(string(output), err.Error()))
	}
	return string(output), err
}
