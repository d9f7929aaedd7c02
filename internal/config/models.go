package config

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"
	"strings"
)

const (
	defaultContextWindow = 128_000
	// defaultLocalWindow is smaller, because Ollama sets memory aside for all of it.
	defaultLocalWindow = 32_768
)

// A Model is a reference resolved against the providers.
type Model struct {
	Provider *Provider
	ID       string
	// ContextWindow and MaxTokens count tokens. MaxTokens is 0 if unknown.
	ContextWindow, MaxTokens int
	Images                   bool
	Params                   ModelParams
	// Routing, if set, is OpenRouter's "provider" object.
	Routing json.RawMessage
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
	terms     []terms                // the later override the earlier
}

// Find resolves "provider/model", an alias, or a model id that only one provider has.
func (m Models) Find(ref string) (Model, error) {
	ref = m.qualify(strings.TrimSpace(ref))
	providerID, id, _ := strings.Cut(ref, "/")
	provider := m.providers[strings.ToLower(providerID)]
	switch {
	case id == "":
		return Model{}, withRemedy(fmt.Sprintf("%q is no alias or known model", ref), "write it as provider/model")
	case provider == nil:
		return Model{}, withRemedy(fmt.Sprintf("there is no provider %q", providerID), "give its baseUrl and apiKey under models.providers.%s", providerID)
	}
	keys, declared := provider.models[id]
	if keys.API != "" {
		provider = provider.withAPI(keys.API)
	}
	if err := provider.check(); err != nil {
		return Model{}, fmt.Errorf("provider %q cannot be used: %w", provider.ID, err)
	}
	routing, err := m.settle(provider, id)
	if err != nil {
		return Model{}, fmt.Errorf("model %q is off: %w", ref, err)
	}
	known := familyOf(provider, id)
	model := Model{
		Provider: provider, ID: id, Routing: routing, Declared: declared, Adaptive: known.adaptive, NoTools: isFalse(keys.Compat.Tools),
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

type modelsKeys struct {
	Mode      string                       `config:"mode" oneof:"merge replace"`
	Providers raw[map[string]providerKeys] `config:"providers"`
}

var (
	modelsSection        = declare[modelsKeys]("models")
	allowedModelsSection = declare[[]string]("agents.defaults.modelPolicy.allow", inAgent+".modelPolicy.allow")
)

func (l *loader) models(choices map[string]modelChoice) Models {
	models := Models{choices: choices, allowed: allowedModelsSection.read(l), providers: map[string]*Provider{
		"echo": {ID: "echo", API: APIEcho, Silence: read[Provider](l).Silence, models: map[string]modelKeys{"echo": {}}},
	}}
	keys := modelsSection.read(l)
	general, specific := l.agentTerms(agentDefaultsSection.node(l))
	models.terms = []terms{general}
	for _, n := range l.object(keys.Providers.node).entries() {
		id := strings.ToLower(strings.TrimSpace(n.key))
		models.providers[id] = l.provider(id, n)
		models.terms = append(models.terms, l.providerTerms(id, n)...)
	}
	models.terms = slices.DeleteFunc(append(models.terms, specific...), terms.isEmpty)
	for _, builtin := range builtinProviders {
		if models.providers[builtin.id] == nil && keys.Mode != "replace" {
			models.providers[builtin.id] = l.provider(builtin.id, nil)
		}
	}
	for i, ref := range models.allowed {
		models.allowed[i] = models.qualify(strings.TrimSpace(ref))
	}
	return models
}
