package config

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"pincer/internal/support/json5"
	"pincer/internal/support/secret"
)

// The wire protocols that a provider may speak.
const (
	APIEcho              = "echo"
	APIOpenAICompletions = "openai-completions"
	APIOpenAIResponses   = "openai-responses"
	APIAnthropic         = "anthropic-messages"
	APIOllama            = "ollama"

	apiGoogle = "google-generative-ai" // spoken as APIOpenAICompletions
)

// A Provider is a server that runs models.
type Provider struct {
	ID      string
	API     string `config:"api"`
	BaseURL string `config:"baseUrl,trim"`
	// Vendor names the built-in provider whose dialect the server speaks, if any.
	Vendor string
	Key    secret.Value `config:"apiKey"`
	// Bearer sends the key as a bearer token where the protocol has a header of its own.
	Bearer  bool `config:"authHeader"`
	Headers map[string]secret.Value
	// Silence is how long the server may send nothing before a call is given up.
	Silence time.Duration `config:"timeoutSeconds,omitzero" unit:"1s" default:"120"`

	unusable error
	models   map[string]modelKeys
}

type builtinProvider struct {
	id, api, baseURL string
	keyVars          []string
}

// builtinProviders need only their key variable.
var builtinProviders = []builtinProvider{
	{"anthropic", APIAnthropic, "https://api.anthropic.com", []string{"ANTHROPIC_API_KEY"}},
	{"openai", APIOpenAIResponses, "https://api.openai.com/v1", []string{"OPENAI_API_KEY"}},
	{"openrouter", APIOpenAICompletions, "https://openrouter.ai/api/v1", []string{"OPENROUTER_API_KEY"}},
	{"groq", APIOpenAICompletions, "https://api.groq.com/openai/v1", []string{"GROQ_API_KEY"}},
	{"deepseek", APIOpenAICompletions, "https://api.deepseek.com/v1", []string{"DEEPSEEK_API_KEY"}},
	{"mistral", APIOpenAICompletions, "https://api.mistral.ai/v1", []string{"MISTRAL_API_KEY"}},
	{"xai", APIOpenAICompletions, "https://api.x.ai/v1", []string{"XAI_API_KEY"}},
	{"google", APIOpenAICompletions, "https://generativelanguage.googleapis.com/v1beta/openai", []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}},
	{"ollama", APIOllama, "http://127.0.0.1:11434", []string{ollamaKeyVar}},
}

// OpenClaw's wizard writes this name itself where Ollama's key would go.
const ollamaKeyVar = "OLLAMA_API_KEY"

// KeyVariables returns the variables that hold a built-in provider's key, and nil for any other provider.
func KeyVariables(provider string) []string {
	for _, builtin := range builtinProviders {
		if builtin.id == provider {
			return builtin.keyVars
		}
	}
	return nil
}

type providerKeys struct {
	Provider
	Headers raw[map[string]secret.Value] `config:"headers"`
	Models  []modelKeys                  `config:"models"`
}

func (l *loader) provider(id string, n *node) *Provider {
	l.unresolved = nil
	keys := read[providerKeys](l, n)
	p := &keys.Provider
	p.ID, p.BaseURL, p.Headers = id, strings.TrimRight(p.BaseURL, "/"), l.headers(keys.Headers.node)
	p.models, p.unusable = map[string]modelKeys{}, l.unresolved
	if strings.EqualFold(string(p.Key), id) {
		// Local servers take their own name as a key. Masking it would hide the word everywhere.
		l.secrets = slices.DeleteFunc(l.secrets, func(known secret.Value) bool { return known == p.Key })
	}
	for _, model := range keys.Models {
		p.models[model.ID] = model
	}
	if p.Key == ollamaKeyVar {
		p.Key = l.keep(l.getenv(ollamaKeyVar))
	}
	api := APIOpenAICompletions
	for _, builtin := range builtinProviders {
		if builtin.id == id {
			api = l.inherit(p, builtin)
		} else if p.BaseURL != "" && hostOf(p.BaseURL) == hostOf(builtin.baseURL) {
			p.Vendor = cmp.Or(p.Vendor, builtin.id)
		}
	}
	l.fallBackOnProfile(p)
	if hostOf(p.BaseURL) == "" {
		p.unusable = cmp.Or(p.unusable, fmt.Errorf("set models.providers.%s.baseUrl to an http or https address", id))
	}
	return p.withAPI(cmp.Or(keys.API, api))
}

// inherit fills in what p leaves to the built-in provider of its name, and returns the protocol to assume.
func (l *loader) inherit(p *Provider, builtin builtinProvider) (api string) {
	p.Vendor, p.BaseURL = builtin.id, cmp.Or(p.BaseURL, builtin.baseURL)
	for _, name := range builtin.keyVars {
		p.Key = cmp.Or(p.Key, l.keep(l.getenv(name)))
	}
	l.fallBackOnProfile(p)
	usualHost := hostOf(p.BaseURL) == hostOf(builtin.baseURL)
	if p.Key == "" && usualHost && builtin.api != APIOllama {
		p.unusable = cmp.Or(p.unusable, l.unset(builtin.keyVars[0]))
	}
	if builtin.api == APIOpenAIResponses && !usualHost || builtin.api == APIOllama && strings.HasSuffix(p.BaseURL, "/v1") {
		return APIOpenAICompletions
	}
	return builtin.api
}

// hostOf returns the host of an http or https address, and nothing for any other text.
func hostOf(address string) string {
	if u, err := url.Parse(address); err == nil && (u.Scheme == "http" || u.Scheme == "https") {
		return u.Host
	}
	return ""
}

// withAPI returns a copy of p that uses another protocol.
func (p Provider) withAPI(api string) *Provider {
	p.API = strings.ToLower(strings.TrimSpace(api))
	if p.API == apiGoogle {
		p.API, p.Vendor = APIOpenAICompletions, "google"
		root := strings.TrimSuffix(p.BaseURL, "/openai")
		if !strings.HasSuffix(root, "/v1") {
			root = strings.TrimSuffix(root, "/v1beta") + "/v1beta"
		}
		p.BaseURL = root + "/openai"
	}
	return &p
}

// check says why p cannot be called, if it cannot.
func (p *Provider) check() error {
	switch p.API {
	case APIEcho, APIOpenAICompletions, APIOpenAIResponses, APIAnthropic, APIOllama:
		return p.unusable
	}
	return withRemedy(fmt.Sprintf("pincer does not speak %q", p.API), "use %q, %q, %q or %q", APIOpenAICompletions, APIOpenAIResponses, APIAnthropic, APIOllama)
}

// publicHeaders name the calling program. Masking their values would hide ordinary words.
var publicHeaders = []string{"User-Agent", "HTTP-Referer", "Referer", "X-Title", "Accept", "Content-Type"}

func (l *loader) headers(n *node) map[string]secret.Value {
	headers := map[string]secret.Value{}
	for _, m := range l.object(n).entries() {
		if m.is(json5.String) && containsFold(publicHeaders, m.key) {
			text, _ := l.text(m)
			headers[m.key] = secret.Value(text)
		} else {
			headers[m.key] = l.secret(m)
		}
	}
	return headers
}
