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
	APIOpenAIResponses   = "openai-responses"
	APIAnthropic         = "anthropic-messages"
	APIOllama            = "ollama"

	apiGoogle = "google-generative-ai" // spoken as APIOpenAICompletions
)

const (
	defaultContextWindow = 128_000
	// defaultLocalWindow is smaller, because Ollama sets memory aside for all of it.
	defaultLocalWindow = 32_768
	defaultSilence     = 2 * time.Minute
)

// A Provider is a server that runs models.
type Provider struct {
	ID      string
	API     string
	BaseURL string
	// Vendor names the built-in provider whose dialect the server speaks, if any.
	Vendor string
	Key    secret.Value
	// Bearer sends the key as a bearer token where the protocol has a header of its own.
	Bearer  bool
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
	// NoTools is set for a model that must not be offered tools or shown their calls.
	NoTools bool
	// NoStreamOptions is set for a server that refuses to be asked for usage.
	NoStreamOptions bool
	// Declared is set for a model that the config lists under its provider.
	Declared bool
	// Efforts are the reasoning efforts that the model takes, least first.
	Efforts []string
	// Adaptive is set for a Claude model that takes an effort rather than a token budget.
	Adaptive bool

	// mayNotReason is set if Efforts is a guess, so that there may be nothing to switch off.
	mayNotReason bool
}

// Ref returns the model's full name.
func (m Model) Ref() string { return m.Provider.ID + "/" + m.ID }

// ModelParams are passed to the provider where set.
type ModelParams struct {
	Temperature *float64 `config:"temperature"`
	TopP        *float64 `config:"topP"`
	MaxTokens   int      `config:"maxTokens"`
	// NumCtx is Ollama's name for the context window.
	NumCtx int `config:"num_ctx"`
}

func (p ModelParams) over(base ModelParams) ModelParams {
	return ModelParams{
		cmp.Or(p.Temperature, base.Temperature), cmp.Or(p.TopP, base.TopP),
		cmp.Or(p.MaxTokens, base.MaxTokens), cmp.Or(p.NumCtx, base.NumCtx),
	}
}

type modelKeys struct {
	ID            string      `config:"id"`
	Name          string      `config:"name"`
	ContextWindow int         `config:"contextWindow"`
	ContextTokens int         `config:"contextTokens"`
	MaxTokens     int         `config:"maxTokens"`
	Input         []string    `config:"input"`
	Params        ModelParams `config:"params"`
	API           string      `config:"api"`
	Reasoning     *bool       `config:"reasoning"`
	Compat        struct {
		Tools  *bool `config:"supportsTools"`
		Effort *bool `config:"supportsReasoningEffort"`
	} `config:"compat"`
}

func isFalse(b *bool) bool { return b != nil && !*b }

type modelChoice struct {
	Alias  string      `config:"alias"`
	Params ModelParams `config:"params"`
}

// Models resolves references to models.
type Models struct {
	providers map[string]*Provider
	choices   map[string]modelChoice // agents.defaults.models
	allowed   []string               // agents.defaults.modelPolicy.allow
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
	}
	keys, declared := provider.models[id]
	if keys.API != "" {
		provider = provider.speaking(keys.API)
	}
	if problem := provider.problem(); problem != "" {
		return Model{}, fmt.Errorf("provider %q cannot be used: %s", provider.ID, problem)
	}
	known := familyOf(provider, id)
	model := Model{
		Provider: provider, ID: id, Declared: declared, Adaptive: known.adaptive, NoTools: isFalse(keys.Compat.Tools),
		Params:        m.choices[provider.ID+"/"+id].Params.over(keys.Params),
		MaxTokens:     cmp.Or(keys.MaxTokens, known.maxTokens),
		ContextWindow: cmp.Or(keys.ContextTokens, keys.ContextWindow, known.window),
		Images:        containsFold(keys.Input, "image") || keys.Input == nil && known.images,
		Efforts:       known.efforts,
	}
	model.ContextWindow = cmp.Or(model.Params.NumCtx, model.ContextWindow)
	switch {
	case isFalse(keys.Reasoning) || isFalse(keys.Compat.Effort):
		model.Efforts = nil
	case model.Efforts != nil:
	case keys.Reasoning != nil || known.prefix == "" || provider.Vendor == "":
		model.Efforts, model.mayNotReason = effortScale[:len(effortScale)-1], keys.Reasoning == nil // few servers know "max"
	}
	return model, nil
}

func (m Models) qualify(ref string) string {
	if strings.Contains(ref, "/") {
		return ref
	}
	for _, full := range slices.Sorted(maps.Keys(m.choices)) {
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

// Choices lists the models under agents.defaults.modelPolicy.allow or else
// agents.defaults.models. If there are any, a chat may switch to no others.
func (m Models) Choices() []string {
	if len(m.allowed) > 0 {
		return slices.Clone(m.allowed)
	}
	return slices.Sorted(maps.Keys(m.choices))
}

func (l *loader) models(block, agentDefaults *node) Models {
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
	for _, builtin := range builtinProviders {
		if models.providers[builtin.id] == nil && keys.Mode != "replace" {
			models.providers[builtin.id] = l.provider(builtin.id, nil)
		}
	}
	l.decode(agentDefaults.get("models"), &models.choices)
	l.decode(l.object(agentDefaults.get("modelPolicy")).get("allow"), &models.allowed)
	for i, ref := range models.allowed {
		models.allowed[i] = models.qualify(strings.TrimSpace(ref))
	}
	return models
}

func (l *loader) provider(id string, n *node) *Provider {
	var keys struct {
		API     string       `config:"api"`
		BaseURL string       `config:"baseUrl"`
		Key     secret.Value `config:"apiKey"`
		Headers *node        `config:"headers"`
		Bearer  bool         `config:"authHeader"`
		Timeout int          `config:"timeoutSeconds"`
		Models  []modelKeys  `config:"models"`
	}
	l.unresolved = ""
	l.decode(n, &keys)
	headers := l.headers(keys.Headers)
	p := &Provider{
		ID: id, Key: keys.Key, Bearer: keys.Bearer, Headers: headers, models: map[string]modelKeys{},
		BaseURL:  strings.TrimRight(strings.TrimSpace(keys.BaseURL), "/"),
		Silence:  cmp.Or(time.Duration(keys.Timeout)*time.Second, defaultSilence),
		unusable: l.unresolved,
	}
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
		p.unusable = cmp.Or(p.unusable, fmt.Sprintf("set models.providers.%s.baseUrl to an http or https address", id))
	}
	return p.speaking(cmp.Or(keys.API, api))
}

// inherit fills in what p leaves to the built-in provider of its name, and returns the protocol to assume.
func (l *loader) inherit(p *Provider, builtin builtinProvider) (api string) {
	p.Vendor, p.BaseURL = builtin.id, cmp.Or(p.BaseURL, builtin.baseURL)
	for _, name := range builtin.keyVars {
		p.Key = cmp.Or(p.Key, l.keep(l.getenv(name)))
	}
	l.fallBackOnProfile(p)
	atHome := hostOf(p.BaseURL) == hostOf(builtin.baseURL)
	if p.Key == "" && atHome && builtin.api != APIOllama {
		p.unusable = cmp.Or(p.unusable, l.unset(builtin.keyVars[0]).Error())
	}
	if builtin.api == APIOpenAIResponses && !atHome || builtin.api == APIOllama && strings.HasSuffix(p.BaseURL, "/v1") {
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

// speaking returns a copy of p that uses another protocol.
func (p Provider) speaking(api string) *Provider {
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

// problem says why p cannot be called, if it cannot.
func (p *Provider) problem() string {
	switch p.API {
	case APIEcho, APIOpenAICompletions, APIOpenAIResponses, APIAnthropic, APIOllama:
		return p.unusable
	}
	return fmt.Sprintf("pincer does not speak %q; use %q, %q, %q or %q", p.API, APIOpenAICompletions, APIOpenAIResponses, APIAnthropic, APIOllama)
}
