package config_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/jsonschema-go/jsonschema"

	"pincer/internal/channel"
	"pincer/internal/channel/telegram"
	"pincer/internal/config"
	"pincer/internal/config/configedit"
	"pincer/internal/config/configtest"
	"pincer/internal/support/json5"
)

// extendedSettings have keys that nothing in the config package names.
type extendedSettings struct {
	telegram.Settings
	Visitors []string      `config:"visitors,own" guards:"direct"`
	Patience time.Duration `config:"patienceSeconds,positive" unit:"1s" default:"7"`
	Mood     string        `config:"mood" oneof:"calm|quiet loud"`
}

func extendedSite(t *testing.T) *configtest.Site {
	site := configtest.New(t)
	platform := *site.Catalog.Find("telegram")
	defaults := *platform.NewSettings().(*telegram.Settings)
	platform.NewSettings = func() channel.Settings { return &extendedSettings{Settings: defaults} }
	site.Catalog = channel.Catalog{&platform}
	return site
}

// schemaCheck returns a function that validates JSON5 text against the site's schema.
func schemaCheck(t *testing.T, site *configtest.Site) func(text string) error {
	encoded, err := json.Marshal(site.Schema())
	must(t, err)
	var schema jsonschema.Schema
	must(t, json.Unmarshal(encoded, &schema))
	resolved, err := schema.Resolve(nil)
	must(t, err)
	return func(text string) error {
		parsed, err := json5.Parse("", []byte(text))
		must(t, err)
		var value any
		must(t, json.Unmarshal([]byte(json5.Format(parsed)), &value))
		return resolved.Validate(value)
	}
}

func TestATaggedFieldIsDecoded(t *testing.T) {
	cfg := extendedSite(t).With(bot(`visitors: "ann", mood: "Quiet"`))
	got := telegramAccount(cfg).Settings.(*extendedSettings)
	equal(t, "problems", cfg.Warnings, nil)
	equal(t, "values", []any{got.Visitors, got.Patience, got.Mood}, []any{[]string{"ann"}, 7 * time.Second, "calm"})
	wantProblem(t, check(extendedSite(t), bot(`patienceSeconds: 0`)), config.Fatal, "channels.telegram.patienceSeconds", "at least 1")
}

func TestATaggedFieldIsInTheSchema(t *testing.T) {
	validate := schemaCheck(t, extendedSite(t))
	for keys, valid := range map[string]bool{
		`visitors: ["ann"], patienceSeconds: "${WAIT}", mood: "quiet"`: true,
		`visitors: {}`: false, `patienceSeconds: 1.5`: false, `accounts: {a: {mood: "sad"}}`: false,
	} {
		equal(t, keys, validate(bot(keys)) == nil, valid)
	}
}

func TestATaggedFieldIsGuarded(t *testing.T) {
	equal(t, "after a typo in a guarded key", telegramAccount(extendedSite(t).With(bot(`visiors: []`))).DMPolicy, config.Disabled)
	equal(t, "after a typo in another", telegramAccount(extendedSite(t).With(bot(`modo: "loud"`))).DMPolicy, config.Pairing)
}

func TestATaggedFieldIsEditedInTheRightFileAndForm(t *testing.T) {
	site := extendedSite(t)
	site.With(bot(""))
	for path, want := range map[string][2]string{
		"channels.telegram.visitors":            {site.Paths.Overlay(), `["loud"]`},
		"channels.telegram.accounts.a.visitors": {site.Paths.Overlay(), `["loud"]`},
		"channels.telegram.mood":                {site.Paths.Config, `"loud"`},
	} {
		result, err := configedit.Preview(site.Source, func(d *configedit.Draft) error {
			value, err := d.ParseFor(path, "loud")
			must(t, err)
			equal(t, path, json5.Format(value), want[1])
			return d.Set(path, value)
		})
		must(t, err)
		equal(t, path, result.Files, want[:1])
	}
}

// A name in a guards tag that the loader does not act on would close nothing.
func TestEveryGuardOfAnAdapterClosesSomething(t *testing.T) {
	for _, site := range []*configtest.Site{configtest.New(t), extendedSite(t)} {
		for _, platform := range site.Catalog {
			if platform.NewSettings == nil {
				continue
			}
			for field := range reflect.TypeOf(platform.NewSettings()).Elem().Fields() {
				name, _, _ := strings.Cut(field.Tag.Get("config"), ",")
				if field.Tag.Get("guards") == "" {
					continue
				}
				problems := check(site, "{channels: {"+platform.ID+": {"+name+"x: 1}}}")
				if !slices.ContainsFunc(problems, func(p config.Problem) bool { return p.Kind == config.Closed }) {
					t.Errorf("a typo in %s's %s closes nothing", platform.ID, name)
				}
			}
		}
	}
}

// The schema would depend on the wording of problems only if making it loaded a config.
func TestTheSchemaLoadsNoConfig(t *testing.T) {
	site := configtest.New(t)
	platform := *site.Catalog.Find("telegram")
	platform.NewSettings = func() channel.Settings { return &untouchedSettings{t: t} }
	site.Catalog = channel.Catalog{&platform}
	if schemaCheck(t, site)(bot(`dmPolicy: "some"`)) == nil {
		t.Error("the schema allows any dmPolicy")
	}
}

type untouchedSettings struct {
	telegram.Settings
	t *testing.T
}

func (s *untouchedSettings) Validate() error {
	s.t.Error("an account was loaded")
	return nil
}

func TestTheSchemaAcceptsConfigsThatLoad(t *testing.T) {
	validate := schemaCheck(t, configtest.New(t))
	must(t, validate(everyKey))
	must(t, validate(`{$schema: "pincer.schema.json", agents: {defaults: {heartbeat: {activeHours: {timezone: "local"}}}}}`))
	files, _ := filepath.Glob("../../../shared/fixtures/configs/*.json5")
	for _, file := range files {
		text, err := os.ReadFile(file)
		must(t, err)
		if err := validate(string(text)); err != nil {
			t.Errorf("%s: %v", file, err)
		}
	}
}
