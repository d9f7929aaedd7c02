package markup

import (
	"bytes"
	"slices"
	"unicode"
	"unicode/utf8"
)

// isCJK covers Chinese, Japanese and Korean, with their punctuation and full-width forms.
func isCJK(r rune) bool {
	return r >= 0x1100 && (0x3000 <= r && r <= 0x30ff || 0xff00 <= r && r <= 0xffef || unicode.In(r, unicode.Han, unicode.Hangul, unicode.Bopomofo))
}

// cjkReach is how many bytes on each side tell the language: a mark and the character beyond it.
const cjkReach = 6

// cjkFlanking lets the run of delimiters at start begin or end an emphasis with punctuation in CJK text.
// CommonMark allows that only beside a space, and these languages write none there.
func cjkFlanking(before rune, source []byte, start, length int) (opens, closes bool) {
	stop := start + length
	if !bytes.ContainsFunc(source[max(0, start-cjkReach):min(len(source), stop+cjkReach)], isCJK) {
		return false, false
	}
	after, size := utf8.DecodeRune(source[stop:])
	opens = size > 0 && !unicode.IsSpace(after) && !unicode.In(after, unicode.Pe, unicode.Pf)
	closes = !unicode.IsSpace(before) && !unicode.In(before, unicode.Ps, unicode.Pi)
	if length == 1 { // it may be a product or a wildcard, as in 价*（1+率） and 删除*.go
		opens = opens && unicode.Is(unicode.Quotation_Mark, after)
		closes = closes && unicode.In(before, unicode.Quotation_Mark, unicode.Terminal_Punctuation)
	}
	return opens, closes
}

// needsSpace reports whether the markers that close and open between two texts
// would touch a word in CJK text, where a Spaced style shows them as they are.
func needsSpace(before string, closing, opening style, after string) bool {
	last, _ := utf8.DecodeLastRuneInString(before)
	first, _ := utf8.DecodeRuneInString(after)
	touches := func(marks style, inside, outside rune) bool {
		return (isCJK(outside) || isCJK(inside) && isAlphanumeric(outside)) && slices.ContainsFunc(marks, func(m mark) bool { return m.kind != link })
	}
	return touches(closing, last, first) || touches(opening, first, last)
}
