package markup

import (
	"bytes"
	"html"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"

	"pincer/internal/support/lazy"
)

// A urlParser claims a bare URL as text, so that its punctuation is not taken for emphasis.
type urlParser struct{}

func (urlParser) Trigger() []byte { return []byte(":") }

func (urlParser) Parse(_ ast.Node, reader text.Reader, _ parser.Context) ast.Node {
	line, _ := reader.PeekLine()
	if !bytes.HasPrefix(line, []byte("://")) {
		return nil
	}
	return takeText(reader, urlLength(line))
}

// urlLength leaves out the final punctuation, which may close an emphasis.
func urlLength(line []byte) int {
	end := bytes.IndexFunc(line, func(r rune) bool {
		return r <= ' ' || r >= utf8.RuneSelf || strings.ContainsRune("<>[]`*", r)
	})
	if end >= 0 {
		line = line[:end]
	}
	return len(bytes.TrimRight(line, `_~.,:;!?)"'\`))
}

// isProse reports whether a run of one delimiter, which CommonMark would take for emphasis,
// is to a reader the punctuation of a path, a name or a sum.
func isProse(before rune, delimiter byte, run int, rest []byte) bool {
	after, size := utf8.DecodeRune(rest)
	switch {
	case run > maxDelimiterRun:
		return true
	case delimiter == '~': // 10~20, ~/bin
		return run != 2
	case delimiter == '*': // 2**8, a*(b+c), src/*/*.go
		return unicode.IsDigit(before) && unicode.IsDigit(after) ||
			run == 1 && (isAlphanumeric(before) || before == ')') && (isAlphanumeric(after) || after == '(') ||
			before == '/' && (after == '/' || after == '.')
	}
	// self._x, __init__.py, __len__()
	second, _ := utf8.DecodeRune(rest[size:])
	return strings.ContainsRune(`/\._`, before) && isAlphanumeric(after) ||
		isAlphanumeric(before) && (after == '(' || after == '/' || after == '.' && isAlphanumeric(second))
}

// isAlphanumeric is ASCII only: Chinese has emphasis with no space around it.
func isAlphanumeric(r rune) bool {
	return r < utf8.RuneSelf && util.IsAlphaNumeric(byte(r))
}

func takeText(reader text.Reader, length int) ast.Node { return ast.NewText(take(reader, length)) }

func take(reader text.Reader, length int) text.SingleLineValue {
	_, segment := reader.Position()
	reader.Advance(length)
	return text.NewSingleLineValueFromSegment(segment.WithStop(segment.Start+length), nil)
}

// A quoteParser does not take a comparison, such as ">= 5" or ">90%", for a quote.
type quoteParser struct{ parser.BlockParser }

func (p quoteParser) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	line, _ := reader.PeekLine()
	if _, rest, _ := bytes.Cut(line, []byte(">")); len(rest) > 0 && (rest[0] == '=' || util.IsNumeric(rest[0])) {
		return nil, parser.NoChildren
	}
	return p.BlockParser.Open(parent, reader, pc)
}

// windowsPath matches a word whose backslashes are not escapes: one of them
// follows a drive or comes before a name.
var windowsPath = lazy.Regexp(`\b[A-Za-z]:\\([^\\]|$)|(^|[^\\])\\\.?[\pL\pN]`)

var escapeOrEntity = lazy.Regexp(`\\[[:punct:]]|&#?[[:alnum:]]{1,32};`)

// unescape resolves backslash escapes and character references.
func unescape(text string) string {
	if !mayHaveEscape(text) {
		return text
	}
	var out strings.Builder
	out.Grow(len(text))
	for word := range strings.SplitAfterSeq(text, " ") {
		if mayHaveEscape(word) && !windowsPath().MatchString(word) {
			word = escapeOrEntity().ReplaceAllStringFunc(word, resolve)
		}
		out.WriteString(word)
	}
	return out.String()
}

func mayHaveEscape(text string) bool {
	return strings.Contains(text, `\`) || strings.Contains(text, "&") && strings.Contains(text, ";")
}

func resolve(escape string) string {
	if escape[0] == '\\' {
		return escape[1:]
	}
	resolved := html.UnescapeString(escape)
	// HTML reads "&copyright;" as "©right;", and "&#1;" would get past clean.
	if len(resolved) > 1 && strings.HasSuffix(resolved, ";") || strings.ContainsFunc(resolved, unicode.IsControl) {
		return escape
	}
	return resolved
}
