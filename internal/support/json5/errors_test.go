package json5_test

import (
	"errors"
	"strings"
	"testing"

	"pincer/internal/support/json5"
)

func TestErrorsNamePlaceAndCause(t *testing.T) {
	tests := []struct{ name, src, at, want string }{
		{"empty", "", "1:1", "write {}"},
		{"only a comment", "// x\n", "2:1", "holds no value"},
		{"no comma in an object", "{\n a: 1\n b: 2\n}", "3:2", "comma is missing"},
		{"no comma in a list", `["a" "b"]`, "1:6", "comma is missing"},
		{"semicolon", `{a: "x";}`, "1:8", "separate entries with commas"},
		{"two commas in an object", `{a: 1,,}`, "1:7", "comma too many"},
		{"two commas in a list", `[1,,]`, "1:4", "value is missing"},
		{"no value", `{a: }`, "1:5", "value is missing"},
		{"no key", `{{}}`, "1:2", "key is missing"},
		{"equals sign", `{a=1}`, "1:3", "colon is missing"},
		{"hyphen in a key", `{a-b: 1}`, "1:3", "put the key in quotes"},
		{"number as a key", `{-100: 1}`, "1:2", "put the key in quotes"},
		{"escaped hyphen in a key", `{a\u002d: 1}`, "1:3", "put the key in quotes"},
		{"unclosed object", "{\n a: {\n  b: 1,", "3:8", "an object opened at line 2, column 5 is not closed; add '}'"},
		{"end after a key", "{a", "1:3", "opened at line 1, column 1"},
		{"end after a colon", "{a:", "1:4", "opened at line 1, column 1"},
		{"wrong bracket", `{a: [1}`, "1:7", "a list opened at line 1, column 5 is not closed; add ']'"},
		{"key in a list", `{a: [1, "b": 2}`, "1:12", "a list opened at line 1, column 5"},
		{"extra brace", "{a: 1},\n}", "1:7", "closed at line 1, column 6"},
		{"no braces", "a: 1", "1:1", "between { and }"},
		{"no braces, quoted key", `"a": 1`, "1:4", "between { and }"},
		{"unclosed string", "{a: 'x,\nb: 1}", "1:5", "add the closing quote"},
		{"end after a backslash", `"x\`, "1:1", "not closed"},
		{"path that ends in a backslash", `{a: "C:\"}`, "1:5", "write two"},
		{"quote in a string", `{a: 'it's'}`, "1:9", "backslash before a quote"},
		{"unclosed comment", "{} /* x", "1:4", "end it with */"},
		{"hash comment", "{\n# x\n}", "2:1", "use //"},
		{"curly value", `{a: “x”}`, "1:5", "curly quote"},
		{"curly key", `{‘a’: 1}`, "1:2", "curly quote"},
		{"curly closing quote", `{a: "x”}`, "1:5", "curly quote"},
		{"full-width comma", `[1，2]`, "1:3", "use ','"},
		{"zero-width space", "{\u200Ba: 1}", "1:2", "U+200B"},
		{"terminal escape", "[\x1b]", "1:2", "U+001B"},
		{"bare text", `{a: hello}`, "1:5", "put it in quotes"},
		{"bare path", `{a: ~/x}`, "1:5", "put it in quotes"},
		{"capitalized keyword", `{a: True}`, "1:5", "lower case"},
		{"leading zero", `[007]`, "1:2", "leading zero"},
		{"address", `[127.0.0.1]`, "1:2", "not a valid number"},
		{"duration", `[30m]`, "1:2", "not a valid number"},
		{"sign alone", `[-]`, "1:2", "not a valid number"},
		{"empty hexadecimal", `[0x]`, "1:2", "not a valid number"},
		{"empty exponent", `[1e+]`, "1:2", "not a valid number"},
		{"Windows path", `"C:\users"`, "1:4", "write two"},
		{"short escape", `"\x4"`, "1:2", "two hexadecimal digits"},
		{"octal escape", `"\01"`, "1:2", "followed by a number"},
		{"Latin-1", "{\na: 'caf\xe9'}", "2:8", "save the file as UTF-8"},
		{"UTF-16", "\xff\xfe{\x00}\x00", "1:1", "UTF-16"},
		{"UTF-16 without a mark", "{\x00}\x00", "1:1", "UTF-16"},
		{"too many values", "[" + strings.Repeat("0,", json5.MaxValues) + "]", "1:1000000", "more than 500000 values"},
		{"too deep", strings.Repeat("[", 1000), "1:129", "more than 128 deep"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			n, err := json5.Parse("f", []byte(tt.src))
			if _, ok := errors.AsType[*json5.SyntaxError](err); !ok || n != nil {
				t.Fatalf("got %v, %v; want a syntax error", n, err)
			}
			if got := err.Error(); !strings.HasPrefix(got, "f:"+tt.at+": ") || !strings.Contains(got, tt.want) {
				t.Errorf("got %q, want %q at %s", got, tt.want, tt.at)
			}
		})
	}
}

func TestErrorsDoNotQuoteSecrets(t *testing.T) {
	const src = `{ZZZ: "ZZZ", 'ZZZ': [999, 'ZZZ'], /* ZZZ */ a: 0x999}`
	for i := range len(src) {
		for _, edit := range []string{"", `"`, "'", `\`, `\u`, ",", ":", "-", "]", "\n", "Z", "“", "\xff"} {
			for _, broken := range []string{src[:i] + edit + src[i+1:], src[:i] + edit} {
				_, err := json5.Parse("f", []byte(broken))
				if e, ok := errors.AsType[*json5.SyntaxError](err); ok && (strings.Count(e.Msg, "Z") > 1 || strings.Contains(e.Msg, "99")) {
					t.Errorf("%q: %s", broken, e.Msg)
				}
			}
		}
	}
}
