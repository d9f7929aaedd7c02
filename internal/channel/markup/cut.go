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
	room := reach - start
	cut, kind := cutLine(d.text[start:min(len(d.text), next+utf8.UTFMax)], earliest-start, room)
	if space := strings.LastIndexAny(d.text[start:next], " \t\n"); kind == insideWord && space >= 0 {
		// A word that would fit in the next message is worth a short one.
		if word := d.text[start+space+1:]; len(word) <= room || strings.ContainsAny(word[:room+1], " \t\n") {
			cut = space
		}
	}
	return start + cut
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
func cutLine(text string, earliest, latest int) (cut int, best boundary) {
	for pos, state := 0, -1; pos < latest; {
		var grapheme string
		if pos+1 < len(text) && text[pos] < utf8.RuneSelf && text[pos+1] < utf8.RuneSelf {
			grapheme, state = text[pos:pos+1], -1 // several times faster than asking
		} else {
			grapheme, _, _, state = uniseg.FirstGraphemeClusterInString(text[pos:], state)
		}
		pos += len(grapheme)
		if pos > latest {
			break
		}
		kind := insideWord
		if pos >= earliest {
			before, _ := utf8.DecodeRuneInString(grapheme)
			after, _ := utf8.DecodeRuneInString(text[pos:])
			kind = boundaryBetween(before, after)
		}
		if kind >= best {
			cut, best = pos, kind
		}
	}
	return cut, best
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
