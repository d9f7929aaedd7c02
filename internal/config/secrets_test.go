package config_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"pincer/internal/config"
	"pincer/internal/config/configtest"
	"pincer/internal/support/secret"
)

const hidden = "123:Hidden-Credential"

func secretSite(t *testing.T) *configtest.Site {
	site := configtest.New(t)
	site.Env["BOT_TOKEN"] = hidden
	site.Write("vault.json", `{"a/b": {list: ["x", "`+hidden+`"]}, n: 1}`)
	site.Write("token", hidden+"\r\n")
	site.Write("blank", "\n")
	return site
}

func withSecret(provider, ref string) string {
	return `{secrets: {providers: {p: {` + provider + `}}}, channels: {telegram: {botToken: ` + ref + `}}}`
}

func script(t *testing.T, text string) string {
	shell, err := exec.LookPath("sh")
	if err != nil {
		t.Skip("sh is not installed")
	}
	return fmt.Sprintf(`source: "exec", timeoutMs: 600000, command: %q, args: ["-c", %q]`, shell, text)
}

func TestSecretReferences(t *testing.T) {
	const execRef = `{source: "exec", provider: "p", id: "bot"}`
	answer := `printf '{"protocolVersion":1,"values":{"bot":"%s"}}' "$BOT_TOKEN"`
	for _, c := range []struct{ name, provider, ref, trouble string }{
		{"variable", "", `"${BOT_TOKEN}"`, ""},
		{"shorthand", "", `"$BOT_TOKEN"`, ""},
		{"env", "", `{source: "env", provider: "default", id: "BOT_TOKEN"}`, ""},
		{"env unset", "", `"$OTHER"`, "OTHER is not set"},
		{"env not allowed", `source: "env", allowlist: ["X"]`, `{source: "env", provider: "p", id: "BOT_TOKEN"}`, "allowlist"},
		{"pointer", `source: "file", path: "~/state/vault.json"`, `{source: "file", provider: "p", id: "/a~1b/list/1"}`, ""},
		{"pointer astray", `source: "file", path: "~/state/vault.json"`, `{source: "file", provider: "p", id: "/n/x/0"}`, "no string"},
		{"single value", `source: "file", path: "~/state/token", mode: "singleValue"`, `{source: "file", provider: "p", id: "value"}`, ""},
		{"blank file", `source: "file", path: "~/state/blank", mode: "singleValue"`, `{source: "file", provider: "p", id: "value"}`, "blank"},
		{"not JSON", `source: "file", path: "~/state/token"`, `{source: "file", provider: "p", id: "/x"}`, "token:1"},
		{"undeclared", "", `{source: "file", provider: "q", id: "/x"}`, "declare it"},
		{"wrong source", `source: "env"`, execRef, "has source"},
		{"store", "", `{source: "store", id: "x"}`, "cannot read"},
		{"program", script(t, `read -r request; case $request in *'"ids":["bot"]'*) `+answer+`;; esac`) + `, passEnv: ["BOT_TOKEN"]`, execRef, ""},
		{"program without the variable", script(t, answer), execRef, "did not print"},
		{"plain output", script(t, "echo $BOT_TOKEN") + `, passEnv: ["BOT_TOKEN"], jsonOnly: false`, execRef, ""},
		{"program fails", script(t, "echo $BOT_TOKEN; echo $BOT_TOKEN >&2; exit 3") + `, passEnv: ["BOT_TOKEN"]`, execRef, "exit status 3"},
		{"relative program", `source: "exec", command: "sh"`, execRef, "absolute"},
	} {
		t.Run(c.name, func(t *testing.T) {
			cfg := secretSite(t).With(withSecret(c.provider, c.ref))
			a := telegramAccount(cfg)
			if c.trouble != "" {
				wantProblem(t, cfg.Warnings, config.Warning, "channels.telegram.botToken", c.trouble)
				if told := fmt.Sprint(a.Unusable, cfg.Warnings); a.Unusable == "" || strings.Contains(told, hidden) {
					t.Errorf("unusable, problems = %s", told)
				}
			} else if token(a) != hidden || a.Unusable != "" || !slices.Contains(cfg.Secrets, hidden) {
				t.Errorf("token %q, problems %v", token(a), cfg.Warnings)
			}
		})
	}
}

func TestProgramRunsOncePerLoadAndNeverOffline(t *testing.T) {
	site := configtest.New(t)
	runs := filepath.Join(site.Paths.Home, "runs")
	text := `{secrets: {providers: {default: {jsonOnly: false, ` + script(t, "printf x >> '"+runs+"'; echo password") + `}}},
		channels: {irc: {host: "irc.example", password: {source: "exec", id: "x"}, accounts: {a: {nick: "a"}, b: {nick: "b"}}}}}`
	site.With(text)
	site.SkipCommands = true
	site.With(text)
	data, err := os.ReadFile(runs)
	must(t, err)
	equal(t, "runs", string(data), "x")
}

func TestProblemsNeverHoldASecret(t *testing.T) {
	for _, text := range []string{
		`{channels: {telegram: {botToken: "` + hidden + `" "x"}}}`,
		`{channels: {telegram: {botToken: ` + hidden + `}}}`,
		`{channels: {telegram: {botTokn: "` + hidden + `"}}}`,
		`{channels: {telegram: {botToken: ["` + hidden + `"]}}}`,
		`{channels: {telegram: {tokenFile: "` + hidden + `"}}}`,
		`{channels: {telegram: {botToken: {source: "env", id: "` + hidden + `"}}}}`,
		`{channels: {telegram: {botToken: "` + hidden + `", allowFrom: ["` + hidden + `"], dmPolicy: "` + hidden + `"}}}`,
		`{channels: {telegram: {accounts: {a: {botToken: "$BOT_TOKEN"}, b: {botToken: "$BOT_TOKEN"}}}}}`,
		bot(`apiRoot: "ftp://${BOT_TOKEN}", allowFrom: ["${BOT_TOKEN}"], historyLimit: "${BOT_TOKEN}"`),
		`{agents: {defaults: {model: "${BOT_TOKEN}", userTimezone: "${BOT_TOKEN}"}}}`,
		`{models: {providers: {p: {api: "x", baseUrl: "${BOT_TOKEN}"}}}, agents: {defaults: {model: "p/m"}}}`,
	} {
		problems := check(secretSite(t), text)
		if told := strings.ToLower(fmt.Sprint(problems)); len(problems) == 0 || strings.Contains(told, "hidden-credential") {
			t.Errorf("%s gives %v", text, problems)
		}
	}
}

func TestOrdinaryWordsAreNotMasked(t *testing.T) {
	cfg := secretSite(t).With(`{models: {providers: {ollama: {apiKey: "ollama", headers: {"X-Title": "pincer", Authorization: "Bearer ${BOT_TOKEN}"}}}}}`)
	var redactor secret.Redactor
	redactor.Add(cfg.Secrets...)
	equal(t, "masked", redactor.Redact("pincer asked ollama with "+hidden), "pincer asked ollama with [redacted]")
}
