package json5_test

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"strings"
	"testing"
	"unicode/utf16"
	"unicode/utf8"

	"pgregory.net/rapid"

	"pincer/internal/support/json5"
	"pincer/internal/support/property"
)

func TestRoundTrip(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		want, src := drawValue(t, 3)
		src = drawBlank(t) + src + drawBlank(t)
		root, err := json5.Parse("f", []byte(src))
		if err != nil {
			t.Fatalf("%q: %v", src, err)
		}
		if got := root.Any(); !reflect.DeepEqual(got, want) {
			t.Fatalf("%q: got %#v, want %#v", src, got, want)
		}
		checkSpans(t, []byte(src), root)
	})
}

// drawValue returns a value and one of the ways to write it.
func drawValue(t *rapid.T, depth int) (value any, src string) {
	kinds := []json5.Kind{json5.Object, json5.Array, json5.String, json5.Number, json5.Bool, json5.Null}
	if depth == 0 {
		kinds = kinds[2:]
	}
	switch rapid.SampledFrom(kinds).Draw(t, "kind") {
	case json5.Object:
		members := map[string]any{}
		return members, "{" + drawEntries(t, func() (src string) {
			key, keySrc := drawKey(t)
			members[key], src = drawValue(t, depth-1)
			return keySrc + drawBlank(t) + ":" + drawBlank(t) + src
		}) + "}"
	case json5.Array:
		items := []any{}
		entries := drawEntries(t, func() string {
			item, src := drawValue(t, depth-1)
			items = append(items, item)
			return src
		})
		return items, "[" + entries + "]"
	case json5.String:
		return drawString(t)
	case json5.Number:
		n := rapid.Int64().Draw(t, "number")
		format := rapid.SampledFrom([]string{"%d", "%+d", "%#x", "%+#X"}).Draw(t, "format")
		return json.Number(strconv.FormatInt(n, 10)), fmt.Sprintf(format, n)
	case json5.Bool:
		b := rapid.Bool().Draw(t, "bool")
		return b, strconv.FormatBool(b)
	}
	return nil, "null"
}

func drawEntries(t *rapid.T, drawEntry func() string) string {
	var entries []string
	for range rapid.IntRange(0, 4).Draw(t, "entries") {
		entries = append(entries, drawBlank(t)+drawEntry()+drawBlank(t))
	}
	if rapid.Bool().Draw(t, "trailing comma") {
		entries = append(entries, drawBlank(t))
	}
	return strings.Join(entries, ",")
}

func drawKey(t *rapid.T) (key, src string) {
	if rapid.Bool().Draw(t, "bare") {
		key = rapid.StringMatching(`[a$_é群][a0_]?`).Draw(t, "key")
		return key, key
	}
	return drawString(t)
}

func drawString(t *rapid.T) (value, src string) {
	value = rapid.String().Draw(t, "string")
	quote := rapid.SampledFrom([]string{`"`, "'"}).Draw(t, "quote")
	text := []byte(quote)
	for _, r := range value {
		if !strings.ContainsRune(quote+"\\\n\r", r) && rapid.Bool().Draw(t, "literal") {
			text = utf8.AppendRune(text, r)
			continue
		}
		for _, unit := range utf16.AppendRune(nil, r) {
			text = fmt.Appendf(text, `\u%04x`, unit)
		}
	}
	return value, string(text) + quote
}

func drawBlank(t *rapid.T) string {
	return rapid.SampledFrom([]string{"", " ", "\n", "\r\n", "\r", "\uFEFF", "/* é, */", "// }\n"}).Draw(t, "blank")
}

// checkSpans checks that the span of every node holds exactly that value.
func checkSpans(t rapid.TB, src []byte, n *json5.Node) {
	span := src[n.Start:n.End]
	alone, err := json5.Parse("f", span)
	if err != nil || alone.End-alone.Start != len(span) || !reflect.DeepEqual(alone.Any(), n.Any()) {
		t.Fatalf("span %q does not hold %v: %v", span, n.Any(), err)
	}
	for _, item := range n.Items {
		checkSpans(t, src, item)
	}
	for _, m := range n.Members {
		checkSpans(t, src, m.Value)
	}
}

func FuzzParse(f *testing.F) {
	f.Add([]byte("\uFEFF{a: [1, -.5e3, 0xF, NaN], // c\r\n 'b': \"\\ud83e\\udd80\\\n\", /**/ \\u0063: null,}"))
	f.Add([]byte(`{"a": [true, 1.5, "\n"], "a": {}}`))
	f.Add([]byte(`{a: “x”`))
	f.Fuzz(func(t *testing.T, src []byte) {
		root, err := json5.Parse("f", src)
		if err != nil {
			if e, ok := errors.AsType[*json5.SyntaxError](err); !ok || e.Pos.Line < 1 || e.Pos.Column < 1 {
				t.Fatalf("malformed error %#v", err)
			}
			shallow := bytes.Count(src, []byte("["))+bytes.Count(src, []byte("{")) <= 128
			if shallow && utf8.Valid(src) && json.Valid(src) {
				t.Fatalf("valid JSON was refused: %v", err)
			}
			return
		}
		checkSpans(t, src, root)
		if _, err := json.Marshal(root.Any()); err != nil {
			t.Fatalf("the value cannot be written as JSON: %v", err)
		}
	})
}
