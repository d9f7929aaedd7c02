package memory

import (
	"iter"
	"strings"
	"unicode"

	"pincer/internal/support/clip"
)

// A passage's size in bytes. The minimum keeps each bare heading from becoming a passage.
const minPassage, maxPassage = 40, 700

// A passage is the unit that is ranked and shown.
type passage struct {
	path string
	line int // the first, from 1
	text string
}

func passages(path, text string) iter.Seq[passage] {
	return func(yield func(passage) bool) {
		for line := 1; text != ""; {
			piece := text[:passageEnd(text)]
			text = text[len(piece):]
			body := strings.TrimLeftFunc(piece, unicode.IsSpace)
			first := line + strings.Count(piece[:len(piece)-len(body)], "\n")
			line += strings.Count(piece, "\n")
			if body != "" && !yield(passage{path, first, strings.TrimSpace(body)}) {
				return
			}
		}
	}
}

// passageEnd cuts before a heading. A longer passage is cut at a line end or, failing that, between sentences or words.
func passageEnd(text string) int {
	if len(text) <= minPassage {
		return len(text)
	}
	window := text[minPassage:min(len(text), maxPassage)]
	if i := strings.Index(window, "\n#"); i >= 0 {
		return minPassage + i + 1
	}
	if len(text) <= maxPassage {
		return len(text)
	}
	for _, gap := range []string{"\n", "。", " ", "，"} {
		if i := strings.LastIndex(window, gap); i >= 0 {
			return minPassage + i + len(gap)
		}
	}
	return len(clip.Bytes(text, maxPassage))
}
