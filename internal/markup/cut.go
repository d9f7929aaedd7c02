package markup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/rivo/uniseg"
)

// bestCut chooses where to end a message that starts at start and has room for
// the text up to reach. It returns start if no whole grapheme fits.
func (d document) bestCut(start, reach int) int {
	if reach <= start {
		return start
	}
	// White space at a cut is dropped, so it needs no room.
	next := reach + leadingSpace(d.text[reach:])
	// A better kind of boundary is not worth a message that is nearly empty.
	earliest := start + (reach-start)/3 + 1

	if i, _ := slices.BinarySearch(d.blocks, next+1); i > 0 && d.blocks[i-1] >= earliest {
		return d.blocks[i-1]
	}
	for _, lineBreak := range []string{"\n\n", "\n"} {
		if i := strings.LastIndex(d.text[earliest:next], lineBreak); i >= 0 {
			return earliest + i
		}
	}
	// A word that would fit in the next message is worth a short one.
	room := reach - start
	if i := strings.LastIndexAny(d.text[start:next], " \t\n"); i >= 0 && start+i < earliest {
		word := d.text[start+i+1:]
		if len(word) <= room || strings.ContainsAny(word[:room+1], " \t\n") {
			earliest = start + i
		}
	}
	line := d.text[start:min(len(d.text), next+utf8.UTFMax)]
	return start + cutLine(line, earliest-start, room)
}

// A boundary is a kind of place between two characters; greater is better to cut at.
type boundary int

const (
	insideWord boundary = iota
	betweenIdeographs
	betweenWords
	betweenSentences
)

// cutLine returns the last of the best boundaries from earliest to latest, or
// else the last place up to latest that is between two graphemes.
func cutLine(text string, earliest, latest int) int {
	cut, best := 0, insideWord
	for pos, state := 0, -1; pos < latest; {
		var grapheme string
		if pos+1 < len(text) && text[pos] < utf8.RuneSelf && text[pos+1] < utf8.RuneSelf {
			grapheme, state = text[pos:pos+1], -1 // several times faster than asking
		} else {
			grapheme, _, _, state = uniseg.FirstGraphemeClusterInString(text[pos:], state)
		}
		if pos += len(grapheme); pos > latest {
			break
		}
		kind := insideWord
		if pos >= earliest {
			before, _ := utf8.DecodeRuneInString(grapheme)
			after, _ := utf8.DecodeRuneInString(text[pos:])
			kind = boundaryBetween(before, after)
		}
		// In Chinese or Japanese, a far-off space is no better than any other place.
		if kind >= best || kind == betweenIdeographs && best == betweenWords && cut < pos/2 {
			cut, best = pos, kind
		}
	}
	return cut
}

func boundaryBetween(before, after rune) boundary {
	space := unicode.IsSpace(after) && after != '\u00a0'
	switch {
	case space && strings.ContainsRune(".!?…。！？।؟", before):
		return betweenSentences
	case space:
		return betweenWords
	case before < utf8.RuneSelf, unicode.In(after, unicode.Pe, unicode.Pf, unicode.Po):
		return insideWord // closing punctuation stays with what it closes
	case strings.ContainsRune("。！？", before):
		return betweenSentences
	case strings.ContainsRune("，、；：", before):
		return betweenWords
	case unicode.In(before, unicode.Han, unicode.Hiragana, unicode.Katakana):
		return betweenIdeographs
	}
	return insideWord
}
