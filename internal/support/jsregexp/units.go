package jsregexp

import (
	"slices"
	"unicode"
	"unicode/utf16"
	"unicode/utf8"
)

const (
	firstSurrogate = 0xD800
	lastSurrogate  = 0xDFFF
	lastUnit       = 0xFFFF

	// surrogateShift moves surrogates into a private-use plane. They are not
	// valid runes, and would all become U+FFFD in the engine's pattern string.
	surrogateShift = 0x100000
)

// fold returns the rune that stands for a code unit, and for the units that
// differ from it only by case, in what the engine sees.
func fold(unit rune) rune {
	switch {
	case 'a' <= unit && unit <= 'z':
		return unit - 'a' + 'A'
	case unit < utf8.RuneSelf:
		return unit
	case utf16.IsSurrogate(unit):
		return unit + surrogateShift
	}
	// JavaScript never folds into ASCII (ſ is not s), nor a letter whose upper
	// case is two letters, for which Go gives the title case (ᾳ is not ᾼ).
	if upper := unicode.ToUpper(unit); upper != unit && upper >= utf8.RuneSelf && !unicode.IsTitle(upper) {
		return upper
	}
	return unit
}

// appendFolded appends the folded code units of text.
func appendFolded(units []rune, text string) []rune {
	for _, r := range text {
		if r > lastUnit {
			high, low := utf16.EncodeRune(r)
			units = append(units, fold(high), fold(low))
		} else {
			units = append(units, fold(r))
		}
	}
	return units
}

// A span is an inclusive range of code units.
type span struct{ lo, hi rune }

type unitSet []span

// These are in ascending order.
var (
	digits     = unitSet{{'0', '9'}}
	wordUnits  = unitSet{{'0', '9'}, {'A', 'Z'}, {'_', '_'}, {'a', 'z'}}
	lineBreaks = unitSet{{'\n', '\n'}, {'\r', '\r'}, {0x2028, 0x2029}}
	spaces     = unitSet{
		{'\t', '\r'}, {' ', ' '}, {0xA0, 0xA0}, {0x1680, 0x1680}, {0x2000, 0x200A},
		{0x2028, 0x2029}, {0x202F, 0x202F}, {0x205F, 0x205F}, {0x3000, 0x3000}, {0xFEFF, 0xFEFF},
	}
)

// complement returns the units that an ascending set lacks.
func (s unitSet) complement() unitSet {
	var gaps unitSet
	next := rune(0)
	for _, member := range s {
		if next < member.lo {
			gaps = append(gaps, span{next, member.lo - 1})
		}
		next = member.hi + 1
	}
	if next <= lastUnit {
		gaps = append(gaps, span{next, lastUnit})
	}
	return gaps
}

// folded adds the fold of every member. The members themselves can stay, as one
// that folding changes never occurs in folded text.
func (s unitSet) folded() unitSet {
	s = s.merged()
	all := slices.Clone(s)
	for _, member := range s {
		if lo, hi := max(member.lo, firstSurrogate), min(member.hi, lastSurrogate); lo <= hi {
			all = append(all, span{fold(lo), fold(hi)})
		}
		for _, cased := range unicode.CaseRanges {
			for unit := max(member.lo, rune(cased.Lo)); unit <= min(member.hi, rune(cased.Hi)); unit++ {
				if f := fold(unit); f < member.lo || f > member.hi {
					all = append(all, span{f, f})
				}
			}
		}
	}
	return all.merged()
}

// merged returns the set in ascending order, with spans that touch joined.
func (s unitSet) merged() unitSet {
	var joined unitSet
	for _, member := range slices.SortedFunc(slices.Values(s), func(a, b span) int { return int(a.lo - b.lo) }) {
		if last := len(joined) - 1; last >= 0 && member.lo <= joined[last].hi+1 {
			joined[last].hi = max(joined[last].hi, member.hi)
		} else {
			joined = append(joined, member)
		}
	}
	return joined
}
