package markup_test

import (
	"regexp"
	"strings"
	"testing"
	"unicode/utf8"

	"pincer/internal/channel/markup"
)

var brokenLinks = map[string]string{
	"see https://example.com/a?b=c.":  "see https[:]//example[.]com/a?b=c.",
	"secret.Example.ORG/x":            "secret.Example[.]ORG/x",
	"example.co.za example.io":        "example[.]co[.]za example[.]io",
	"http://3221225985/x":             "http[:]//3221225985/x",
	"192.0.2.1:80/x":                  "192[.]0[.]2[.]1:80/x",
	"пример.рф a.xn--p1ai":            "пример[.]рф a[.]xn--p1ai",
	"example。com example.comです":       "example[。]com example[.]comです",
	"http:\x02//example.c\x02om":      "http[:]\x02//example[.]c\x02om",
	"example.\u200bcom example.*com*": "example[.]\u200bcom example[.]*com*",

	"Run `cat notes.txt`, e.g. at 5:30. *Done.* v1.2.3": "Run `cat notes.txt`, e.g. at 5:30. *Done.* v1.2.3",
	"終わり。次へ": "終わり。次へ",
}

func TestBreakLinks(t *testing.T) {
	for text, want := range brokenLinks {
		if got := (markup.Format{}).BreakLinks(text); got != want {
			t.Errorf("%q became %q, want %q", text, got, want)
		}
	}
}

func TestBreakingLinksKeepsAFullMessageWithinItsLimit(t *testing.T) {
	const link = "https://example.com"
	for spare, want := range map[int]string{3: "https,//example,com", 4: "https[:]//example[.]com"} {
		if got := (markup.Format{Limit: len(link) + spare}).BreakLinks(link); got != want {
			t.Errorf("with %d to spare got %q, want %q", spare, got, want)
		}
	}
}

func FuzzBreakLinks(f *testing.F) {
	for text := range brokenLinks {
		f.Add(text)
	}
	link := regexp.MustCompile(`://|\.com\b`)
	bare := strings.NewReplacer("[", "", "]", "")
	f.Fuzz(func(t *testing.T, text string) {
		limit := utf8.RuneCountInString(text)
		roomy, full := markup.Format{}.BreakLinks(text), markup.Format{Limit: limit}.BreakLinks(text)
		if link.MatchString(roomy) || link.MatchString(full) || bare.Replace(roomy) != bare.Replace(text) || utf8.RuneCountInString(full) > limit {
			t.Errorf("%q became %q, or %q when full", text, roomy, full)
		}
	})
}
