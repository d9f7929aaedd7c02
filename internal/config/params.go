package config

import (
	"cmp"
	"slices"
	"strings"

	"pincer/internal/support/json5"
)

// ModelParams are passed to the provider where set.
type ModelParams struct {
	Temperature *float64 `config:"temperature"`
	TopP        *float64 `config:"topP"`
	MaxTokens   int      `config:"maxTokens"`
	// NumCtx is Ollama's name for the context window.
	NumCtx int `config:"num_ctx"`
	// Thinking is the level for a turn that has not chosen one.
	Thinking string
	Cache    CacheRetention
}

// CacheRetention says how long a provider is asked to keep a prompt. Unset, it is short.
type CacheRetention string

// The retentions that differ from the default.
const (
	CacheNone CacheRetention = "none"
	CacheLong CacheRetention = "long"
)

func (p ModelParams) over(base ModelParams) ModelParams {
	return ModelParams{
		cmp.Or(p.Temperature, base.Temperature), cmp.Or(p.TopP, base.TopP), cmp.Or(p.MaxTokens, base.MaxTokens),
		cmp.Or(p.NumCtx, base.NumCtx), cmp.Or(p.Thinking, base.Thinking), cmp.Or(p.Cache, base.Cache),
	}
}

type paramKeys struct {
	ModelParams
	Level     raw[any]    `config:"thinking"`
	Retention raw[string] `config:"cacheRetention"`
	Template  raw[any]    `config:"chat_template_kwargs"`
	Body      raw[any]    `config:"extra_body"`
	CamelBody raw[any]    `config:"extraBody"`
}

// TemplateArguments is the key of a request under which a server's chat template gets its arguments.
const TemplateArguments = "chat_template_kwargs"

// params reads one "params" object into t.
func (l *loader) params(n *node, t *terms) {
	if n == nil {
		return
	}
	keys := read[paramKeys](l, n)
	t.params = keys.ModelParams
	t.params.Thinking = l.thinkingParam(keys.Level.node)
	t.params.Cache = CacheRetention(l.lenientChoice(keys.Retention.node, "none short long"))
	for _, m := range slices.Concat([]*node{keys.Template.node}, l.bodyFields(keys.CamelBody.node), l.bodyFields(keys.Body.node)) {
		if m == nil {
			continue
		}
		m.ignore()
		l.unresolved = nil
		t.extraBody = MergeBody(t.extraBody, map[string]any{m.key: l.freeValue(m, false)})
		if l.unresolved != nil {
			t.unmet = cannotMeet(m, "a variable in it is not set")
		}
	}
}

// bodyFields returns the members of an extra body that are sent as they are.
func (l *loader) bodyFields(n *node) (fields []*node) {
	if n != nil && !n.is(json5.Object) {
		n.ignore()
		l.warn(n, "this is not sent, because it is not an object")
	}
	for _, m := range n.fields() {
		_, isTerm := unsentTerms[termName(m.key)]
		switch {
		case isTerm || strings.EqualFold(m.key, "provider"): // terms deals with these
		case m.key == "messages" || m.key == "stream":
			m.read = true
			m.ignore()
			l.warn(m, "this is not sent, because pincer sets it for each request")
		default:
			m.read = true
			fields = append(fields, m)
		}
	}
	return fields
}

// MergeBody returns the keys of over on top of those of base. A template's arguments merge one by one.
func MergeBody(base, over map[string]any) map[string]any {
	merged := overlaid(base, over)
	earlier, _ := base[TemplateArguments].(map[string]any)
	if later, ok := over[TemplateArguments].(map[string]any); ok {
		merged[TemplateArguments] = overlaid(earlier, later)
	}
	return merged
}

// thinkingParam reads a level, a switch, or a provider's own form such as {type: "disabled"}.
func (l *loader) thinkingParam(n *node) string {
	if n.is(json5.Object) {
		n = n.get("type")
	}
	switch word := l.lenientChoice(n, strings.Join(ThinkingLevels, " ")+" on true enabled none false disabled"); word {
	case "on", "true", "enabled":
		return "medium"
	case "none", "false", "disabled":
		return "off"
	default:
		return word
	}
}

// lenientChoice returns the one of the words that n holds. Anything else is only warned of, since providers keep adding words.
func (l *loader) lenientChoice(n *node, words string) string {
	if n == nil {
		return ""
	}
	n.ignore()
	text, ok := l.expand(n)
	word, choices := strings.ToLower(strings.TrimSpace(text)), strings.Fields(words)
	if slices.Contains(choices, word) {
		return word
	}
	if ok {
		l.warn(n, "this is not acted on, because it is none of: %s", strings.Join(choices, ", "))
	}
	return ""
}
