package config_test

import (
	"testing"

	"pincer/internal/config"
	"pincer/internal/config/configtest"
)

func TestSearchProviderIsOneThatWasAskedFor(t *testing.T) {
	for _, c := range []struct{ name, variable, text, want string }{
		{"nothing set", "", `{}`, " "},
		{"key alone", "BRAVE_API_KEY", `{}`, "brave http://from.env"},
		{"address alone", "SEARXNG_BASE_URL", `{}`, "searxng "},
		{"switched off", "BRAVE_API_KEY", `{tools: {web: {search: {enabled: false}}}}`, " "},
		{"plugin off", "BRAVE_API_KEY", `{plugins: {entries: {brave: {enabled: false}}}}`, " "},
		{"keyless", "BRAVE_API_KEY", `{tools: {web: {search: {provider: "duckduckgo"}}}}`, "duckduckgo "},
		{"no stand-in", "BRAVE_API_KEY", `{tools: {web: {search: {provider: "tavily"}}}}`, " "},
		{"oldest place", "BRAVE_API_KEY", `{tools: {web: {search: {apiKey: "old"}}}}`, "brave old"},
		{"newest place", "", `{plugins: {entries: {tavily: {config: {webSearch: {apiKey: "new"}}}}}}`, "tavily new"},
		{"another service's key", "", `{tools: {web: {search: {perplexity: {apiKey: "sk-or-1"}}}}}`, " "},
	} {
		site := configtest.New(t)
		site.Env[c.variable] = "http://from.env"
		search := site.With(c.text).Web.Search
		equal(t, c.name, search.Provider+" "+string(search.Key), c.want)
	}
}

func TestUnusableSearchProviderIsExplained(t *testing.T) {
	for provider, words := range map[string]string{"brave": "BRAVE_API_KEY", "searxng": "baseUrl", "grok": "choose"} {
		problems := check(configtest.New(t), `{tools: {web: {search: {provider: "`+provider+`"}}}}`)
		wantProblem(t, problems, config.Warning, "tools.web.search.provider", words)
	}
}

func TestFetchIsOnUnlessRestricted(t *testing.T) {
	for keys, want := range map[string]bool{
		``: true, `enabled: false`: false, `enabeld: false`: false, `ssrfPolicy: {blockedHostnames: ["a.test"]}`: false,
	} {
		equal(t, keys, configtest.Load(t, `{tools: {web: {fetch: {`+keys+`}}}}`).Web.Fetch.Enabled, want)
	}
}
