//go:build unix

package service

import (
	"encoding/xml"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pincer/internal/config"
)

// The stand-in for both managers notes its orders, and is "up" between a start and a stop.
const fakeManager = `#!/bin/sh
read -r state < "$0.state"
case "$*" in
  *is-active*) [ "$state" = up ]; exit ;;
  print*pincer*) echo "state = running"; [ "$state" = up ]; exit ;;
  print*|*show*) exit ;;
  *start*|bootstrap*) echo up > "$0.state" ;;
  *stop*|*disable*|bootout*) echo down > "$0.state" ;;
esac
echo "$*" >> "$HOME/orders"
`

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// newSpec leaves only the stand-ins on PATH.
func newSpec(t *testing.T) Spec {
	home := t.TempDir()
	for name, value := range map[string]string{"HOME": home, "PATH": home, "XDG_CONFIG_HOME": "", "OPENCLAW_PROFILE": "", "OPENCLAW_GATEWAY_TOKEN": "hunter2"} {
		t.Setenv(name, value)
	}
	program, state := filepath.Join(home, "my $bin 100%"), filepath.Join(home, `Zoë's "state" <&> %h $HOME \`)
	for _, path := range []string{filepath.Join(home, "systemctl"), filepath.Join(home, "launchctl"), program} {
		must(t, os.WriteFile(path, []byte(fakeManager), 0o700))
		must(t, os.WriteFile(path+".state", []byte("down\n"), 0o600))
	}
	return Spec{Program: program, Paths: config.Paths{State: state, Config: filepath.Join(state, "openclaw.json")}, Profile: "Work", Getenv: os.Getenv}
}

func install(t *testing.T, goos string, spec Spec) (*Service, string) {
	s, err := Find(t.Context(), goos, spec)
	must(t, err)
	must(t, s.Install(t.Context(), false))
	text, err := os.ReadFile(s.manager.file())
	must(t, err)
	if strings.Contains(string(text), "hunter2") {
		t.Errorf("the definition holds a secret:\n%s", text)
	}
	return s, string(text)
}

func TestServiceGoesThroughItsLife(t *testing.T) {
	for goos, first := range map[string]string{
		"linux":  "--user daemon-reload\n--user enable pincer-gateway-work.service\n--user restart pincer-gateway-work.service\n",
		"darwin": fmt.Sprintf("enable gui/%d/pincer.gateway-work\nbootstrap gui/%[1]d /", os.Getuid()),
	} {
		t.Run(goos, func(t *testing.T) {
			spec, ctx := newSpec(t), t.Context()
			s, _ := install(t, goos, spec)
			if orders, _ := os.ReadFile(filepath.Join(os.Getenv("HOME"), "orders")); !strings.HasPrefix(string(orders), first) {
				t.Errorf("the orders were:\n%s", orders)
			}
			after := func(err error, installed, running bool) {
				t.Helper()
				if state := s.State(ctx); err != nil || state.Installed != installed || state.Running != running {
					t.Fatalf("got %+v, %v", state, err)
				}
			}
			after(s.Install(ctx, false), true, true)
			after(s.Stop(ctx), true, false)
			after(s.Start(ctx), true, true)
			after(s.Restart(ctx), true, true)

			s.spec.Program += "2"
			s, _ = Find(ctx, goos, s.spec)
			if err := s.Install(ctx, false); err == nil || !strings.Contains(err.Error(), "--force") {
				t.Errorf("installing over other settings: %v", err)
			}
			after(s.Install(ctx, true), true, true)
			after(s.Uninstall(ctx), false, false)
			if err := s.Start(ctx); err == nil || !strings.Contains(err.Error(), "gateway install") {
				t.Errorf("starting what is not installed: %v", err)
			}
		})
	}
}

func TestSystemdReadsOddPathsAsWritten(t *testing.T) {
	analyze, err := exec.LookPath("systemd-analyze")
	if err != nil {
		t.Skip("systemd-analyze is not installed")
	}
	spec := newSpec(t)
	s, _ := install(t, "linux", spec)
	verify := func(level string) string {
		cmd := exec.Command(analyze, "verify", "--man=no", s.manager.file()) // it reads files, and asks no manager
		cmd.Env = []string{"SYSTEMD_LOG_LEVEL=" + level, "LANG=C.UTF-8"}
		output, err := cmd.CombinedOutput()
		if err != nil {
			t.Fatalf("%v\n%s", err, output)
		}
		return string(output)
	}
	if complaints := verify("warning"); strings.Contains(complaints, "pincer") {
		t.Error(complaints)
	}
	parsed := verify("debug")
	for _, line := range []string{"Environment: OPENCLAW_STATE_DIR=" + spec.Paths.State, "WorkingDirectory: " + spec.Paths.State, "Environment: OPENCLAW_PROFILE=work"} {
		if !strings.Contains(parsed, line+"\n") {
			t.Errorf("systemd did not read %q", line)
		}
	}
}

func TestPlistHoldsOddPathsAsWritten(t *testing.T) {
	spec := newSpec(t)
	_, text := install(t, "darwin", spec)
	var plist struct {
		Arguments []string `xml:"dict>array>string"`
		Values    []string `xml:"dict>dict>string"`
	}
	must(t, xml.Unmarshal([]byte(text), &plist))
	if !slices.Equal(plist.Arguments, []string{spec.Program, "gateway"}) || !slices.Equal(plist.Values[:3], []string{spec.Paths.State, spec.Paths.Config, "work"}) {
		t.Errorf("got %q", plist)
	}
}

func TestPathWithALineBreakIsRefused(t *testing.T) {
	spec := newSpec(t)
	spec.Paths.Config += "\nRestart=no"
	s, err := Find(t.Context(), "linux", spec)
	must(t, err)
	if err := s.Install(t.Context(), true); err == nil || s.installed() {
		t.Errorf("got %v", err)
	}
}

func TestManagerThatIsAbsentOrUnreachableIsNamed(t *testing.T) {
	spec := newSpec(t)
	must(t, os.WriteFile(filepath.Join(os.Getenv("HOME"), "systemctl"), []byte("#!/bin/sh\necho no bus; exit 1"), 0o700))
	must(t, os.Remove(filepath.Join(os.Getenv("HOME"), "launchctl")))
	for goos, cause := range map[string]string{"linux": "no bus", "darwin": "not found", "windows": "supervisor"} {
		if _, err := Find(t.Context(), goos, spec); !errors.Is(err, errNoManager) || !strings.Contains(err.Error(), cause) {
			t.Errorf("%s: %v", goos, err)
		}
	}
}

func TestAPackagesUnitTakesOrdersAndIsNeverRemoved(t *testing.T) {
	spec := newSpec(t)
	spec.Profile = ""
	defer func(dir string) { packagedUnits = dir }(packagedUnits)
	packagedUnits = t.TempDir()
	unit := filepath.Join(packagedUnits, "pincer-gateway.service")
	must(t, os.WriteFile(unit, nil, 0o600))
	s, err := Find(t.Context(), "linux", spec)
	must(t, err)
	must(t, s.Start(t.Context()))
	running := s.State(t.Context())
	must(t, s.Uninstall(t.Context()))
	if stopped := s.State(t.Context()); running != (State{"systemd", unit, true, true}) || stopped != (State{"systemd", unit, true, false}) {
		t.Errorf("got %v and then %v", running, stopped)
	}
}
