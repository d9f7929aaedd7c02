package jsregexp_test

import (
	"errors"
	"strings"
	"sync"
	"testing"
	"testing/synctest"

	"github.com/dlclark/regexp2/v2"

	"pincer/internal/support/jsregexp"
)

func mustCompile(tb testing.TB, pattern string) *jsregexp.Regexp {
	tb.Helper()
	r, err := jsregexp.Compile(pattern)
	if err != nil {
		tb.Fatalf("Compile(%q): %v", pattern, err)
	}
	return r
}

func checkMatch(t *testing.T, r *jsregexp.Regexp, text string, want bool) {
	t.Helper()
	if got, err := r.Match(text); got != want || err != nil {
		t.Errorf("%q on %.40q: got %v, %v; want %v", r, text, got, err, want)
	}
}

func TestMatch(t *testing.T) {
	tests := []struct{ name, pattern, matches, misses string }{
		{"unanchored", `@?bot`, "hi bot!", "boat"},
		{"end is not before a line break", `^bot$`, "bot", "bot\n"},
		{"word boundary", `\bbot\b`, "ébot", "robot"},
		{"only ASCII makes words", `\bбот\b`, "aботa", "бот"},
		{"backspace", "\bbot\b", "a bot", "robot"},
		{"backspace in a class", "[\b]", "\b", "b"},

		{"case", `CLAWD żółw`, "clawd ŻÓŁW", "clawd zolw"},
		{"case in a range", `^[А-Я][a-z]$`, "бQ", "bq"},
		{"case in a negated class", `[^é]`, "e", "Éé"},
		{"final sigma", `σ`, "ς", "s"},
		{"no folding into ASCII", `[sk]|\w`, "K", "ſ\u212A"},
		{"no folding to two letters", `ß|ᾳ`, "ß", "ssᾼ"},

		{"dot and line breaks", `.`, "\u0085", "\n\r\u2028\u2029"},
		{"dot is one code unit", `^.$`, "ż", "🦀"},
		{"emoji", `🦀`, "a🦀", "🦞\uFFFD\uFFFD"},
		{"emoji in a class", `[🦀]`, "🦞", "é"},
		{"quantifier takes half an emoji", `^🦀{2}$|^🦞?$`, "🦞", "🦀🦀"},
		{"surrogate escapes", `\ud83e[\udd00-\uddff]`, "🦀", "😀"},
		{"range across the surrogates", `^[\u0080-\uffff]+$`, "é🦀\uFFFF", "a"},

		{"spaces", `^\s+$`, " \u00A0\u3000\uFEFF", "\u0085"},
		{"digits", `\d`, "7", "٧"},
		{"complements", `^\D\S\W$`, "a🦀", "a b"},
		{"anything", `a[^]b`, "a\nb", "ab"},
		{"nothing", `a[]|b`, "b", "a]"},
		{"hyphens", `^[\d-xa-]+$`, "1-xa", "b"},
		{"no POSIX classes", `[[:alpha:]]bot`, "a]bot", "xbot"},
		{"no class subtraction", `[a-c-[b]]`, "b]", "a"},

		{"no text anchors", `\Abot\z`, "abotz", "bot"},
		{"no properties", `\p{L}`, "p{l}", "a"},
		{"no code point escapes", `^\u{2}$`, "uu", "\x02"},
		{"character codes", `\x41\u0040\cJ\0\101\8\t`, "a@\n\x00a8\t", "a@"},
		{"incomplete escapes", `\x4\c1[\c1]`, "x4\\c1\x11", "\x04"},
		{"lone brackets", `a{,2}]}`, "a{,2}]}", "aa]}"},
		{"counts", `^a{2}b{1,2}?c{2,}$`, "aabbccc", "aabbbcc"},
		{"huge count", `a{2,99999999999999999999}`, "aa", "a"},

		{"lookbehind", `(?<![\w@])@bot`, "hi @bot", "me@bot.com"},
		{"lookahead", `bot(?!tle)(?=.)`, "bot!", "bottle bot"},
		{"backreference", `(\w)\1bot`, "aAbot", "abbot"},
		{"digit after a backreference", `(a)\1\x30`, "aa0", "a\b"},
		{"groups are numbered in order", `(?<x>a)[(](b)\k<x>\2`, "a(bab", "a(bba"},
		{"unset group", `^(a)?\1b`, "b", "ab"},
		{"k without named groups", `\k<x>`, "k<x>", "x"},
	}
	for _, tt := range tests {
		t.Run(tt.name, func(t *testing.T) {
			r := mustCompile(t, tt.pattern)
			checkMatch(t, r, tt.matches, true)
			checkMatch(t, r, tt.misses, false)
			if r.String() != tt.pattern {
				t.Errorf("String() = %q", r)
			}
		})
	}
}

func TestInvalidPatterns(t *testing.T) {
	for pattern, reason := range map[string]string{
		`(bot`:           "never closed",
		`[bot`:           "never closed",
		`[a-`:            "never closed",
		`bot)`:           "closes no group",
		`*x`:             "nothing to repeat",
		`+15555550123`:   "nothing to repeat",
		`a++`:            "nothing to repeat",
		`^{2}`:           "nothing to repeat",
		`(?i)bot`:        "case is ignored already",
		`(?>a)`:          "must be followed by",
		`(?P<x>a)`:       "must be followed by",
		`(?<=a)+`:        "cannot be repeated",
		`a{2,1}`:         "out of order",
		`[z-a]`:          "out of order",
		`[😀-😎]`:          "out of order",
		`bot\`:           "ends with a backslash",
		`(?<x>a)(?<x>b)`: "two groups",
		`(?<x>a)\k<y>`:   "<name> of a group",
		`(?<x>a)[\k]`:    "inside []",
	} {
		if _, err := jsregexp.Compile(pattern); !errors.Is(err, jsregexp.ErrInvalid) || !strings.Contains(err.Error(), reason) {
			t.Errorf("%s: got %v, want it invalid with %q", pattern, err, reason)
		}
	}
}

func TestNestedRepetitionIsRefused(t *testing.T) {
	for _, pattern := range []string{`(a+)+bot`, `(?:a*)*?`, `(\w+\s?){2,}`, `(x|(a+))*`, `(a?){30}`, `((a+)?)+`, `(?=(a{1,9})+)`} {
		if _, err := jsregexp.Compile(pattern); !errors.Is(err, jsregexp.ErrUnsafe) {
			t.Errorf("%s: got %v, want it refused", pattern, err)
		}
	}
	for _, pattern := range []string{`(ab)+bot`, `(hey|hi) +you`, `(hey\s+)?bot`, `(\d{3}-)+`, `([+*])+`, `\(a+\)+`} {
		mustCompile(t, pattern)
	}
}

func TestLengthLimitCountsCharacters(t *testing.T) {
	longest := strings.Repeat("é", jsregexp.MaxLength)
	mustCompile(t, longest)
	if _, err := jsregexp.Compile(longest + "é"); !errors.Is(err, jsregexp.ErrTooLong) {
		t.Errorf("got %v, want it too long", err)
	}
}

func TestRunawayMatchTimesOut(t *testing.T) {
	for pattern, text := range map[string]string{
		`(a|aa)+\b\B`:                        strings.Repeat("a", 60),
		`.*a.*a.*a.*a.*a\b\B`:                strings.Repeat("a", 4000),
		strings.Repeat(`(a|.)`, 60) + `\b\B`: strings.Repeat("a", 60),
	} {
		r := mustCompile(t, pattern)
		if matched, err := r.Match(text); matched || !errors.Is(err, regexp2.ErrMatchTimeout) {
			t.Errorf("%s: got %v, %v; want a timeout", pattern, matched, err)
		}
		checkMatch(t, r, "b", false)
	}
}

// A bubble fails if the clock's goroutine is left in it.
func TestOrdinaryMatchesDoNotStartTheClock(t *testing.T) {
	regexp2.StopTimeoutClock()
	synctest.Test(t, func(t *testing.T) {
		for pattern, length := range map[string]int{`@?bot\b`: 40_000, `(?<!\w)(hey|hi) bot`: 40_000, `hey\s+bot`: 400} {
			checkMatch(t, mustCompile(t, pattern), strings.Repeat(" ", length)+"hey bot", true)
		}
	})
}

func TestConcurrentMatches(t *testing.T) {
	r := mustCompile(t, `(\w)\1 bot`)
	var wg sync.WaitGroup
	for i := range 8 {
		wg.Go(func() {
			padding := strings.Repeat("🦀", i)
			for range 200 {
				checkMatch(t, r, padding+"aa bot", true)
				checkMatch(t, r, padding+"ab bot", false)
			}
		})
	}
	wg.Wait()
}

func FuzzCompileAndMatch(f *testing.F) {
	f.Add(`(?<x>[^\d-🦀]|\cJ){2,3}?\k<x>(?<!\1\b)$`, "aA🦀\n")
	f.Add(`((ab){99999}){99999}|\u0040+`, "@")
	f.Fuzz(func(t *testing.T, pattern, text string) {
		r, err := jsregexp.Compile(pattern)
		if err != nil {
			return
		}
		if matched, err := r.Match(text); matched && err != nil {
			t.Errorf("matched despite %v", err)
		}
	})
}

func BenchmarkMatch(b *testing.B) {
	text := strings.Repeat("is anyone up for dinner at the café tonight? 🦀 ", 4)
	for _, pattern := range []string{`@?openclaw\b`, `(?<!\w)hey bot(?!\w)`, `\bhey\s+(bot|claw)`} {
		b.Run(pattern, func(b *testing.B) {
			r := mustCompile(b, pattern)
			b.ReportAllocs()
			for b.Loop() {
				if matched, err := r.Match(text); matched || err != nil {
					b.Fatal(matched, err)
				}
			}
		})
	}
}
