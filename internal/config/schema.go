package config

import (
	"cmp"
	"encoding/json"
	"reflect"
	"slices"
	"strings"

	"pincer/internal/channel"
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
	Default    any                `json:"default,omitempty"`
	// IsSecret marks a credential, which may be given as a reference.
	IsSecret bool `json:"writeOnly,omitempty"`

	own, twoForms bool
}

// Schema describes the keys that are acted on, from their declarations.
func (s Source) Schema() *Schema {
	l := s.newLoader()
	l.loadPlugins(nil)
	root := &Schema{Dialect: "https://json-schema.org/draft/2020-12/schema"}
	entry := root.at("agents.entries").others()
	root.at("agents").Properties["list"] = &Schema{Type: []string{"array"}, Items: entry}
	var accounts []*Schema
	for _, platform := range l.Catalog {
		block := root.at("channels." + platform.ID)
		block.describe(reflect.TypeFor[channelKeys](), plainKey, nil)
		for _, account := range []*Schema{block, block.at("accounts").others()} {
			account.describePlatform(platform)
			accounts = append(accounts, account)
		}
	}
	for _, d := range declarations {
		for _, place := range d.places {
			path, own := strings.CutSuffix(place, ",own")
			parents, scope := []*Schema{root}, strings.Split(strings.ReplaceAll(path, "?", ""), ".")
			if rest, ok := strings.CutPrefix(path, inAgent); ok {
				parents, path, scope = []*Schema{entry}, rest, []string{"agent"}
			} else if rest, ok := strings.CutPrefix(path, inAccount); ok {
				parents, path = accounts, rest
			}
			for _, parent := range parents {
				value := parent.at(path)
				value.own = value.own || own
				value.describe(d.typ, plainKey, scope)
			}
		}
	}
	return root
}

// TakesList reports whether the value at path is a list of names or ids.
func (s *Schema) TakesList(path json5.Path) bool {
	for _, step := range path {
		s = s.child(step)
	}
	return s != nil && s.Items != nil && s.Properties == nil && !s.twoForms
}

// IsOwn reports whether path leads through a key that is declared as pincer's own.
func (s *Schema) IsOwn(path json5.Path) bool {
	return s != nil && (s.own || len(path) > 0 && s.child(path[0]).IsOwn(path[1:]))
}

func (s *Schema) child(step json5.Step) *Schema {
	if s == nil {
		return nil
	}
	if s.Items != nil && step.Index() >= 0 {
		return s.Items
	}
	for name, property := range s.Properties {
		if strings.EqualFold(name, step.Key) {
			return property
		}
	}
	return s.Others
}

// describePlatform adds the keys of an account that depend on its platform.
func (s *Schema) describePlatform(platform *channel.Descriptor) {
	s.at("direct").others().describeRoom(roomKind{direct: true}, platform)
	s.at("groups").others().describeRoom(roomKind{}, platform)
	if platform.Plugin {
		s.at("settings").allow("object")
	} else if platform.NewSettings != nil {
		settings := reflect.ValueOf(platform.NewSettings())
		s.describe(settings.Type(), plainKey, nil)
		s.takeDefaults(reflect.Indirect(settings))
	}
}

// takeDefaults notes the values that an adapter's settings start with.
func (s *Schema) takeDefaults(settings reflect.Value) {
	for _, member := range layoutOf(settings.Type()).keys {
		switch property, value := s.Properties[member.name], settings.FieldByIndex(member.index); {
		case property == nil || value.IsZero():
		case value.Kind() == reflect.Struct:
			property.takeDefaults(value)
		default:
			property.Default = value.Interface()
		}
	}
}

func (s *Schema) describeRoom(kind roomKind, platform *channel.Descriptor) {
	s.describe(reflect.TypeFor[roomKeys](), plainKey, kind.scope(platform))
	if topics := s.Properties["topics"]; topics != nil {
		topics.others().describeRoom(roomKind{direct: kind.direct, topic: true}, platform)
	}
	if channels := s.Properties["channels"]; channels != nil {
		channels.others().describeRoom(roomKind{inGuild: true}, platform)
	}
}

// describe adds the forms that a value of type t may take. It mirrors decodeValue.
func (s *Schema) describe(t reflect.Type, k *key, scope []string) {
	switch special := reflect.New(t).Interface().(type) {
	case rawField:
		s.describe(special.valueType(), k, scope)
		return
	case interface{ forms() []reflect.Type }:
		s.twoForms = true
		for _, form := range special.forms() {
			s.describe(form, k, scope)
		}
		return
	}
	switch kind := t.Kind(); {
	case kind == reflect.Pointer:
		s.describe(t.Elem(), k, scope)
	case kind == reflect.Interface:
		s.allow(anyType...)
	case kind == reflect.Struct:
		s.allow("object")
		for _, member := range layoutOf(t).keys {
			if member.existsIn(scope) {
				property := s.at(member.name)
				property.own = property.own || member.own || slices.Contains(scope, member.ownIn)
				property.describe(member.typ, member, scope)
				property.setDefault(member.fallback)
			}
		}
	case kind == reflect.Map:
		s.others().describe(t.Elem(), k, scope)
	case kind == reflect.Slice:
		s.allow("array")
		s.Items = &Schema{}
		s.Items.describe(t.Elem(), k, scope)
		if s.Items.AnyOf == nil { // a lone value counts as a list of one
			s.describe(t.Elem(), k, scope)
		}
	case len(k.choices) > 0:
		form := &Schema{}
		for word := range strings.SplitSeq(strings.Join(k.choices, "|"), "|") {
			form.Enum = append(form.Enum, word)
			if word == "true" || word == "false" {
				form.Enum = append(form.Enum, word == "true")
			}
		}
		s.orVariable(form)
	case kind == reflect.String:
		s.allow("string", "number")
		if t == secretType && !k.file {
			s.IsSecret = true
			s.describe(reflect.TypeFor[secretRef](), plainKey, nil)
		}
	case kind == reflect.Bool:
		s.orVariable(&Schema{Type: []string{"boolean"}})
	case kind == reflect.Float64:
		s.orVariable(&Schema{Type: []string{"number"}})
	default:
		s.orVariable(&Schema{Type: []string{"integer"}})
	}
}

// setDefault takes the text of a `default` tag, if there is one.
func (s *Schema) setDefault(text string) {
	switch {
	case text == "":
	case s.AnyOf != nil && s.AnyOf[0].Type != nil: // a number or a switch
		s.Default = json.RawMessage(text)
	default:
		s.Default = text
	}
}

var anyType = []string{"object", "array", "string", "number", "boolean", "null"}

func (s *Schema) allow(types ...string) {
	for _, name := range types {
		if !slices.Contains(s.Type, name) {
			s.Type = append(s.Type, name)
		}
	}
}

// orVariable allows form, or text with a "${NAME}" that may expand to it.
func (s *Schema) orVariable(form *Schema) {
	s.AnyOf = []*Schema{form, {Type: []string{"string"}, Pattern: `\$\{`}}
}

// at returns the schema at a section's path, adding the objects on the way.
func (s *Schema) at(path string) *Schema {
	for name, optional := range steps(path) {
		s.allow("object")
		if s.Properties == nil {
			s.Properties = map[string]*Schema{}
		}
		s.Properties[name] = cmp.Or(s.Properties[name], &Schema{})
		s = s.Properties[name]
		if optional {
			s.allow(anyType...)
		}
	}
	return s
}

// others returns the schema of the members whose keys the user chooses.
func (s *Schema) others() *Schema {
	s.allow("object")
	s.Others = cmp.Or(s.Others, &Schema{})
	return s.Others
}
