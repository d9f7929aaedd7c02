package markup

import (
	"bytes"
	"html"
	"slices"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	east "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
)

// A tagParser reads the simple HTML tags that models mix into Markdown. A tag
// with attributes, in capitals or without its partner stays text, as in Vec<S>.
type tagParser struct{}

const (
	maxTagLength = len("</strong>")
	// maxTagContent bounds the search for the end of a tag whose content is not Markdown.
	maxTagContent = 1024
)

func (tagParser) Trigger() []byte { return []byte("<") }

func (tagParser) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	line, _ := reader.PeekLine()
	end := bytes.IndexByte(line[:min(len(line), maxTagLength)], '>') + 1
	if end == 0 {
		return nil
	}
	switch name, closing := strings.CutPrefix(string(line[1:end-1]), "/"); name {
	case "br", "br/", "br /":
		return lineBreak(block, reader, end)
	case "code", "kbd", "sup", "sub":
		content, _, closed := bytes.Cut(line[end:min(len(line), maxTagContent)], []byte("</"+name+">"))
		if closing || !closed || isBlank(string(content)) {
			return nil
		}
		shown := string(content)
		if block.Kind() == east.KindTableCell {
			shown = strings.ReplaceAll(shown, `\|`, "|")
		}
		node := literalTag(name, shown)
		if node != nil {
			reader.Advance(end + len(content) + len("</>") + len(name))
		}
		return node
	default:
		i := slices.Index(styleTags, styleTag(name))
		if i < 0 {
			return nil
		}
		// As a delimiter of length one it is paired like a "*", or else left as text.
		// goldmark tells kinds of delimiter apart by a character, so each tag has its own.
		return pushDelimiter(parser.NewDelimiter(!closing, closing, 1, byte(i), &styleTags[i]), end, reader, pc)
	}
}

// lineBreak leaves as text a <br> that is being spoken of: alone in a cell, or between spaces in a sentence.
func lineBreak(block ast.Node, reader text.Reader, length int) ast.Node {
	line, _ := reader.PeekLine()
	inCell, last := block.Kind() == east.KindTableCell, leadingBlanks(line[length:]) == len(line)-length
	if inCell && last && !block.HasChildren() || !inCell && !last && reader.PrecedingCharacter() == ' ' {
		return nil
	}
	if last { // the line ends anyway
		reader.Advance(length)
		return literal("")
	}
	reader.Advance(length + leadingBlanks(line[length:]))
	return literal("\n")
}

func leadingBlanks(line []byte) int { return len(line) - len(bytes.TrimLeft(line, " \t\n")) }

// A styleTag is the name of a tag that has a twin in Markdown, or a near one.
type styleTag string

var styleTags = []styleTag{"b", "strong", "mark", "i", "em", "u", "ins", "s", "del", "strike"}

func (styleTag) IsDelimiter(c byte) bool { return c == '<' }

func (styleTag) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

func (t styleTag) OnMatch(int) ast.Node {
	switch t {
	case "b", "strong", "mark":
		return ast.NewStrong()
	case "s", "del", "strike":
		return east.NewStrikethrough()
	}
	return ast.NewEmphasis()
}

// literalTag returns nil if the content cannot be shown without the tag.
func literalTag(name, content string) ast.Node {
	if name == "code" || name == "kbd" {
		return ast.NewCodeSpan(text.NewMultiLineValueFromString(clean(html.UnescapeString(content)), nil))
	}
	const level = "0123456789+-=()"
	shifted := []rune("⁰¹²³⁴⁵⁶⁷⁸⁹⁺⁻⁼⁽⁾")
	if name == "sub" {
		shifted = []rune("₀₁₂₃₄₅₆₇₈₉₊₋₌₍₎")
	}
	if strings.Trim(content, level) != "" {
		return nil
	}
	return literal(strings.Map(func(r rune) rune { return shifted[strings.IndexRune(level, r)] }, content))
}

// literal returns text that is not in the source, and is shown as it is.
func literal(s string) ast.Node { return ast.NewText(text.NewSingleLineValueFromString(s, nil)) }
