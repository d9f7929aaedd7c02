package config

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"pincer/internal/support/json5"
)

// terms say where a model's requests may go and how they are paid for. A model
// whose terms pincer cannot meet is not called.
type terms struct {
	// provider and model are those that the terms are about. Empty means any.
	provider, model string
	// routing is OpenRouter's "provider" object.
	routing     map[string]any
	routingPath string
	// runtime is the program that is to run the model, if one is named.
	runtime, runtimePath string
	unmet                error
	// params and extraBody restrict nothing, but are set in the same places and merge in the same order.
	params    ModelParams
	extraBody map[string]any
}

// ownRuntimes are the values of agentRuntime that mean calling the provider's API.
var ownRuntimes = []string{"", "auto", "default", "openclaw", "pi"}

// unsentTerms are the request parameters about storage, place and price that
// pincer does not send, each with the values that restrict nothing.
var unsentTerms = map[string][]string{
	"servicetier": {"auto", "default", "priority"}, "inferencegeo": {"global"}, "store": {"true"}, "provideroptions": nil, "zdr": {"false"},
}

func termName(key string) string { return strings.ToLower(strings.ReplaceAll(key, "_", "")) }

// take is n.at, except that it marks nothing unless the whole path is there.
func (n *node) take(keys ...string) *node {
	found := n
	for _, key := range keys {
		found = found.peek(key)
	}
	if found == nil {
		return nil
	}
	return n.at(keys...)
}

// providerTerms reads the terms of a provider and then of its models.
func (l *loader) providerTerms(id string, n *node) []terms {
	own := l.terms(n, id, "")
	if auth := n.peek("auth"); auth.is(json5.String) && auth.text != "api-key" && n.peek("apiKey") == nil {
		own.unmet = cannotMeet(n.get("auth"), "pincer signs in only with an API key, which is billed by use")
	}
	proxy := n.take("request", "proxy")
	if proxy != nil && read[string](l, proxy.get("mode")) != "env-proxy" {
		own.unmet = cannotMeet(proxy, "pincer takes a proxy only from HTTPS_PROXY")
	}
	all := []terms{own}
	for _, model := range asList(n.peek("models")) {
		all = append(all, l.terms(model, id, read[string](l, model.peek("id"))))
	}
	return all
}

// agentTerms reads the terms in agents.defaults or in an agent's entry: those
// about every model, and those in its "models", the wildcards first.
func (l *loader) agentTerms(n *node) (general terms, specific []terms) {
	for _, entry := range n.peek("models").fields() {
		provider, model, _ := strings.Cut(entry.key, "/")
		t := l.terms(entry, strings.ToLower(provider), strings.TrimSuffix(model, Wildcard))
		if !t.isEmpty() {
			n.at("models", entry.key)
			specific = append(specific, t)
		}
	}
	slices.SortStableFunc(specific, func(a, b terms) int { return len(a.model) - len(b.model) })
	return l.terms(n, "", ""), specific
}

func (t terms) isEmpty() bool {
	return t.routing == nil && t.runtime == "" && t.unmet == nil && t.params == ModelParams{} && t.extraBody == nil
}

// terms reads the terms in one object of the config.
func (l *loader) terms(n *node, provider, model string) terms {
	t := terms{provider: provider, model: model}
	if runtime := n.take("agentRuntime"); runtime != nil {
		runtime.ignore()
		t.runtimePath = runtime.path
		if runtime.is(json5.Object) {
			runtime = runtime.get("id")
		}
		t.runtime = strings.ToLower(read[string](l, runtime))
	}
	for _, routing := range []*node{
		n.take("compat", "openRouterRouting"), n.take("params", "provider"), n.take("params", "extra_body", "provider"), n.take("params", "extraBody", "provider"),
	} {
		if routing == nil {
			continue
		}
		routing.ignore()
		l.unresolved = nil
		values, isObject := l.freeValue(routing, false).(map[string]any)
		if !isObject || l.unresolved != nil {
			t.unmet = cannotMeet(routing, "it must be an object whose variables are set")
		}
		t.routing, t.routingPath = overlaid(t.routing, values), routing.path
	}
	l.params(n.take("params"), &t)
	params := n.peek("params")
	for _, m := range slices.Concat(params.fields(), params.peek("extra_body").fields(), params.peek("extraBody").fields()) {
		harmless, isTerm := unsentTerms[termName(m.key)]
		if isTerm && !m.is(json5.Null) && !containsFold(harmless, m.text) {
			t.unmet = cannotMeet(m, "pincer does not send this parameter")
		}
	}
	if routing := n.take("compat", "vercelGatewayRouting"); routing != nil {
		t.unmet = cannotMeet(routing, "pincer does not send this parameter")
	}
	if miss := cmp.Or(params.nearMiss("provider"), n.nearMiss("agentRuntime")); miss != nil && !miss.is(json5.Null) {
		t.unmet = cannotMeet(miss, "it seems to be mistyped")
	}
	return t
}

func overlaid(base, over map[string]any) map[string]any {
	merged := map[string]any{}
	maps.Copy(merged, base)
	maps.Copy(merged, over)
	return merged
}

func cannotMeet(n *node, reason string) error { return unmetAt(n.path, reason) }

func unmetAt(path, reason string) error {
	return withRemedy(fmt.Sprintf("%s cannot be honoured: %s", path, reason), "remove that key to use the model without it, or choose another model")
}

// For returns the models with an agent's own terms over the shared ones.
func (m Models) For(agent *Agent) Models {
	if len(agent.terms) > 0 {
		m.terms = slices.Concat(m.terms, agent.terms)
	}
	return m
}

// concern reports whether the terms are about a model, under any of its names.
func (t terms) concern(models Models, p *Provider, id string) bool {
	if t.provider != "" && t.provider != p.ID && models.provider(t.provider) != models.providers[p.ID] {
		return false
	}
	return t.model == "" || p.modelID(t.model) == id
}

// settle returns what a model's terms come to, or why they cannot be met.
func (m Models) settle(p *Provider, id string) (sum terms, _ error) {
	dialect := p.vendor.dialect
	for _, t := range m.terms {
		if p.API == APIEcho || !t.concern(m, p, id) {
			continue
		}
		if t.unmet != nil {
			return sum, t.unmet
		}
		// What is set for every model is about those that it could apply to.
		if t.runtime != "" && (t.provider != "" || t.runtime == dialect.runtime) {
			sum.runtime, sum.runtimePath = t.runtime, t.runtimePath
		}
		if len(t.routing) > 0 && (t.provider != "" || dialect.Routes) {
			sum.routing, sum.routingPath = overlaid(sum.routing, t.routing), t.routingPath
		}
		sum.params = t.params.over(sum.params)
		if t.extraBody != nil && p.API == APIOpenAICompletions {
			sum.extraBody = MergeBody(sum.extraBody, t.extraBody)
		}
	}
	switch {
	case !slices.Contains(ownRuntimes, sum.runtime):
		return sum, unmetAt(sum.runtimePath, fmt.Sprintf("pincer cannot run %q, and an API key is billed by use", sum.runtime))
	case sum.routing != nil && (!dialect.Routes || p.API != APIOpenAICompletions):
		return sum, unmetAt(sum.routingPath, "routing is sent only to the provider openrouter, over chat completions")
	}
	return sum, nil
}

// warnOfOwnTerms names the models that only an agent's own terms switch off.
func (l *loader) warnOfOwnTerms(entry *node, agent *Agent, cfg *Config) {
	if len(agent.terms) == 0 {
		return
	}
	for _, ref := range agent.Models {
		_, shared := cfg.Models.Find(ref)
		if _, err := cfg.Models.For(agent).Find(ref); err != nil && shared == nil {
			l.warn(entry, "%w", err)
		}
	}
}
