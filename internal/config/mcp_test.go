package config_test

import (
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"pincer/internal/config"
	"pincer/internal/config/configtest"
	"pincer/internal/support/property"
)

func TestMCPServersAreReadInEachSpelling(t *testing.T) {
	cfg := configtest.Load(t, `{mcp: {servers: {
		notes: {command: "notes", env: {PORT: 1, KEY: "env-key"}, timeout: 1.5, connectionTimeoutMs: 200},
		"my crm": {url: "https://crm.test/mcp", type: "http", headers: {Authorization: "Bearer the-token"}},
		"2__old_": {url: "https://old.test/sse"},
		off: {enabled: false, command: "${UNSET}"},
	}}}`)
	var got []string
	for _, s := range cfg.MCP.Servers {
		got = append(got, s.Name+" "+s.Transport)
	}
	equal(t, "servers", got, []string{"mcp-2--old sse", "my-crm streamable-http", "notes stdio"})
	notes := cfg.MCP.Servers[2]
	equal(t, "timeouts", []time.Duration{notes.ConnectTimeout, notes.CallTimeout}, []time.Duration{200 * time.Millisecond, 1500 * time.Millisecond})
	equal(t, "masked", slices.Contains(cfg.Secrets, "the-token") && slices.Contains(cfg.Secrets, "env-key"), true)
	equal(t, "warnings, of the two new names", len(cfg.Warnings), 2)
}

func TestMCPServerThatCannotBeHonouredIsOff(t *testing.T) {
	for _, keys := range []string{
		``, `url: "ftp://a.test"`, `url: "https://a.test", auth: "oauth"`, `command: "a", env: {KEY: "${UNSET}"}`,
		`command: "a", toolFiltr: {exclude: ["rm"]}`, `command: "a", toolFilter: {deny: ["rm"]}`,
	} {
		cfg := configtest.Load(t, `{mcp: {servers: {bad: {`+keys+`}, good: {command: "a"}}}}`)
		wantProblem(t, cfg.Warnings, config.Warning, "mcp.servers.bad", "is off")
		equal(t, keys, len(cfg.MCP.Servers), 1)
	}
}

func TestClaimedToolNamesAreValidAndUnique(t *testing.T) {
	valid := regexp.MustCompile(`^[a-zA-Z0-9_-]{1,4}$`)
	property.Check(t, func(t *rapid.T) {
		names, seen := config.ToolNames{}, map[string]bool{}
		for _, wish := range rapid.SliceOfN(rapid.StringMatching(`[aA2_.ż-]{1,6}`), 0, 50).Draw(t, "wishes") {
			name := names.Claim(wish, 4)
			if !valid.MatchString(name) || seen[strings.ToLower(name)] {
				t.Fatalf("%q became %q", wish, name)
			}
			seen[strings.ToLower(name)] = true
		}
	})
}
