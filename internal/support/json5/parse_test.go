package json5_test

import (
	"encoding/json"
	"fmt"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"pincer/internal/support/json5"
)

func mustParse(t *testing.T, src string) *json5.Node {
	t.Helper()
	n, err := json5.Parse("f", []byte(src))
	if err != nil {
		t.Fatalf("Parse: %v", err)
	}
	return n
}

func TestValues(t *testing.T) {
	tests := []struct{ name, src, wantJSON string }{
		{"keywords", `[null, true, false]`, `[null,true,false]`},
		{"empty containers", `[{}, []]`, `[{},[]]`},
		{"trailing commas", `{a: [1,],}`, `{"a":[1]}`},
		{"comments", "/**/{// one\na/* * / */:/*\n*/1}// end", `{"a":1}`},
		{"every line break ends a comment", "[//\r1,//\u20282,//\u20293]", `[1,2,3]`},
		{"comment marks in a string", `"//a/*b*/"`, `"//a/*b*/"`},
		{"white space", "\uFEFF\t\v\f\u00A0\u3000[\uFEFF1\u2003]\r\n", `[1]`},
		{"bare keys", `{$a: 1, _b2: 2, null: 3, 群組: 4, 𝒜: 5}`, `{"$a":1,"_b2":2,"null":3,"群組":4,"𝒜":5}`},
		{"marks in a bare key", "{e\u0301\u200D: 1}", "{\"e\u0301\u200D\":1}"},
		{"escapes in a bare key", `{\u0061\u0031: 1}`, `{"a1":1}`},
		{"quoted keys", `{'a-b': 1, "": 2}`, `{"":2,"a-b":1}`},
		{"numbers beyond JSON", `[Infinity, -Infinity, NaN, 1e999]`, `[null,null,null,null]`},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			got, err := json.Marshal(mustParse(t, tt.src).Any())
			if err != nil || string(got) != tt.wantJSON {
				t.Errorf("got %s, %v; want %s", got, err, tt.wantJSON)
			}
		})
	}
}

func TestStrings(t *testing.T) {
	for src, want := range map[string]string{
		`'a"b\'c'`:                      `a"b'c`,
		`"\b\f\n\r\t\v\0\\\/"`:          "\b\f\n\r\t\v\x00\\/",
		`"\x41\xe9\u00E9"`:              "Aéé",
		`"\+\d\🦀"`:                      "+d🦀",
		"'a\tb\u2028\uFFFD'":            "a\tb\u2028\uFFFD",
		"'a\\\nb\\\r\nc\\\rd\\\u2028e'": "abcde",
		`"\ud83e\udd80"`:                "🦀",
		"'\\ud83e\\\n\\udd80'":          "🦀",
		`"\ud83e\ud83e\udd80"`:          "\uFFFD🦀",
		`"\ud83e\u0041\udd80"`:          "\uFFFDA\uFFFD",
	} {
		if n := mustParse(t, src); n.Kind != json5.String || n.Text != want {
			t.Errorf("%q: got %v %q, want %q", src, n.Kind, n.Text, want)
		}
	}
}

func TestNumbers(t *testing.T) {
	long := strings.Repeat("9", 400)
	for src, want := range map[string]string{
		"0":                    "0",
		"-0":                   "-0",
		"+15555550123":         "15555550123",
		"1234567890123456789":  "1234567890123456789",
		long:                   long,
		"0x0A":                 "10",
		"-0XfF":                "-255",
		"0x100000000000000001": "295147905179352825857",
		".5":                   "0.5",
		"-5.":                  "-5",
		"5.e3":                 "5e3",
		"+1.50E-02":            "1.50E-02",
		"-1e999":               "-Infinity",
		"Infinity":             "Infinity",
		"+Infinity":            "Infinity",
		"-NaN":                 "NaN",
	} {
		if n := mustParse(t, src); n.Kind != json5.Number || n.Text != want {
			t.Errorf("%s: got %v %s, want %s", src, n.Kind, n.Text, want)
		}
	}
}

func TestPositionsAndSpans(t *testing.T) {
	const src = "\uFEFF{é: '🦀', b: 0x1,\r\n\t\"c\": [ ],\r/*\n*/d: null}"
	root := mustParse(t, src)
	got := []string{fmt.Sprintf("%v %d-%d", root.Pos, root.Start, root.End)}
	for _, m := range root.Members {
		v := m.Value
		got = append(got, fmt.Sprintf("%v %s|%v %s", m.KeyPos, src[m.KeyStart:v.Start], v.Pos, src[v.Start:v.End]))
	}
	want := []string{
		fmt.Sprintf("f:1:1 3-%d", len(src)),
		"f:1:2 é: |f:1:5 '🦀'",
		"f:1:10 b: |f:1:13 0x1",
		`f:2:2 "c": |f:2:7 [ ]`,
		"f:4:3 d: |f:4:6 null",
	}
	if diff := cmp.Diff(want, got); diff != "" {
		t.Error(diff)
	}
}

func TestRepeatedKeyKeepsFirstPlaceAndLastValue(t *testing.T) {
	const src = `{a: 1, b: 2, "a": 3}`
	var got []string
	for _, m := range mustParse(t, src).Members {
		got = append(got, src[m.KeyStart:m.Value.End])
	}
	if diff := cmp.Diff([]string{`"a": 3`, "b: 2"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestGet(t *testing.T) {
	root := mustParse(t, `{a: {b: true}, list: [1], nothing: null}`)
	if got := root.Get("a").Get("b").Any(); got != true {
		t.Errorf("a.b = %v", got)
	}
	if root.Get("nothing") == nil {
		t.Error("an explicit null counts as absent")
	}
	for _, n := range []*json5.Node{root.Get("x"), root.Get("x").Get("y"), root.Get("list").Get("0")} {
		if n != nil || n.Any() != nil {
			t.Errorf("got %v, want nil", n)
		}
	}
}

func TestKindsReadAsWords(t *testing.T) {
	var got []string
	for _, n := range mustParse(t, `[null, true, 1, "", [], {}]`).Items {
		got = append(got, n.Kind.String())
	}
	if diff := cmp.Diff([]string{"null", "a boolean", "a number", "a string", "a list", "an object"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestOnlyNestingCountsTowardsTheDepthLimit(t *testing.T) {
	deepest := strings.Repeat("[", 127) + strings.Repeat("]", 127)
	mustParse(t, "["+deepest+","+deepest+"]")
}

func wideObject(keys int) []byte {
	src := []byte("{")
	for i := range keys {
		src = fmt.Appendf(src, "k%d:%d,", i, i)
	}
	return append(src, '}')
}

func TestWideObject(t *testing.T) {
	root := mustParse(t, string(wideObject(100_000)))
	if last := root.Get("k99999"); len(root.Members) != 100_000 || last.Pos.Column != last.Start+1 {
		t.Errorf("got %d members, the last at %v", len(root.Members), last.Pos)
	}
}

func BenchmarkWideObject(b *testing.B) {
	for _, keys := range []int{1000, 10_000, 100_000} {
		b.Run(fmt.Sprint(keys), func(b *testing.B) {
			src := wideObject(keys)
			b.SetBytes(int64(len(src)))
			for b.Loop() {
				if _, err := json5.Parse("f", src); err != nil {
					b.Fatal(err)
				}
			}
		})
	}
}
