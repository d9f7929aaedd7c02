// Package markup turns a model's Markdown into messages that a platform accepts.
//
// Markdown is parsed once and flattened into a document: text with styled
// spans. The document is split, and only then written in a dialect, so that no
// cut falls inside markup.
package markup

import (
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
)

// A Format says how to write for one platform.
type Format struct {
	// Dialect is PlainText if it is nil.
	Dialect *Dialect
	// Limit is the longest message, in the dialect's unit. Zero means no limit.
	// Less than 5 counts as 5, which one escaped character may need.
	Limit int
}

// A Part is one message. Its JSON names are part of the stored format.
type Part struct {
	Text string `json:"text"`
	// Plain is the same content without markup, for when the platform rejects
	// Text. It is empty if Text can be sent as plain text as it is.
	Plain string `json:"plain,omitempty"`
}

// Render turns Markdown into messages, in order. Blank input gives none.
func Render(markdown string, format Format) []Part {
	markdown = clean(markdown)
	to := newTarget(format)
	var doc document
	if !isPlainLine(markdown) {
		parse(markdown, func(root ast.Node, source []byte) { doc = flatten(root, source, to) })
	}
	// A reply of nothing but syntax, such as "#", is sent as written too.
	if isBlank(doc.text) {
		doc = unstyled(markdown)
	}
	return split(doc, to)
}

// Literal is like Render for text that is not Markdown. Only control characters,
// invalid UTF-8 and white space at the edges of a message do not arrive as
// written. A platform without escapes may still style such text.
func Literal(text string, format Format) []Part {
	return split(unstyled(clean(text)), newTarget(format))
}

// clean returns valid UTF-8 whose only control characters are LF and tab.
func clean(text string) string {
	if isClean(text) {
		return text
	}
	return strings.Map(func(r rune) rune {
		switch {
		case r == '\t':
			return r
		case r == '\n', r == '\r', r == '\v', r == '\f', r == '\u0085':
			return '\n'
		case unicode.IsControl(r):
			return -1
		}
		return r
	}, strings.ReplaceAll(text, "\r\n", "\n"))
}

// isClean is several times faster than cleaning, which little text needs.
func isClean(text string) bool {
	for i, c := range []byte(text) {
		// The controls past ASCII are U+0080 to U+009F.
		if c < ' ' && c != '\n' && c != '\t' || c == 0x7f || c == 0xc2 && i+1 < len(text) && text[i+1] <= 0x9f {
			return false
		}
	}
	return utf8.ValidString(text)
}

// isPlainLine is true of most short replies, in which a parser would find nothing.
func isPlainLine(markdown string) bool {
	first, _ := utf8.DecodeRuneInString(markdown)
	return unicode.IsLetter(first) && !strings.ContainsAny(markdown, "\n*_~`[<\\&")
}

// isBlank counts zero-width characters as blank too, as platforms do when they
// refuse an empty message.
func isBlank(text string) bool {
	return !strings.ContainsFunc(text, func(r rune) bool {
		return !unicode.IsSpace(r) && !strings.ContainsRune("\u200b\u200c\u200e\u200f\u2060\ufeff", r)
	})
}
