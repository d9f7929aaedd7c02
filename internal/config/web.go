package config

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"

	"pincer/internal/support/secret"
)

// Web holds the settings of the web tools.
type Web struct {
	Fetch  WebFetch
	Search WebSearch
}

// WebFetch holds the settings of web_fetch.
type WebFetch struct {
	Enabled          bool   `config:"enabled"`
	MaxChars         int    `config:"maxChars"`
	MaxCharsCap      int    `config:"maxCharsCap"`
	MaxResponseBytes int    `config:"maxResponseBytes"`
	MaxRedirects     int    `config:"maxRedirects"`
	TimeoutSeconds   int    `config:"timeoutSeconds"`
	UserAgent        string `config:"userAgent"`
}

// WebSearch holds the settings of web_search.
type WebSearch struct {
	// Provider is empty when the tool is switched off or has none.
	Provider       string
	MaxResults     int
	TimeoutSeconds int
	SearchService
}

// A SearchService holds one search provider's own settings.
type SearchService struct {
	BaseURL    string       `config:"baseUrl"`
	Key        secret.Value `config:"apiKey"`
	Categories string       // SearXNG
	Language   string       // SearXNG
	Region     string       // DuckDuckGo
	SafeSearch string       // DuckDuckGo
}

// The search providers.
const (
	SearchBrave      = "brave"
	SearchPerplexity = "perplexity"
	SearchTavily     = "tavily"
	SearchSearXNG    = "searxng"
	SearchDuckDuckGo = "duckduckgo"
)

type searchProvider struct{ id, baseURL, keyVar string }

// searchProviders are in order of preference.
var searchProviders = []searchProvider{
	{SearchBrave, "https://api.search.brave.com", "BRAVE_API_KEY"},
	{SearchPerplexity, "https://api.perplexity.ai", "PERPLEXITY_API_KEY"},
	{SearchTavily, "https://api.tavily.com", "TAVILY_API_KEY"},
	{id: SearchSearXNG},
	{id: SearchDuckDuckGo, baseURL: "https://html.duckduckgo.com"},
}

func (l *loader) web(root *node, _ *Config) Web {
	web := l.object(root.at("tools", "web"))
	return Web{Fetch: l.webFetch(l.object(web.get("fetch"))), Search: l.webSearch(root, l.object(web.get("search")))}
}

func (l *loader) webFetch(n *node) WebFetch {
	fetch := WebFetch{Enabled: true, MaxRedirects: 3}
	l.decode(n, &fetch)
	fetch.Enabled = fetch.Enabled && !n.misspells("enabled")
	fetch.MaxCharsCap = cmp.Or(fetch.MaxCharsCap, 50_000)
	fetch.MaxChars = cmp.Or(fetch.MaxChars, 20_000)
	fetch.MaxResponseBytes = min(cmp.Or(fetch.MaxResponseBytes, 2_000_000), 10_000_000)
	fetch.TimeoutSeconds = cmp.Or(fetch.TimeoutSeconds, 30)
	for _, key := range []string{"blockedHostnames", "hostnameAllowlist"} {
		if hosts := n.peek("ssrfPolicy").peek(key); fetch.Enabled && len(asList(hosts)) > 0 {
			l.warn(hosts, "pincer cannot limit web_fetch by host name, so the tool is off; remove this key to have it back")
			fetch.Enabled = false
		}
	}
	return fetch
}

func (l *loader) webSearch(root, n *node) WebSearch {
	keys := struct {
		Enabled        bool   `config:"enabled"`
		Provider       string `config:"provider"`
		MaxResults     int    `config:"maxResults"`
		TimeoutSeconds int    `config:"timeoutSeconds"`
	}{Enabled: true}
	if l.decode(n, &keys); !keys.Enabled || n.misspells("enabled") {
		return WebSearch{}
	}
	chosen := strings.ToLower(strings.TrimSpace(keys.Provider))
	if chosen != "" && !slices.ContainsFunc(searchProviders, func(p searchProvider) bool { return p.id == chosen }) {
		l.warn(n.get("provider"), "web_search is off: pincer cannot search with %q; choose brave, perplexity, tavily, searxng or duckduckgo", chosen)
	}
	for _, provider := range searchProviders {
		// DuckDuckGo needs no setting, so only naming it shows that it is wanted.
		if provider.id != chosen && (chosen != "" || provider.id == SearchDuckDuckGo) {
			continue
		}
		service, lack := l.searchService(provider, n, root.at("plugins", "entries", provider.id))
		if lack == "" {
			return WebSearch{provider.id, cmp.Or(keys.MaxResults, 5), cmp.Or(keys.TimeoutSeconds, 30), service}
		}
		if chosen != "" {
			l.warn(n.get("provider"), "web_search is off: %s", lack)
		}
	}
	return WebSearch{}
}

// searchService reads a provider's settings from each place where OpenClaw has
// kept them, oldest first. lack says why it cannot be used.
func (l *loader) searchService(provider searchProvider, search, plugin *node) (service SearchService, lack string) {
	l.unresolved = ""
	enabled := true
	l.decode(plugin.get("enabled"), &enabled)
	if provider.id == SearchBrave {
		l.decode(search.get("apiKey"), &service.Key)
	}
	for _, layer := range []*node{search.get(provider.id), plugin.at("config", "webSearch")} {
		l.decode(layer, &service)
		switch provider.id {
		case SearchSearXNG:
			l.decode(layer.get("categories"), &service.Categories)
			l.decode(layer.get("language"), &service.Language)
		case SearchDuckDuckGo:
			l.decode(layer.get("region"), &service.Region)
			l.decodeChoice(layer.get("safeSearch"), &service.SafeSearch, "strict moderate off")
		}
	}
	if provider.id == SearchSearXNG {
		provider.baseURL = l.getenv("SEARXNG_BASE_URL")
	}
	if provider.keyVar != "" && service.Key == "" {
		service.Key = l.keep(l.getenv(provider.keyVar))
	}
	service.BaseURL = strings.TrimRight(strings.TrimSpace(cmp.Or(service.BaseURL, provider.baseURL)), "/")
	switch {
	case !enabled:
		lack = fmt.Sprintf("plugins.entries.%s.enabled is false", provider.id)
	case l.unresolved != "":
		lack = l.unresolved
	case provider.keyVar != "" && service.Key == "":
		lack = l.unset(provider.keyVar).Error()
	case strings.HasPrefix(string(service.Key), "sk-or-"):
		lack = "this is an OpenRouter key; pincer needs one from the search provider itself"
	case !isHTTPAddress(service.BaseURL):
		lack = fmt.Sprintf("set plugins.entries.%s.config.webSearch.baseUrl to an http or https address", provider.id)
	}
	return service, lack
}

func isHTTPAddress(text string) bool {
	address, err := url.Parse(text)
	return err == nil && address.Host != "" && (address.Scheme == "http" || address.Scheme == "https")
}
