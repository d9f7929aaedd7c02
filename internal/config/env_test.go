package config_test

import (
	"fmt"
	"strings"
	"testing"

	"pincer/internal/config"
	"pincer/internal/config/configtest"
)

// expanded returns what text becomes as a string in a config whose env block is given.
func expanded(site *configtest.Site, env, text string) string {
	return telegramAccount(site.With(fmt.Sprintf(`{env: {%s}, channels: {telegram: {responsePrefix: %q}}}`, env, text))).ResponsePrefix
}

func TestVariables(t *testing.T) {
	site := configtest.New(t)
	site.Env = map[string]string{"A": "one", "NESTED": "${A}", "lower": "no", "BLANK": " "}
	for text, want := range map[string]string{
		"<${A}${A}>": "<oneone>", "$${A}": "${A}", "$A": "$A", "${lower}": "${lower}", "${NESTED}": "${A}",
		"${UNSET}": "${UNSET}", "${BLANK}": "${BLANK}",
	} {
		equal(t, text, expanded(site, "", text), want)
	}
}

func TestVariablesStandForNumbersAndSwitches(t *testing.T) {
	site := configtest.New(t)
	site.Env = map[string]string{"N": "7", "ON": "True"}
	a := telegramAccount(site.With(bot(`historyLimit: "${N}", listenOnly: "${ON}"`)))
	equal(t, "values", []any{*a.HistoryLimit, a.ListenOnly}, []any{7, true})
}

func TestFirstSourceOfAVariableWins(t *testing.T) {
	site := configtest.New(t)
	site.Env["A"] = "process"
	site.Write("../work/.env", "A=work\nB=work\nC=")
	site.Write(".env", "A=state\nB=state\nC=state")
	got := expanded(site, `C: "block", D: "block", E: null, vars: {D: "vars", E: "vars"}`, "${A} ${B} ${C} ${D} ${E}")
	equal(t, "values", got, "process work state block vars")
}

func TestWorkingDirectoryCannotChooseKeysOrServers(t *testing.T) {
	for name := range strings.FieldsSeq("OPENAI_API_KEY X_API_KEYS X_API_KEY_2 OPENCLAW_LOG_LEVEL X_BASE_URL X_API_HOST IRC_HOST IRC_TLS") {
		site := configtest.New(t)
		site.Write("../work/.env", name+"=work")
		site.Write(".env", name+"=state")
		equal(t, name, expanded(site, "", "${"+name+"}"), "state")
	}
}

func TestDotEnvSyntax(t *testing.T) {
	for text, want := range map[string]string{
		"V=a":                       "a",
		"\ufeffV=a\r\nW=b\r\n":      "a",
		"W=b\rV=a\r":                "a",
		"  export V = a b  # note":  "a b",
		"V: a":                      "a",
		"V=a#b=c":                   "a#b=c",
		"V=p$W${W}$(x)\nW=1":        "p$W${W}$(x)",
		`V="C:\dir #1" # note`:      `C:\dir #1`,
		`V="a\nb"`:                  "a\nb",
		`V='a\nb'`:                  `a\nb`,
		"V=`it's`":                  "it's",
		"V=\"a\nW=b\"":              "a\nW=b",
		"V=\"open\nW=b":             `"open`,
		"V=old\n# V=note\nV=new":    "new",
		"V= # to be filled in\nW=1": "${V}",
		"what is this?\nV=a":        "a",
	} {
		site := configtest.New(t)
		site.Write(".env", text)
		equal(t, text, expanded(site, "", "${V}"), want)
	}
}

func TestDotEnvProblems(t *testing.T) {
	site := configtest.New(t)
	site.Write("../work/.env/pyvenv.cfg", "")
	path := site.Write(".env", "A='1\n2'\n\nhunter2 hunter2\n")
	equal(t, "problems", check(site, "{}"), []config.Problem{
		{Severity: config.Warning, File: path, Line: 4, Column: 1, Message: "this line is not NAME=value, so it is skipped"},
	})
}

func TestUnsetVariableStopsOnlyItsAccount(t *testing.T) {
	cfg := configtest.Load(t, `{channels: {telegram: {allowFrom: [1, "${FRIEND}"], accounts: {a: {botToken: "${GONE}"}, b: {botToken: "2:b"}}}}}`)
	wantProblem(t, cfg.Warnings, config.Warning, "channels.telegram.accounts.a.botToken", "GONE is not set")
	a, b := cfg.Account("telegram", "a"), cfg.Account("telegram", "b")
	if a.Unusable == "" || b.Unusable != "" || !b.AllowFrom.Admits(person("1")) || b.AllowFrom.Sole() != "" {
		t.Errorf("a = %+v\nb = %+v", a, b)
	}
}
