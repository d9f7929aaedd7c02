package sandbox

import (
	"fmt"
	"os"
)

const waitOptions = 0

const baseProfile = `(version 1)
(deny default)
(allow process-fork process-exec file-read-metadata)
(allow signal process-info* (target same-sandbox))
(allow sysctl-read (sysctl-name-prefix "hw.") (sysctl-name-prefix "machdep.cpu.") (sysctl-name-prefix "kern.os")
	(sysctl-name "kern.argmax" "kern.hostname" "kern.version" "kern.maxfilesperproc" "kern.usrstack64"))
(allow file-read-data (literal "/"))
(allow file-read-data file-write-data (subpath "/dev/fd"))
(allow mach-lookup (global-name "com.apple.system.opendirectoryd.libinfo"))
`

const networkProfile = `(allow system-socket)
(allow network-outbound (remote ip) (literal "/private/var/run/mDNSResponder"))
(allow network-bind network-inbound (local ip))
(allow mach-lookup (global-name "com.apple.trustd.agent" "com.apple.SystemConfiguration.DNSConfiguration"))
`

func executable() (string, error) { return os.Executable() }

// killChildren has nothing to add to killing the group: macOS gives orphans to launchd.
func killChildren() {}

func (c *Command) start() (int, error) {
	if c.View == nil {
		return c.spawn()
	}
	args, profile := []string{"/usr/bin/sandbox-exec"}, baseProfile
	if _, err := os.Stat(args[0]); err != nil {
		return 0, fmt.Errorf("there is no sandbox on this system: %w", err)
	}
	if c.Network {
		profile += networkProfile
	}
	// Paths go in as parameters, so that none is read as part of the profile.
	for i, grant := range c.View.grants() {
		operations := "file-read* file-map-executable"
		if grant.Access == Write {
			operations += " file-write*"
		}
		args = append(args, "-D", fmt.Sprintf("P%d=%s", i, grant.Path))
		profile += fmt.Sprintf("(allow %s (subpath (param \"P%d\")))\n", operations, i)
	}
	return c.spawn(append(args, "-p", profile)...)
}
