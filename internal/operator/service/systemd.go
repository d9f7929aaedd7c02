package service

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"strings"
)

type systemd struct{ Spec }

func (s systemd) unit() string { return "pincer-gateway" + s.suffix() + ".service" }

func (s systemd) file() string {
	return filepath.Join(cmp.Or(s.Getenv("XDG_CONFIG_HOME"), filepath.Join(s.Getenv("HOME"), ".config")), "systemd", "user", s.unit())
}

var packagedUnits = "/usr/lib/systemd/user"

func (s systemd) packaged() string { return filepath.Join(packagedUnits, s.unit()) }

// KillMode lets the gateway finish its turns before its children are signalled.
// The slash keeps a directory's last character from being read as syntax.
const unitText = `[Unit]
Description=pincer gateway
StartLimitIntervalSec=0

[Service]
ExecStart=%s gateway
WorkingDirectory=%s/
%sRestart=always
RestartSec=5
KillMode=mixed
TimeoutStopSec=30

[Install]
WantedBy=default.target
`

func (s systemd) definition() (string, error) {
	if strings.ContainsAny(s.Program, `"'\`) {
		return "", fmt.Errorf("systemd runs no program with a quote or backslash in its path; move %s", s.Program)
	}
	escape := strings.NewReplacer(`\`, `\\`, `"`, `\"`, "%", "%%")
	quote := func(text string) string { return `"` + escape.Replace(text) + `"` }
	var env strings.Builder
	for _, v := range s.environment() {
		fmt.Fprintf(&env, "Environment=%s\n", quote(v.name+"="+v.value))
	}
	return fmt.Sprintf(unitText, quote(s.Program), strings.ReplaceAll(s.Paths.State, "%", "%%"), env.String()), nil
}

func systemctl(ctx context.Context, args ...string) error {
	_, err := run(ctx, "systemctl", append([]string{"--user"}, args...)...)
	return err
}

func (systemd) reachable(ctx context.Context) error {
	return systemctl(ctx, "show", "--property=Version")
}

func (s systemd) enable(ctx context.Context) error {
	if err := systemctl(ctx, "daemon-reload"); err != nil {
		return err
	} else if err := systemctl(ctx, "enable", s.unit()); err != nil {
		return err
	}
	return s.restart(ctx)
}

func (s systemd) disable(ctx context.Context) error {
	return systemctl(ctx, "disable", "--now", s.unit())
}
func (s systemd) start(ctx context.Context) error   { return systemctl(ctx, "start", s.unit()) }
func (s systemd) stop(ctx context.Context) error    { return systemctl(ctx, "stop", s.unit()) }
func (s systemd) restart(ctx context.Context) error { return systemctl(ctx, "restart", s.unit()) }
func (s systemd) running(ctx context.Context) bool {
	return systemctl(ctx, "is-active", s.unit()) == nil
}
