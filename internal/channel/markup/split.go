package markup

import (
	"bytes"
	"strings"
	"unicode"
	"unicode/utf8"
)

// A splitter cuts a document into parts that fit both with markup and without.
type splitter struct {
	doc           document
	marked, plain writer
}

func split(doc document, to target) []Part {
	doc.text = strings.TrimRightFunc(doc.text, unicode.IsSpace)
	s := splitter{doc, writer{target: to, doc: doc}, writer{target: to.plain(), doc: doc}}
	size := min(len(doc.text), to.limit) + markupRoom
	s.marked.out, s.plain.out = make([]byte, 0, size), make([]byte, 0, size)
	var parts []Part
	for start := 0; start < len(doc.text); {
		end := s.writeNext(start)
		if !isBlank(doc.text[start:end]) {
			parts = append(parts, s.part())
		}
		start = end
	}
	return parts
}

// writeNext writes the part that follows offset and returns where it ends.
func (s *splitter) writeNext(offset int) int {
	text := s.doc.text
	first := offset + leadingSpace(text[offset:])
	start := first
	if line := offset + strings.LastIndexByte(text[offset:first], '\n') + 1; line == 0 || text[line-1] == '\n' {
		start = line // a line keeps its indentation
	}
	// Looking no further than a message can reach keeps splitting linear.
	horizon := min(len(text), first+(s.marked.limit+1)*utf8.UTFMax)

	s.marked.bare, s.plain.bare = false, false
	for {
		reach := s.write(start, horizon)
		if reach == len(text) {
			return reach
		}
		end := s.doc.bestCut(first, reach)
		// If not even one grapheme fits, give up indentation, then style, then the grapheme.
		switch {
		case end == first && start < first:
			start = first
		case end == first && !s.marked.bare:
			s.marked.bare, s.plain.bare = true, true
		case end == first:
			return s.shorten(reach)
		default:
			return s.shorten(end)
		}
	}
}

// write returns the offset that both writers reached.
func (s *splitter) write(start, end int) int {
	return s.plain.write(start, s.marked.write(start, end))
}

func (s *splitter) shorten(end int) int { return s.plain.shorten(s.marked.shorten(end)) }

func (s *splitter) part() Part {
	part := Part{Text: string(s.marked.out)}
	if !bytes.Equal(s.marked.out, s.plain.out) {
		part.Plain = string(s.plain.out)
	}
	return part
}
