package markup

import (
	"cmp"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/net/publicsuffix"

	"pincer/internal/support/lazy"
)

// unseen holds the characters that an app may drop before it looks for links: style marks and invisible ones.
const unseen = "*_~`" + `\p{Cf}\x00-\x08\x0e-\x1f`

// linkMarks matches what may make a link of a text. Each match starts with the character to break.
var linkMarks = lazy.Regexp(strings.Join([]string{
	`:(?:[` + unseen + `]*/){2}`,                       // the end of a scheme
	`(?:\.[` + unseen + `]*\d[\d` + unseen + `]*){3,}`, // an IPv4 address, after its first number
	`\.[\pL\pM\pN` + unseen + `]+`,                     // a label of a host name
	`[。．｡][A-Za-z]+`,                                   // the same, after another dot that browsers accept
}, "|"))

// BreakLinks rewrites a rendered message so that no app finds a link to fetch in it:
// "https://example.com" becomes "https[:]//example[.]com". If the brackets would
// make the message too long, commas replace those characters instead.
func (f Format) BreakLinks(text string) string {
	broken := replaceLinkMarks(text, func(mark string) string { return "[" + mark + "]" })
	if f.Limit == 0 || cmp.Or(f.Dialect, PlainText).length(broken) <= f.Limit {
		return broken
	}
	return replaceLinkMarks(text, func(string) string { return "," })
}

func replaceLinkMarks(text string, replace func(mark string) string) string {
	return linkMarks().ReplaceAllStringFunc(text, func(match string) string {
		_, size := utf8.DecodeRuneInString(match)
		mark, rest := match[:size], match[size:]
		switch {
		case strings.Contains(rest, "."): // an IPv4 address
			return strings.ReplaceAll(match, ".", replace("."))
		case mark == ":", mayEndHost(rest):
			return replace(mark) + rest
		}
		return match
	})
}

// mayEndHost is false only for a label that is plainly no top-level domain, such as the "txt" of a file's name.
func mayEndHost(label string) bool {
	label = strings.ToLower(strings.TrimFunc(label, func(r rune) bool { return !unicode.IsLetter(r) }))
	if label == "" {
		return false
	}
	// "xn" begins the ASCII form of a domain in another script.
	if label == "xn" || strings.ContainsFunc(label, func(r rune) bool { return r < 'a' || r > 'z' }) {
		return true
	}
	suffix, official := publicsuffix.PublicSuffix("co." + label)
	// Some countries are listed only with a second level, such as "co.za".
	return official || suffix != label
}
