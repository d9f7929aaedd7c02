package config

import (
	"fmt"
	"math"
	"reflect"
	"slices"
	"strconv"
	"strings"

	"pincer/internal/support/json5"
	"pincer/internal/support/secret"
)

// maxInt keeps a count of seconds from overflowing when it becomes a duration.
const maxInt = math.MaxInt32

var secretType = reflect.TypeFor[secret.Value]()

// decode fills *target from n, leaving alone whatever n does not mention, so
// that one target can take several layers. Struct tags are those described at
// channel.Settings, and `oneof:"a b"` for a string. Whole numbers cannot be
// negative. A *node field takes the value unread.
func (l *loader) decode(n *node, target any) {
	l.decodeValue(n, reflect.ValueOf(target).Elem(), "")
}

func (l *loader) decodePositive(n *node, target *int) {
	l.decode(n, target)
	if n != nil && *target < 1 {
		l.fail(n, "must be at least 1")
	}
}

func (l *loader) decodeValue(n *node, v reflect.Value, tag reflect.StructTag) {
	if n == nil {
		return
	}
	switch {
	case v.Type() == reflect.TypeFor[*node]():
		v.Set(reflect.ValueOf(n))
	case v.Kind() == reflect.Pointer:
		fresh := reflect.New(v.Type().Elem()) // an inherited value may be shared
		if !v.IsNil() {
			fresh.Elem().Set(v.Elem())
		}
		l.decodeValue(n, fresh.Elem(), tag)
		v.Set(fresh)
	case (hasOption(tag, "file") || hasOption(tag, "path")) && v.Kind() == reflect.String:
		v.SetString(l.fromPath(n, hasOption(tag, "file")))
	case v.Type() == secretType:
		v.SetString(string(l.secret(n)))
	case v.Kind() == reflect.Struct:
		n = l.object(n)
		for field, value := range v.Fields() {
			if key := keyOf(field); key != "" {
				l.decodeValue(n.get(key), value, field.Tag)
			}
		}
	case v.Kind() == reflect.Map:
		v.Set(reflect.MakeMap(v.Type()))
		for _, m := range l.object(n).entries() {
			element := reflect.New(v.Type().Elem()).Elem()
			l.decodeValue(m, element, tag)
			v.SetMapIndex(reflect.ValueOf(m.key), element)
		}
	case v.Kind() == reflect.Slice:
		items := asList(n)
		v.Set(reflect.MakeSlice(v.Type(), len(items), len(items)))
		for i, item := range items {
			l.decodeValue(item, v.Index(i), tag)
		}
	default:
		if text, ok := l.text(n); ok {
			l.setScalar(n, v, text, tag)
		} else if v.Kind() == reflect.String && tag.Get("oneof") == "" {
			v.SetString(text)
		}
	}
}

func keyOf(field reflect.StructField) string {
	key, _, _ := strings.Cut(field.Tag.Get("config"), ",")
	return key
}

func hasOption(tag reflect.StructTag, option string) bool {
	_, options, _ := strings.Cut(tag.Get("config"), ",")
	return strings.Contains(options, option)
}

// setScalar parses text, so that "${PORT}" can stand for a number or a switch.
func (l *loader) setScalar(n *node, v reflect.Value, text string, tag reflect.StructTag) {
	word := strings.ToLower(strings.TrimSpace(text))
	switch choices := strings.Fields(tag.Get("oneof")); {
	case len(choices) > 0:
		if i := slices.IndexFunc(choices, func(c string) bool { return strings.EqualFold(c, word) }); i >= 0 {
			v.SetString(choices[i])
		} else {
			l.report(n, Fatal, fmt.Sprintf("%q is not one of: %s", n.text, strings.Join(choices, ", ")), nearest(word, choices))
		}
	case v.Kind() == reflect.String:
		v.SetString(text)
	case v.Kind() == reflect.Bool:
		if word != "true" && word != "false" {
			l.fail(n, "must be true or false")
		}
		v.SetBool(word == "true")
	case v.CanFloat():
		number, err := strconv.ParseFloat(word, 64)
		if err != nil || math.IsNaN(number) || math.IsInf(number, 0) {
			l.fail(n, "must be a number")
		}
		v.SetFloat(number)
	default:
		number, err := strconv.ParseFloat(word, 64)
		if err != nil || number != math.Trunc(number) || number < 0 || number > maxInt {
			l.fail(n, "must be a whole number from 0 to %d", maxInt)
			return
		}
		v.SetInt(int64(number))
	}
}

// text returns a single value as text, with variables expanded. A number
// keeps every digit, so an unquoted id is safe.
func (l *loader) text(n *node) (string, bool) {
	if n.is(json5.Object) || n.is(json5.Array) || n.is(json5.Null) {
		l.fail(n, "must be a single value, not %v", n.kind)
		n.ignore()
		return "", false
	}
	if whole, fraction, _ := strings.Cut(n.text, "."); n.is(json5.Number) && strings.Trim(fraction, "0") == "" {
		return whole, true // some programs write the id 111 as 111.0
	}
	return l.expand(n)
}

// object returns n if it is an object, and otherwise reports it and returns nil.
func (l *loader) object(n *node) *node {
	if n == nil || n.is(json5.Object) {
		return n
	}
	l.fail(n, "must be an object { ... }, not %v", n.kind)
	n.ignore()
	return nil
}

// fromPath returns the absolute path that n names or, if contents is set, the
// credential in that file.
func (l *loader) fromPath(n *node, contents bool) string {
	path, ok := l.text(n)
	if !ok || strings.TrimSpace(path) == "" {
		return ""
	}
	if !contents {
		return l.Paths.Abs(path)
	}
	data, err := l.readFile(l.Paths.Abs(path))
	switch {
	case err != nil && !strings.ContainsAny(path, `/\`):
		// This may be the credential itself, under the wrong key, so it is not repeated.
		l.spoil(n, fmt.Errorf("no file of this name can be read in %s; this key takes a path", l.Paths.Work))
	case err != nil:
		l.spoil(n, err)
	case strings.TrimSpace(string(data)) == "":
		l.spoil(n, fmt.Errorf("%s is empty", l.Paths.Abs(path)))
	}
	return string(l.keep(string(data)))
}

// decodeEnv fills the fields of a struct that are tagged `env:"NAME"`.
func (l *loader) decodeEnv(v reflect.Value) {
	for field, value := range v.Fields() {
		name := field.Tag.Get("env")
		if value.Kind() == reflect.Struct {
			l.decodeEnv(value)
		}
		if name == "" || l.getenv(name) == "" {
			continue
		}
		n := &node{kind: json5.String, text: "${" + name + "}", path: name}
		if value.Kind() == reflect.Slice {
			n.kind = json5.Array
			for item := range strings.SplitSeq(l.getenv(name), ",") {
				if item = strings.TrimSpace(item); item != "" {
					n.items = append(n.items, &node{kind: json5.String, text: item, path: name})
				}
			}
		}
		l.decodeValue(n, value, field.Tag)
	}
}

func containsFold(list []string, s string) bool {
	return slices.ContainsFunc(list, func(item string) bool { return strings.EqualFold(item, s) })
}

// decodeChoice reads one of a space-separated list of words.
func (l *loader) decodeChoice(n *node, target *string, choices string) {
	l.decodeValue(n, reflect.ValueOf(target).Elem(), reflect.StructTag(`oneof:"`+choices+`"`))
}
