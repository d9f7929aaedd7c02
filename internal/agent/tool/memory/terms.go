package memory

import (
	"math"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"golang.org/x/text/unicode/norm"
)

// stopWords are left out of a query. With only a few notes, BM25 cannot tell that they are common.
const stopWords = " a about an and are at did do does for from has have how i in is it me my of on or s that the to was we were what when where which who why with you your " +
	"的 了 是 我 你 在 吗 呢 什 么 什么 "

// A term is one thing to look for in folded text.
type term struct {
	text                 string
	weight               float64
	startsWord, endsWord bool
}

// fold removes the differences of case, accent and width.
func fold(text string) string {
	if !strings.ContainsFunc(text, func(r rune) bool { return r >= utf8.RuneSelf }) {
		return strings.ToLower(text)
	}
	return strings.ReplaceAll(norm.NFC.String(strings.Map(foldRune, norm.NFKD.String(text))), "ß", "ss")
}

func foldRune(r rune) rune {
	r = unicode.ToLower(r)
	switch {
	case 0x300 <= r && r <= 0x36f, r == 0xfe0f: // accents, and the emoji selector; other marks are part of the spelling
		return -1
	case r == 'ł':
		return 'l'
	case r == 'ø':
		return 'o'
	case r == 'đ':
		return 'd'
	case r == 'ı':
		return 'i'
	case r == 'ς':
		return 'σ'
	}
	return r
}

// isUnspaced reports whether r is of a script in which spaces do not bound each word.
func isUnspaced(r rune) bool {
	return r >= 0xe00 && (r == 'ー' || unicode.In(r, unicode.Han, unicode.Hiragana, unicode.Katakana, unicode.Hangul, unicode.Thai, unicode.Lao, unicode.Khmer, unicode.Myanmar))
}

func isInWord(r rune) bool {
	return (unicode.IsLetter(r) || unicode.IsDigit(r) || unicode.IsMark(r)) && !isUnspaced(r)
}

func runsOf(text string, in func(rune) bool) []string {
	return strings.FieldsFunc(text, func(r rune) bool { return !in(r) })
}

// queryTerms needs no dictionary. A word also matches by its beginning, which
// finds its inflections; unspaced text matches by pairs of characters and, weakly, by single ones.
func queryTerms(query string) []term {
	query = fold(query)
	var terms, stopTerms []term
	add := func(source string, t term) {
		list := &terms
		if strings.Contains(stopWords, " "+source+" ") {
			list = &stopTerms
		}
		if !slices.Contains(*list, t) {
			*list = append(*list, t)
		}
	}
	for _, word := range runsOf(query, isInWord) {
		add(word, term{text: word, weight: 1, startsWord: true, endsWord: true})
		if stem := stem(word); stem != "" {
			add(word, term{text: stem, weight: 1, startsWord: true})
		}
	}
	// Dates, addresses and numbers with separators count for more when whole.
	for _, compound := range runsOf(query, func(r rune) bool { return isInWord(r) || strings.ContainsRune("-._@/:", r) }) {
		compound = strings.TrimFunc(compound, unicode.IsPunct)
		if strings.ContainsFunc(compound, unicode.IsPunct) {
			add(compound, term{text: compound, weight: 1, startsWord: true})
		}
	}
	for _, run := range runsOf(query, func(r rune) bool { return isUnspaced(r) || unicode.Is(unicode.So, r) }) {
		previous := ""
		for char := range strings.SplitSeq(run, "") {
			add(char, term{text: char, weight: 0.3})
			if previous != "" {
				add(previous+char, term{text: previous + char, weight: 1})
			}
			previous = char
		}
	}
	if len(terms) == 0 {
		return stopTerms
	}
	return terms
}

// stem returns the part of a word that its other forms share, or "" if it has none.
func stem(word string) string {
	letters := []rune(word)
	switch {
	case len(letters) < 3 || strings.ContainsFunc(word, unicode.IsDigit):
		return ""
	case len(letters) == 4:
		return strings.TrimSuffix(word, "s")
	}
	return string(letters[:min(len(letters), max(4, len(letters)-3))])
}

func (t term) count(text string) (n uint8) {
	for end := 0; n < math.MaxUint8; {
		i := strings.Index(text[end:], t.text)
		if i < 0 {
			break
		}
		before, _ := utf8.DecodeLastRuneInString(text[:end+i])
		end += i + len(t.text)
		after, _ := utf8.DecodeRuneInString(text[end:])
		if (!t.startsWord || !isInWord(before)) && (!t.endsWord || !isInWord(after)) {
			n++
		}
	}
	return n
}
