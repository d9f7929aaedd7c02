package shell

import (
	"maps"
	"os"
	"slices"
	"strings"
	"time"

	"pincer/internal/config"
	"pincer/internal/support/secret"
)

// credentialWords mark the name of a variable that may hold a credential.
var credentialWords = []string{"KEY", "TOKEN", "SECRET", "PASSW", "PASSPHRASE", "CREDENTIAL", "COOKIE"}

// hostVariables returns the gateway's environment without its credentials.
func hostVariables(cfg *config.Config) map[string]string {
	var secrets secret.Redactor
	secrets.Add(cfg.Secrets...)
	variables := map[string]string{}
	for _, entry := range os.Environ() {
		name, value, _ := strings.Cut(entry, "=")
		suspect := slices.ContainsFunc(credentialWords, func(word string) bool { return strings.Contains(strings.ToUpper(name), word) })
		if !suspect && secrets.Redact(value) == value {
			variables[name] = value
		}
	}
	return variables
}

func sandboxVariables(agent *config.Agent) map[string]string {
	variables := map[string]string{
		"PATH": "/usr/local/bin:/usr/bin:/bin:/usr/local/sbin:/usr/sbin:/sbin:/opt/homebrew/bin:/home/linuxbrew/.linuxbrew/bin",
		"LANG": "C.UTF-8",
		// Under a gateway that runs as root, tar would try to give files away.
		"TAR_OPTIONS": "--no-same-owner",
	}
	if agent.Zone != time.Local {
		variables["TZ"] = agent.Zone.String()
	}
	return variables
}

func environment(base, asked map[string]string) (entries []string) {
	maps.Copy(base, asked)
	for name, value := range base {
		entries = append(entries, name+"="+value)
	}
	return entries
}
