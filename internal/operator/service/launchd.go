package service

import (
	"context"
	"errors"
	"fmt"
	"html"
	"os"
	"path/filepath"
	"strings"
	"time"

	"pincer/internal/support/backoff"
)

const (
	// stopWait outlasts the ExitTimeOut after which launchd kills the gateway.
	stopWait = 40 * time.Second
	stopPoll = 100 * time.Millisecond
)

type launchd struct{ Spec }

func (l launchd) label() string  { return "pincer.gateway" + l.suffix() }
func (launchd) domain() string   { return fmt.Sprint("gui/", os.Getuid()) }
func (l launchd) target() string { return l.domain() + "/" + l.label() }

func (l launchd) file() string {
	return filepath.Join(l.Getenv("HOME"), "Library", "LaunchAgents", l.label()+".plist")
}

const plistText = `<?xml version="1.0" encoding="UTF-8"?>
<!DOCTYPE plist PUBLIC "-//Apple//DTD PLIST 1.0//EN" "http://www.apple.com/DTDs/PropertyList-1.0.dtd">
<plist version="1.0">
<dict>
  <key>Label</key><string>%s</string>
  <key>ProgramArguments</key><array><string>%s</string><string>gateway</string></array>
  <key>WorkingDirectory</key><string>%s</string>
  <key>EnvironmentVariables</key>
  <dict>
%s  </dict>
  <key>RunAtLoad</key><true/>
  <key>KeepAlive</key><true/>
  <key>ExitTimeOut</key><integer>30</integer>
</dict>
</plist>
`

func (l launchd) definition() (string, error) {
	var env strings.Builder
	for _, v := range l.environment() {
		fmt.Fprintf(&env, "    <key>%s</key><string>%s</string>\n", v.name, html.EscapeString(v.value))
	}
	return fmt.Sprintf(plistText, l.label(), html.EscapeString(l.Program), html.EscapeString(l.Paths.State), env.String()), nil
}

func launchctl(ctx context.Context, args ...string) error {
	_, err := run(ctx, "launchctl", args...)
	return err
}

func (l launchd) reachable(ctx context.Context) error { return launchctl(ctx, "print", l.domain()) }
func (l launchd) loaded(ctx context.Context) bool     { return launchctl(ctx, "print", l.target()) == nil }
func (l launchd) disable(ctx context.Context) error   { return l.stop(ctx) }

func (l launchd) enable(ctx context.Context) error {
	if err := launchctl(ctx, "enable", l.target()); err != nil {
		return err
	}
	return l.restart(ctx)
}

func (l launchd) start(ctx context.Context) error {
	if l.loaded(ctx) {
		return launchctl(ctx, "kickstart", l.target())
	}
	return launchctl(ctx, "bootstrap", l.domain(), l.file())
}

// stop unloads the service, since KeepAlive would undo a signal. Unloading continues after launchctl returns.
func (l launchd) stop(ctx context.Context) error {
	if !l.loaded(ctx) {
		return nil
	}
	err := launchctl(ctx, "bootout", l.target())
	waiting, cancel := context.WithTimeout(ctx, stopWait)
	defer cancel()
	for l.loaded(ctx) {
		if !backoff.Sleep(waiting, stopPoll) {
			return errors.Join(errors.New("launchd has not stopped the gateway"), err)
		}
	}
	return ctx.Err()
}

func (l launchd) restart(ctx context.Context) error {
	if err := l.stop(ctx); err != nil {
		return err
	}
	return l.start(ctx)
}

func (l launchd) running(ctx context.Context) bool {
	output, err := run(ctx, "launchctl", "print", l.target())
	return err == nil && strings.Contains(output, "state = running")
}

func (launchd) packaged() string { return "" }
