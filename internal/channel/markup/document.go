package markup

import (
	"slices"
	"sort"
)

// A document is text as a reader sees it, with bullets, indentation and table
// padding in place, and the styles that a dialect may show.
type document struct {
	text   string
	spans  []span // cover text, in order
	blocks []int  // offsets at which one block ends and another follows
}

// A span styles the text from the end of the previous span.
type span struct {
	end   int
	style style
}

// A style lists the marks on a span, outermost first, each kind at most once.
// Spans share styles, so a style is never changed in place.
type style []mark

type mark struct {
	kind markKind
	arg  string // a link's URL or a code block's language
}

type markKind int

const (
	bold markKind = iota
	italic
	strike
	code
	link
	quote     // covers whole lines and is always outermost
	codeBlock // covers whole lines and is always alone
)

func unstyled(text string) document {
	return document{text: text, spans: []span{{end: len(text)}}}
}

// spansFrom returns the span that holds offset, and those after it.
func (d document) spansFrom(offset int) []span {
	return d.spans[sort.Search(len(d.spans), func(i int) bool { return d.spans[i].end > offset }):]
}

func (s style) has(kind markKind) bool {
	return slices.ContainsFunc(s, func(m mark) bool { return m.kind == kind })
}

func (s style) with(kind markKind) style {
	if s.has(kind) {
		return s
	}
	return append(slices.Clip(s), mark{kind: kind})
}

// only returns the mark of that kind as a style, which is empty if s has none.
func (s style) only(kind markKind) style {
	if i := slices.IndexFunc(s, func(m mark) bool { return m.kind == kind }); i >= 0 {
		return s[i : i+1]
	}
	return nil
}

// shared counts the outer marks that two styles have in common.
func (s style) shared(other style) int {
	n := 0
	for n < len(s) && n < len(other) && s[n] == other[n] {
		n++
	}
	return n
}

// withBareCode keeps code out of every mark but a quote. In a link, the link wins.
func (s style) withBareCode() style {
	switch {
	case !s.has(code):
		return s
	case s.has(link):
		return slices.DeleteFunc(slices.Clone(s), func(m mark) bool { return m.kind == code })
	}
	return s.only(quote).with(code)
}
