package config_test

import (
	"testing"

	"pincer/internal/channel/irc"
	"pincer/internal/config"
	"pincer/internal/config/configtest"
)

func TestAccountsInherit(t *testing.T) {
	cfg := configtest.Load(t, `{messages: {responsePrefix: "[bot]"}, channels: {defaults: {groupPolicy: "disabled"}, telegram: {
		dmPolicy: "allowlist", allowFrom: [1], historyLimit: 5, groups: {"-1": {}},
		accounts: {
			a: {botToken: "1:a", allowFrom: [2], historyLimit: 0, groups: {"-2": {}}, groupPolicy: "open", responsePrefix: ""},
			b: {botToken: "2:b"},
		}}}}`)
	summary := func(a *config.Account) []any {
		return []any{a.DMPolicy, a.AllowFrom.Sole(), *a.HistoryLimit, a.Groups["-1"] != nil, a.GroupPolicy, a.ResponsePrefix}
	}
	equal(t, "a", summary(cfg.Account("telegram", "a")), []any{config.Allowlist, "2", 0, false, config.Open, ""})
	equal(t, "b", summary(cfg.Account("telegram", "b")), []any{config.Allowlist, "1", 5, true, config.Disabled, "[bot]"})
}

func TestWhichAccountsThereAre(t *testing.T) {
	for _, c := range []struct {
		name, keys, env string
		want            map[string]string // the token of each account that can run
	}{
		{"the block alone", `botToken: "1:top"`, "9:env", map[string]string{"default": "1:top"}},
		{"the environment alone", ``, "9:env", map[string]string{"default": "9:env"}},
		{"named only", `accounts: {a: {botToken: "2:a"}}`, "", map[string]string{"a": "2:a"}},
		{"a token left at the top", `botToken: "1:top", accounts: {a: {botToken: "2:a"}}`, "", map[string]string{"a": "2:a", "default": "1:top"}},
		{"an inherited token", `botToken: "1:top", accounts: {a: {}}`, "", map[string]string{"a": "1:top"}},
		{"an inherited token that is unset", `botToken: "${GONE}", accounts: {a: {}}`, "", map[string]string{"a": ""}},
		{"an overridden token that is unset", `botToken: "${GONE}", accounts: {a: {botToken: "2:a"}}`, "", map[string]string{"a": "2:a", "default": ""}},
		{"the environment serves only the default", `accounts: {a: {}}`, "9:env", map[string]string{"a": "", "default": "9:env"}},
		{"one token twice", `accounts: {a: {botToken: "2:a"}, b: {botToken: "2:a"}}`, "", map[string]string{"a": "2:a", "b": ""}},
		{"a file beats a token", `botToken: "1:top", tokenFile: "~/state/token"`, "", map[string]string{"default": "3:file"}},
		{"an own token beats the channel's file", `tokenFile: "~/state/token", accounts: {default: {botToken: "2:a"}}`, "", map[string]string{"default": "2:a"}},
	} {
		site := configtest.New(t)
		site.Env["TELEGRAM_BOT_TOKEN"] = c.env
		site.Write("token", "3:file\n")
		got := map[string]string{}
		for _, a := range site.With(`{channels: {telegram: {` + c.keys + `}}}`).Accounts() {
			if got[a.ID] = ""; a.Unusable == "" {
				got[a.ID] = token(a)
			}
		}
		equal(t, c.name, got, c.want)
	}
}

func TestOwnPasswordsReplaceOnlyPasswords(t *testing.T) {
	site := configtest.New(t)
	site.Write("ca", "certificates")
	site.Write("own", "own password")
	cfg := site.With(`{channels: {irc: {tlsCaFile: "~/state/ca", nickserv: {service: "Q", password: "${GONE}"},
		accounts: {a: {host: "irc.example", nick: "a", password: "x", nickserv: {passwordFile: "~/state/own"}}}}}}`)
	settings := cfg.Account("irc", "a").Settings.(*irc.Settings)
	equal(t, "CA", settings.CA, "certificates")
	equal(t, "nickserv", settings.NickServ, irc.NickServ{Enabled: true, Service: "Q", PasswordFromFile: "own password"})
}

func TestSwitchingAccountsOff(t *testing.T) {
	for _, c := range []struct {
		plugins, keys string
		enabled       bool
	}{
		{``, `enabled: false, accounts: {a: {enabled: true}}`, false},
		{``, `accounts: {a: {enabled: false}}`, false},
		{`enabled: false`, `enabled: true`, false},
		{`deny: ["telegram"]`, `enabled: true`, false},
		{`entries: {telegram: {enabled: false}}`, ``, false},
		{`entries: {telegram: {enabled: "${UNSET}"}}`, ``, false},
		{`allow: ["irc"]`, ``, false},
		{`allow: ["irc"]`, `enabled: true`, true},
		{`allow: []`, ``, true},
	} {
		cfg := configtest.Load(t, `{plugins: {`+c.plugins+`}, channels: {telegram: {botToken: "1:a", `+c.keys+`}}}`)
		equal(t, c.plugins+" "+c.keys, len(cfg.Accounts()) > 0, c.enabled)
	}
}

func TestAgentsInheritModels(t *testing.T) {
	cfg := configtest.Load(t, `{agents: {defaults: {model: {primary: "p/1", fallbacks: ["p/2"]}},
		entries: {same: {}, own: {model: "p/3"}, backed: {model: {fallbacks: ["p/4"]}}}}}`)
	for id, want := range map[string][]string{"same": {"p/1", "p/2"}, "own": {"p/3"}, "backed": {"p/1", "p/4"}} {
		equal(t, id, cfg.Agents.Find(id).Models, want)
	}
}

func TestFindModel(t *testing.T) {
	site := configtest.New(t)
	site.Env["OPENROUTER_API_KEY"] = "made-up"
	models := site.With(`{agents: {defaults: {models: {"own/big": {alias: "Large"}}}},
		models: {providers: {own: {baseUrl: "http://model.example/v1/", models: [{id: "small"}]}, bare: {}, odd: {api: "other"}}}}`).Models
	for ref, want := range map[string]string{
		"large": "own/big", "small": "own/small", "echo": "echo/echo", "openrouter/vendor/x:free": "openrouter/vendor/x:free",
		"openai/x": "", "bare/x": "", "odd/x": "", "none/x": "", "tiny": "",
	} {
		if model, err := models.Find(ref); (err != nil) != (want == "") || err == nil && model.Ref() != want {
			t.Errorf("Find(%q) = %v, %v; want %q", ref, model, err, want)
		}
	}
}

func TestIDsMayBeNumbersOfAnyForm(t *testing.T) {
	for _, id := range []string{`111`, `111.0`, `0x6F`, `" TG:111 "`} {
		equal(t, id, telegramAccount(configtest.Load(t, bot("allowFrom: ["+id+"]"))).AllowFrom.Sole(), "111")
	}
}
