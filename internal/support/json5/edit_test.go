package json5

import (
	"encoding/json"
	"reflect"
	"slices"
	"strings"
	"testing"

	"pgregory.net/rapid"

	"pincer/internal/support/property"
)

func TestEditsKeepTheLayout(t *testing.T) {
	for _, c := range []struct{ name, src, path, value, want string }{
		{"replace", "\uFEFF{a: 1, // one\r\n id: 1234567890123456789}", "a", "2", "\uFEFF{a: 2, // one\r\n id: 1234567890123456789}"},
		{"add after a comment", "{\r\n\ta: 1 // one\r\n}", "b.c", "[1]", "{\r\n\ta: 1, // one\r\n\tb: {\r\n\t\tc: [1]\r\n\t}\r\n}"},
		{"trailing comma", "{\n  a: 1,\n}", `["x.y"]`, "2", "{\n  a: 1,\n  \"x.y\": 2,\n}"},
		{"one line", "{ a: [1] }", "a[1]", "{b: 2}", "{ a: [1, { b: 2 }] }"},
		{"new file", "{}\n", "a[0]", "'<x>'", "{\n  \"a\": [\"<x>\"]\n}\n"},
		{"through null", "{a: null}", "a.b", "1", "{a: { b: 1 }}"},
		{"remove a line", "{\n  \"a\": 1, // one\n  \"b\": 2\n}", "b", "", "{\n  \"a\": 1 // one\n}"},
		{"remove beside a comment", "{\n  a: 1, // one\n  b: 2\n}", "a", "", "{\n  // one\n  b: 2\n}"},
		{"remove a repeated key", "{ a: 1, b: 2, a: 3 }", "a", "", "{ b: 2 }"},
		{"remove an item", "[1, 2, 3]", "[1]", "", "[1, 3]"},
	} {
		path, _ := ParsePath(c.path)
		got, err := Unset([]byte(c.src), path)
		if value, notValue := Parse("", []byte(c.value)); notValue == nil {
			got, err = Set([]byte(c.src), path, value)
		}
		if err != nil || string(got) != c.want {
			t.Errorf("%s: got %q, %v; want %q", c.name, got, err, c.want)
		}
	}
}

func TestSetRefusesAPathThatCannotExist(t *testing.T) {
	for text, want := range map[string]string{"a.b": "a is a number", "l[3]": "set l[1]", "l.x": "set l[1]", "m[2]": "set m[0]"} {
		path, _ := ParsePath(text)
		if _, err := Set([]byte("{a: 1, l: [1]}"), path, &Node{}); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", text, err, want)
		}
	}
	for _, text := range []string{"", "a.", "a..b", "a[", "a[]", "a]", `a["b]`, "a[0]b", "\xff"} {
		if path, err := ParsePath(text); err == nil {
			t.Errorf("%q gave the path %v", text, path)
		}
	}
}

func TestAnyPathReadsBack(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		var path Path
		for _, key := range rapid.SliceOfN(rapid.String(), 1, 4).Draw(t, "keys") {
			path = append(path, Step{Key: key}, Item(len(key)))
		}
		if got, err := ParsePath(path.String()); err != nil || !slices.Equal(got, path) {
			t.Fatalf("%s gave %v, %v", path, got, err)
		}
	})
}

// editedValue is what an edit should do, done to decoded JSON. A nil value removes.
func editedValue(old any, path Path, value *Node) any {
	if len(path) == 0 {
		return value.Any()
	}
	step, removes := path[0], value == nil && len(path) == 1
	list, isList := old.([]any)
	object, _ := old.(map[string]any)
	switch {
	case isList && removes:
		return slices.Delete(list, step.Index(), step.Index()+1)
	case isList || old == nil && step.IsIndex:
		if step.Index() == len(list) {
			list = append(list, nil)
		}
		list[step.Index()] = editedValue(list[step.Index()], path[1:], value)
		return list
	case removes:
		delete(object, step.Key)
		return object
	case object == nil:
		object = map[string]any{}
	}
	object[step.Key] = editedValue(object[step.Key], path[1:], value)
	return object
}

func checkEdit(t rapid.TB, src string, path Path, value *Node) {
	root, err := Parse("", []byte(src))
	if err != nil {
		return
	}
	old := root
	for _, step := range path {
		old = old.Child(step)
	}
	got, err := Unset([]byte(src), path)
	if value != nil {
		if got, err = Set([]byte(src), path, value); err != nil {
			return
		}
	}
	want := root.Any()
	if value != nil || old != nil {
		want = editedValue(want, path, value)
	}
	after, invalid := Parse("", got)
	if err != nil || invalid != nil || !reflect.DeepEqual(after.Any(), want) {
		t.Fatalf("editing %s in %q gave %q (%v, %v)", path, src, got, err, invalid)
	}
	if json.Valid([]byte(src)) && !json.Valid(got) && len(root.Members) > 0 {
		t.Fatalf("editing %s in %q gave %q, which is not JSON", path, src, got)
	}
	if (old == nil || value != nil && old.Kind < String) && strings.Count(string(got), "note") < strings.Count(src, "note") {
		t.Fatalf("editing %s in %q lost a comment: %q", path, src, got)
	}
}

func untidyText(t *rapid.T, depth int) string {
	gap := func() string {
		return rapid.SampledFrom([]string{"", "", " ", "\n  ", "\r\n", "// note, }\n", "/* note\n */", "//note\r"}).Draw(t, "gap")
	}
	kind := rapid.SampledFrom([]string{"{}", "{}", "[]", "1234567890123456789", `"${A}"`, "null"}).Draw(t, "kind")
	if len(kind) > 2 || depth == 0 {
		return kind
	}
	var entries []string
	for range rapid.IntRange(0, 3).Draw(t, "entries") {
		entry := gap() + untidyText(t, depth-1) + gap()
		if kind == "{}" {
			entry = gap() + rapid.SampledFrom([]string{"a:", `"a":`, `"b":`}).Draw(t, "key") + entry
		}
		entries = append(entries, entry)
	}
	if len(entries) > 0 && rapid.Bool().Draw(t, "trailing comma") {
		entries = append(entries, "")
	}
	return kind[:1] + strings.Join(entries, ",") + gap() + kind[1:]
}

func TestAnEditChangesOnlyItsValue(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		path := rapid.SliceOfN(rapid.SampledFrom([]Step{{Key: "a"}, {Key: "b"}, Item(0), Item(1)}), 1, 3).Draw(t, "path")
		src := untidyText(t, 3)
		value, _ := Parse("", []byte(untidyText(t, 2)))
		checkEdit(t, src, path, value)
		checkEdit(t, src, path, nil)
	})
}

func FuzzEdit(f *testing.F) {
	f.Add("{\n a: [1, 2,], // note\n 'b': {}\n}", "a[2]", "{c: 'd'}")
	f.Add("{a: 1 /* note */ , a: {b: 2}}", "a", "")
	f.Fuzz(func(t *testing.T, src, pathText, valueText string) {
		value, _ := Parse("", []byte(valueText))
		if path, err := ParsePath(pathText); err == nil && len(src+valueText) < maxDepth && !strings.ContainsAny(valueText, "INe") {
			checkEdit(t, src, path, value)
		}
	})
}
