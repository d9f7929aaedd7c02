package markup

import (
	"cmp"
	"math"
	"unicode/utf8"
)

// A Dialect is a platform's way of marking up text. Only Width is required.
type Dialect struct {
	// Name, if set, lets a plugin's manifest choose the dialect as its format.
	Name string
	// Width is the length of a character in the unit that limits count. It must be 1 for ASCII.
	Width func(rune) int

	Styles
	// CodeIn, if set, replaces Styles.CodeBlock for a block that names its language.
	CodeIn func(language string) Tags
	// CanLink says whether a URL may hide behind its label, between the tags that
	// Link gives. Other links are written as "label (URL)".
	CanLink func(url string) bool
	Link    func(url string) Tags
	// BareCode is set if inline code can be inside nothing but a quote.
	BareCode bool

	// Escape returns what to write in place of a character, or "" to keep it.
	Escape func(rune) string
	// NeedsBackslash says whether the first character of rest needs one, outside code.
	NeedsBackslash func(before, rest string) bool

	// MaxLines and MaxMarks limit one message, unless they are zero.
	MaxLines, MaxMarks int
	// TallCode is set if the lines within a code block do not count towards MaxLines.
	TallCode bool
}

// Styles says how each style is written.
type Styles struct {
	Bold, Italic, Strike, Code, Quote, CodeBlock Tags
	// Spaced is set if a marker counts only at the edge of a word. In CJK text it then gets a space.
	Spaced bool
}

// Tags stand before and after styled text.
type Tags struct {
	Open, Close string
	// Multiline tags stay open across a line break; others are reopened.
	Multiline bool
}

// Around returns the tags of a style that one marker both opens and closes.
func Around(marker string) Tags { return Tags{Open: marker, Close: marker} }

// tags is for every mark but a link.
func (d *Dialect) tags(m mark) Tags {
	if m.kind == codeBlock && m.arg != "" && d.CodeIn != nil {
		return d.CodeIn(m.arg)
	}
	return *[...]*Tags{bold: &d.Bold, italic: &d.Italic, strike: &d.Strike, code: &d.Code, quote: &d.Quote, codeBlock: &d.CodeBlock}[m.kind]
}

// A target is a dialect with the longest message that may be written in it.
type target struct {
	Dialect
	limit int
}

const (
	minLimit = len("&amp;")
	noLimit  = math.MaxInt / 16 // leaves room to convert to bytes
)

func newTarget(format Format) target {
	limit := noLimit
	if format.Limit > 0 {
		limit = min(max(format.Limit, minLimit), noLimit)
	}
	return target{*cmp.Or(format.Dialect, PlainText), limit}
}

// plain returns the target for Part.Plain: the same limits without markup.
func (t target) plain() target {
	t.Styles, t.Link = PlainStyles, urlAfterLabel
	t.CodeIn, t.Escape, t.NeedsBackslash, t.MaxMarks = nil, nil, nil, 0
	return t
}

func urlAfterLabel(url string) Tags { return Tags{Close: " (" + url + ")", Multiline: true} }

// length measures markup, which is not escaped.
func (d *Dialect) length(markup string) int {
	n := 0
	for _, r := range markup {
		n += d.width(r)
	}
	return n
}

// width saves a call for most characters.
func (d *Dialect) width(r rune) int {
	if r < utf8.RuneSelf {
		return 1
	}
	return d.Width(r)
}
