package config

import (
	"os"
	"slices"
	"strings"

	"pincer/internal/support/json5"
)

// A Schema is a JSON Schema. It allows keys that it does not list, as the loader does.
type Schema struct {
	Dialect    string             `json:"$schema,omitempty"`
	Type       []string           `json:"type,omitempty"`
	Enum       []any              `json:"enum,omitempty"`
	Pattern    string             `json:"pattern,omitempty"`
	Properties map[string]*Schema `json:"properties,omitempty"`
	Others     *Schema            `json:"additionalProperties,omitempty"`
	Items      *Schema            `json:"items,omitempty"`
	AnyOf      []*Schema          `json:"anyOf,omitempty"`
}

// Schema describes the keys that are acted on. It learns them by loading trial
// configs and watching what the loader looks for and what it complains of.
func (s Source) Schema() *Schema {
	schema := s.forTrials().describe(nil)
	schema.Dialect = "https://json-schema.org/draft/2020-12/schema"
	agents := schema.Properties["agents"].Properties
	agents["list"] = &Schema{Type: []string{"array"}, Items: agents["entries"].Others}
	return schema
}

// TakesList reports whether the value at path is a list of names or ids. An agent is named as agents.entries.<id>.
func (s Source) TakesList(path json5.Path) bool {
	if len(path) == 0 {
		return false
	}
	var keys []string
	for _, step := range path {
		if keys = append(keys, step.Key); step.IsIndex {
			keys[len(keys)-1] = anyItem
		}
	}
	// Trials misjudge these: the loader forgives a list of primaries, and checks owners in its own words.
	switch last := path[len(path)-1]; {
	case last.Key == "primary" || last.Index() >= 0 && s.TakesList(path[:len(path)-1]):
		return false
	case last.Key == "ownerAllowFrom":
		return true
	}
	forms := s.forTrials().describe(keys).AnyOf
	return !slices.ContainsFunc(forms, func(form *Schema) bool { return form.Properties != nil }) &&
		slices.ContainsFunc(forms, func(form *Schema) bool { return form.Items != nil && slices.Contains(form.Items.Type, "string") })
}

func (s Source) forTrials() Source {
	s.Paths = Paths{Home: os.DevNull, State: os.DevNull, Config: os.DevNull, Work: os.DevNull}
	s.LookupEnv, s.SkipCommands = func(string) (string, bool) { return "", false }, true
	return s
}

// In the path of a trial, these stand for a key of the user's choice and for a list's item.
const (
	anyKey  = "zzzzzz"
	anyItem = "[]"
)

const maxSchemaDepth = 12

// try loads a config that holds only value, at path, and returns the loader's complaints of it.
func (s Source) try(path []string, value *node) string {
	value.path = anyKey
	root := value
	for _, key := range slices.Backward(path) {
		parent := &node{kind: json5.Object}
		if key == anyItem {
			parent.kind, parent.items = json5.Array, []*node{root}
		} else {
			parent.put(key, root)
		}
		root = parent
	}
	l := s.newLoader()
	l.build(root)
	var complaints strings.Builder
	for _, p := range l.problems {
		if p.Path == anyKey && p.Severity == Fatal {
			complaints.WriteString(p.Message + "\n")
		}
	}
	return complaints.String()
}

// describe returns the forms that the value at path may take.
func (s Source) describe(path []string) *Schema {
	if len(path) > maxSchemaDepth {
		return &Schema{}
	}
	object := s.describeObject(path)
	if len(path) == 0 {
		return object
	}
	forms := []*Schema{object, s.describeScalar(path, object != nil)}
	if item := append(slices.Clip(path), anyItem); path[len(path)-1] != anyItem && !strings.Contains(s.try(path, &node{kind: json5.Array}), "not a list") {
		if items := s.describe(item); items.Type != nil || items.AnyOf != nil {
			forms = append(forms, &Schema{Type: []string{"array"}, Items: items})
			if items.Properties != nil { // a lone object counts as a list of one, but nobody need be told
				forms[0] = nil
			}
		}
	}
	if forms = slices.DeleteFunc(forms, func(form *Schema) bool { return form == nil }); len(forms) == 1 {
		return forms[0]
	}
	return &Schema{AnyOf: forms}
}

func (s Source) describeObject(path []string) *Schema {
	chosen := &node{kind: json5.Object, key: anyKey}
	trial := &node{kind: json5.Object, members: []*node{chosen}}
	if strings.Contains(s.try(path, trial), "not an object") || len(trial.wanted) == 0 && !chosen.read {
		return nil
	}
	schema := &Schema{Type: []string{"object"}, Properties: map[string]*Schema{}}
	for _, key := range trial.wanted {
		schema.Properties[key] = s.describe(append(slices.Clip(path), key))
	}
	if chosen.read {
		schema.Others = s.describe(append(slices.Clip(path), anyKey))
	}
	return schema
}

// describeScalar returns nil where the loader refuses a single value, or is not seen to read one.
func (s Source) describeScalar(path []string, takesObject bool) *Schema {
	complaint := s.try(path, &node{kind: json5.String, text: anyKey})
	orReference := func(form *Schema) *Schema {
		return &Schema{AnyOf: []*Schema{form, {Type: []string{"string"}, Pattern: `\$\{`}}}
	}
	switch _, choices, isChoice := strings.Cut(complaint, "is not one of: "); {
	case strings.Contains(complaint, "must be an object"):
		return nil
	case strings.Contains(complaint, "must be true or false"):
		return orReference(&Schema{Type: []string{"boolean"}})
	case strings.Contains(complaint, "must be a whole number"):
		return orReference(&Schema{Type: []string{"integer"}})
	case strings.Contains(complaint, "must be a number"):
		return orReference(&Schema{Type: []string{"number"}})
	case isChoice:
		choices, _, _ = strings.Cut(choices, "\n")
		form := &Schema{}
		for choice := range strings.SplitSeq(choices, ", ") {
			if form.Enum = append(form.Enum, choice); choice == "true" || choice == "false" {
				form.Enum = append(form.Enum, choice == "true")
			}
		}
		return orReference(form)
	}
	if takesObject || strings.Contains(s.try(path, &node{kind: json5.Object}), "must be a single value") {
		return &Schema{Type: []string{"string", "number"}}
	}
	return nil
}
