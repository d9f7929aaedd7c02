package plugins_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pincer/internal/channel/markup"
	"pincer/internal/channel/plugin"
	"pincer/internal/channel/plugins"
	"pincer/internal/config"
	"pincer/internal/config/configtest"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func newSite(t *testing.T) *configtest.Site {
	site := configtest.New(t)
	site.Plugins = &plugins.Store{Dir: site.Paths.Own("plugins"), Builtin: site.Catalog}
	return site
}

func dirWith(t *testing.T, name, text string) string {
	dir := t.TempDir()
	must(t, os.WriteFile(filepath.Join(dir, name), []byte(text), 0o600))
	return dir
}

func source(t *testing.T, id, prefix string) string {
	return dirWith(t, plugin.ManifestName, fmt.Sprintf(`{"protocol": 1, "id": %q, "prefixes": [%q], "command": ["./absent"], "senderId": "[a-z]+", "textLimit": 100,
		"settings": {"token": {"secret": true, "required": true, "identity": true}}}`, id, prefix))
}

func install(t *testing.T, site *configtest.Site, id, prefix string) {
	t.Helper()
	_, err := site.Plugins.Install(source(t, id, prefix), true)
	must(t, err)
}

func TestRefusedInstallChangesNothing(t *testing.T) {
	site := newSite(t)
	install(t, site, "reef", "rf")
	linked := source(t, "reef", "new")
	must(t, os.Symlink("../outside", filepath.Join(linked, "link")))
	for want, dir := range map[string]string{
		`"webchat" is reserved`:  source(t, "webchat", "wc"),
		`"sms" is reserved`:      source(t, "texts", "sms"),
		"built-in Telegram":      source(t, "gram", "tg"),
		"built-in iMessage":      source(t, "apple", "imessage"),
		"built-in IRC":           source(t, "irc", "ircx"),
		"the plugin reef":        source(t, "rf", "other"),
		"is an OpenClaw plugin":  dirWith(t, "openclaw.plugin.json", "{}"),
		"only inside OpenClaw":   dirWith(t, "package.json", `{"openclaw": {"extensions": ["index.ts"]}}`),
		"has no pincer-plugin":   t.TempDir(),
		"never from npm":         "@openclaw/msteams",
		"link that leaves":       linked,
		"holds pincer's own sta": filepath.Dir(site.Write(plugin.ManifestName, `{"protocol": 1, "id": "big", "command": ["x"], "senderId": "x", "textLimit": 100}`)),
	} {
		if _, err := site.Plugins.Install(dir, true); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("got %v, want %q", err, want)
		}
	}
	if _, err := site.Plugins.Install(source(t, "reef", "new"), false); err == nil || site.Plugins.Remove("..") == nil {
		t.Error("a plugin was replaced unasked, or something else removed")
	}
	left, err := os.ReadDir(site.Plugins.Dir)
	must(t, err)
	if prefixes := site.With("{}").Catalog.Find("reef").Prefixes; len(left) != 2 || !slices.Equal(prefixes, []string{"reef", "rf"}) {
		t.Errorf("left %v, with the prefixes %q", left, prefixes)
	}
}

func TestEachLoadSeesWhatIsInstalled(t *testing.T) {
	site := newSite(t)
	account := func() *config.Account {
		return site.With(`{channels: {matrix: {settings: {token: "made-up-key"}}}}`).Account("matrix", "default")
	}
	install(t, site, "matrix", "mx")
	first := account()
	if first.Unusable != "" || !reflect.DeepEqual(first.Settings, account().Settings) {
		t.Errorf("the account cannot run, or a reload would restart it: %+v", first)
	}
	install(t, site, "matrix", "element")
	if reflect.DeepEqual(first.Settings, account().Settings) {
		t.Error("a reload would keep the old process")
	}
	must(t, site.Plugins.Remove("matrix"))
	if account().Unusable == "" {
		t.Error("the account outlived its plugin")
	}
}

func TestBrokenPluginIsReportedAndSpoilsNoOther(t *testing.T) {
	site := newSite(t)
	install(t, site, "reef", "rf")
	site.Write("pincer/plugins/kelp/"+plugin.ManifestName, "{")
	cfg := site.With("{}")
	if cfg.Catalog.Find("reef") == nil || !strings.Contains(fmt.Sprint(cfg.Warnings), "kelp is not loaded") {
		t.Errorf("got %v", cfg.Warnings)
	}
	must(t, site.Plugins.Remove("kelp"))
}

func TestSettingsPassThroughResolvedAndMasked(t *testing.T) {
	site := newSite(t)
	install(t, site, "reef", "rf")
	site.Env["HOST"], site.Env["PASS"], site.Env["PIN"] = "reef.example", "from-variable", "from-reference"
	cfg := site.With(`{channels: {reef: {
		settings: {url: "https://${HOST}", big: 12345678901234567890, gone: 1, deep: {on: true, list: [0x10, .5, null, {source: "env", id: "PIN"}]}},
		accounts: {
			one: {settings: {Token: "$PASS", gone: null}}, twin: {settings: {token: "from-variable"}},
			none: {}, unset: {settings: {token: "written-out", url: "${MISSING}"}},
		},
	}}}`)
	got, err := json.Marshal(cfg.Account("reef", "one").Settings.(*plugin.Settings).Values)
	must(t, err)
	if want := `{"big":12345678901234567890,"deep":{"list":[16,0.5,null,"from-reference"],"on":true},"token":"from-variable","url":"https://reef.example"}`; string(got) != want {
		t.Errorf("got %s, want %s", got, want)
	}
	masked := map[string]bool{}
	for _, s := range cfg.Secrets {
		masked[string(s)] = true
	}
	if want := map[string]bool{"from-variable": true, "from-reference": true, "written-out": true}; !reflect.DeepEqual(masked, want) {
		t.Errorf("masked %v", masked)
	}
	for id, want := range map[string]string{"twin": "same credentials", "none": "settings.token is missing", "unset": "MISSING is not set"} {
		if got := cfg.Account("reef", id).Unusable; !strings.Contains(got, want) {
			t.Errorf("%s: got %q, want %q", id, got, want)
		}
	}
}

func TestPluginBorrowsTheMarkupOfABuiltInChannel(t *testing.T) {
	site := newSite(t)
	installWith := func(format string) (*plugin.Plugin, error) {
		manifest := fmt.Sprintf(`{"protocol": 1, "id": "reef", "command": ["x"], "senderId": "x", "textLimit": 100, "format": %q}`, format)
		return site.Plugins.Install(dirWith(t, plugin.ManifestName, manifest), true)
	}
	for format, want := range map[string]string{
		"plain": "a", "discord": "**a**", "slack": "*a*", "whatsapp": "*a*", "telegram": "<b>a</b>", "irc": "\x02a\x02",
	} {
		p, err := installWith(format)
		must(t, err)
		if got := markup.Render("**a**", p.Descriptor().Format)[0].Text; got != want {
			t.Errorf("%s gives %q, want %q", format, got, want)
		}
	}
	// These two are safe only with their own adapters.
	for _, format := range []string{"signal", "googlechat"} {
		if _, err := installWith(format); err == nil || !strings.Contains(err.Error(), "format must be") {
			t.Errorf("%s gives %v", format, err)
		}
	}
}
