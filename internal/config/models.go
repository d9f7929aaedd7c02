package config

import (
	"cmp"
	"fmt"
	"maps"
	"net/url"
	"slices"
	"strings"
	"time"

	"pincer/internal/secret"
)

// The wire protocols that a provider may speak.
const (
	APIEcho              = "echo"
	APIOpenAICompletions = "openai-completions"
)

const (
	defaultContextWindow = 128_000
	defaultSilence       = 2 * time.Minute
)

// A Provider is a server that runs models.
type Provider struct {
	ID      string
	API     string
	BaseURL string
	Key     secret.Value
	Headers map[string]secret.Value
	// Silence is how long the server may send nothing before a call is given up.
	Silence time.Duration

	unusable string
	models   map[string]modelKeys
}

// A Model is a reference resolved against the providers.
type Model struct {
	Provider *Provider
	ID       string
	// ContextWindow and MaxTokens count tokens. MaxTokens is 0 if unknown.
	ContextWindow, MaxTokens int
	Images                   bool
	Params                   ModelParams
}

// Ref returns the model's full name.
func (m Model) Ref() string { return m.Provider.ID + "/" + m.ID }

// ModelParams are passed to the provider where set.
type ModelParams struct {
	Temperature *float64 `config:"temperature"`
	TopP        *float64 `config:"topP"`
	MaxTokens   int      `config:"maxTokens"`
}

type modelKeys struct {
	ID            string      `config:"id"`
	Name          string      `config:"name"`
	ContextWindow int         `config:"contextWindow"`
	ContextTokens int         `config:"contextTokens"`
	MaxTokens     int         `config:"maxTokens"`
	Input         []string    `config:"input"`
	Params        ModelParams `config:"params"`
}

type modelChoice struct {
	Alias  string       `config:"alias"`
	Params *ModelParams `config:"params"`
}

// Models resolves references to models.
type Models struct {
	providers map[string]*Provider
	choices   map[string]modelChoice // agents.defaults.models
}

// builtinProviders need only their key variable.
var builtinProviders = map[string]struct {
	baseURL string
	keyVars []string
}{
	"openai":     {"https://api.openai.com/v1", []string{"OPENAI_API_KEY"}},
	"openrouter": {"https://openrouter.ai/api/v1", []string{"OPENROUTER_API_KEY"}},
	"groq":       {"https://api.groq.com/openai/v1", []string{"GROQ_API_KEY"}},
	"deepseek":   {"https://api.deepseek.com/v1", []string{"DEEPSEEK_API_KEY"}},
	"mistral":    {"https://api.mistral.ai/v1", []string{"MISTRAL_API_KEY"}},
	"xai":        {"https://api.x.ai/v1", []string{"XAI_API_KEY"}},
	"google":     {"https://generativelanguage.googleapis.com/v1beta/openai", []string{"GEMINI_API_KEY", "GOOGLE_API_KEY"}},
}

// Find resolves "provider/model", an alias, or a model id that only one provider has.
func (m Models) Find(ref string) (Model, error) {
	ref = m.qualify(strings.TrimSpace(ref))
	providerID, id, _ := strings.Cut(ref, "/")
	provider := m.providers[strings.ToLower(providerID)]
	switch {
	case id == "":
		return Model{}, fmt.Errorf("%q is no alias or known model; write it as provider/model", ref)
	case provider == nil:
		return Model{}, fmt.Errorf("there is no provider %q; give its baseUrl and apiKey under models.providers.%s", providerID, providerID)
	case provider.unusable != "":
		return Model{}, fmt.Errorf("provider %q cannot be used: %s", provider.ID, provider.unusable)
	}
	keys := provider.models[id]
	model := Model{
		Provider: provider, ID: id, MaxTokens: keys.MaxTokens, Params: keys.Params,
		ContextWindow: cmp.Or(keys.ContextTokens, keys.ContextWindow, defaultContextWindow),
		Images:        containsFold(keys.Input, "image"),
	}
	if params := m.choices[model.Ref()].Params; params != nil {
		model.Params = *params
	}
	return model, nil
}

func (m Models) qualify(ref string) string {
	if strings.Contains(ref, "/") {
		return ref
	}
	for _, full := range m.Choices() {
		if strings.EqualFold(m.choices[full].Alias, ref) {
			return full
		}
	}
	var found []string
	for _, provider := range m.providers {
		if _, ok := provider.models[ref]; ok {
			found = append(found, provider.ID+"/"+ref)
		}
	}
	if len(found) == 1 {
		return found[0]
	}
	return ref
}

// Choices lists the models under agents.defaults.models. If there are any,
// a chat may switch to no others.
func (m Models) Choices() []string { return slices.Sorted(maps.Keys(m.choices)) }

func (l *loader) models(block, choices *node) Models {
	models := Models{providers: map[string]*Provider{
		"echo": {ID: "echo", API: APIEcho, Silence: defaultSilence, models: map[string]modelKeys{"echo": {}}},
	}}
	var keys struct {
		Mode      string `config:"mode" oneof:"merge replace"`
		Providers *node  `config:"providers"`
	}
	l.decode(block, &keys)
	for _, n := range l.object(keys.Providers).entries() {
		id := strings.ToLower(strings.TrimSpace(n.key))
		models.providers[id] = l.provider(id, n)
	}
	for id := range builtinProviders {
		if models.providers[id] == nil && keys.Mode != "replace" {
			models.providers[id] = l.provider(id, nil)
		}
	}
	l.decode(choices, &models.choices)
	return models
}

func (l *loader) provider(id string, n *node) *Provider {
	builtin := builtinProviders[id]
	var keys struct {
		API     string                  `config:"api"`
		BaseURL string                  `config:"baseUrl"`
		Key     secret.Value            `config:"apiKey"`
		Headers map[string]secret.Value `config:"headers"`
		Timeout int                     `config:"timeoutSeconds"`
		Models  []modelKeys             `config:"models"`
	}
	l.unresolved = ""
	l.decode(n, &keys)
	p := &Provider{
		ID: id, Key: keys.Key, Headers: keys.Headers, models: map[string]modelKeys{},
		API:     cmp.Or(strings.ToLower(strings.TrimSpace(keys.API)), APIOpenAICompletions),
		BaseURL: strings.TrimRight(cmp.Or(strings.TrimSpace(keys.BaseURL), builtin.baseURL), "/"),
		Silence: cmp.Or(time.Duration(keys.Timeout)*time.Second, defaultSilence),
	}
	for _, model := range keys.Models {
		p.models[model.ID] = model
	}
	for _, name := range builtin.keyVars {
		p.Key = cmp.Or(p.Key, l.keep(l.getenv(name)))
	}
	switch address, err := url.Parse(p.BaseURL); {
	case l.unresolved != "":
		p.unusable = l.unresolved
	case p.API != APIOpenAICompletions:
		p.unusable = fmt.Sprintf("pincer does not speak %q; point it at an %q endpoint", p.API, APIOpenAICompletions)
	case err != nil || address.Host == "" || address.Scheme != "http" && address.Scheme != "https":
		p.unusable = fmt.Sprintf("set models.providers.%s.baseUrl to an http or https address", id)
	case p.Key == "" && p.BaseURL == builtin.baseURL:
		p.unusable = l.unset(builtin.keyVars[0]).Error()
	}
	return p
}
