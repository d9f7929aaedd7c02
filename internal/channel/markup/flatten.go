package markup

import (
	"bytes"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	east "github.com/yuin/goldmark/v2/extension/ast"
)

const (
	rule              = "──────────"
	maxLanguageLength = 24
)

// A flattener lays out a syntax tree as a document.
type flattener struct {
	source []byte
	to     target

	text   []byte
	spans  []span
	blocks []int

	style  style
	indent string // starts each line of the current block
	inLink bool
	inCell bool
}

func flatten(root ast.Node, source []byte, to target) document {
	f := flattener{source: source, to: to, text: make([]byte, 0, len(source))}
	f.blocksIn(root)
	if to.BareCode {
		for i := range f.spans {
			f.spans[i].style = f.spans[i].style.withBareCode()
		}
	}
	return document{string(f.text), f.spans, f.blocks}
}

func (f *flattener) write(text string) { f.writeStyled(text, f.style) }

func (f *flattener) writeStyled(text string, s style) {
	if text != "" {
		f.text = append(f.text, text...)
		if len(f.spans) == cap(f.spans) { // append would grow a long list by only a quarter
			f.spans = slices.Grow(f.spans, max(len(f.spans), 4))
		}
		f.spans = append(f.spans, span{len(f.text), s})
	}
}

// marked lays out the children of n under one more mark.
func (f *flattener) marked(kind markKind, n ast.Node, layOut func(ast.Node)) {
	outer := f.style
	f.style = outer.with(kind)
	layOut(n)
	f.style = outer
}

func (f *flattener) blocksIn(parent ast.Node) {
	for n := parent.FirstChild(); n != nil; n = n.NextSibling() {
		if previous := n.PreviousSibling(); previous != nil {
			if previous.Kind() != ast.KindHeading { // a heading stays with its text
				f.blocks = append(f.blocks, len(f.text))
			}
			f.write(separator(parent))
			if !isMonospace(n) {
				f.write(f.indent)
			}
		}
		f.block(n)
	}
}

func separator(parent ast.Node) string {
	if parent.Kind() == ast.KindListItem {
		parent = parent.Parent()
	}
	if list, ok := parent.(*ast.List); ok && list.IsTight {
		return "\n"
	}
	return "\n\n"
}

func isMonospace(n ast.Node) bool {
	return n.Kind() == ast.KindCodeBlock || n.Kind() == east.KindTable
}

func (f *flattener) block(n ast.Node) {
	switch n := n.(type) {
	case *ast.Heading:
		f.marked(bold, n, f.inlinesIn)
	case *ast.ThematicBreak:
		f.write(rule)
	case *ast.List:
		f.blocksIn(n)
	case *ast.ListItem:
		marker := f.marker(n)
		if (marker == "-" || marker == "*") && n.HasChildren() {
			marker = "•"
		}
		if marker == "•" && extension.IsTask(n) {
			f.indented(n, "", "  ") // the box is bullet enough
		} else {
			f.indented(n, marker+" ", strings.Repeat(" ", utf8.RuneCountInString(marker)+1))
		}
	case *ast.Blockquote:
		// Platforms quote whole lines, one level deep.
		if n.Parent().Kind() == ast.KindDocument {
			f.marked(quote, n, f.blocksIn)
		} else {
			f.indented(n, "> ", "> ")
		}
	case *ast.CodeBlock:
		f.codeBlock(n)
	case *east.Table:
		f.monospace(f.table(n), "")
	default:
		f.inlinesIn(n)
	}
}

// marker returns an item's marker as it was written, where goldmark keeps only the first number of a list.
func (f *flattener) marker(item *ast.ListItem) string {
	line := f.source[item.Pos():]
	return string(line[:bytes.IndexAny(line, "-+*.)")+1])
}

func (f *flattener) indented(n ast.Node, firstLine, laterLines string) {
	outer := f.indent
	f.write(firstLine)
	f.indent += laterLines
	f.blocksIn(n)
	f.indent = outer
}

func (f *flattener) codeBlock(n *ast.CodeBlock) {
	body, info := n.Value.Str(f.source), n.Info.Str(f.source)
	language := languageIn(info)
	if info != language || isBlank(body) { // the opening line holds content
		f.write(info)
	}
	f.monospace(body, language)
}

// languageIn returns the first word of a fence's opening line, if it can name a language.
func languageIn(info string) string {
	name, _, _ := strings.Cut(info, " ")
	if len(name) > maxLanguageLength || strings.ContainsFunc(name, func(r rune) bool {
		return !isAlphanumeric(r) && !strings.ContainsRune("+#-_", r)
	}) {
		return ""
	}
	return name
}

// monospace writes a block outside any list or quote, so it can be copied as it is.
func (f *flattener) monospace(text, language string) {
	if len(f.text) > 0 && f.text[len(f.text)-1] != '\n' {
		f.write("\n")
	}
	f.writeCode(strings.Trim(text, "\n"), style{{codeBlock, language}})
}

// writeCode leaves out the innermost mark if text would close it and cannot be escaped.
func (f *flattener) writeCode(text string, s style) {
	inner := len(s) - 1
	if closer := strings.TrimSpace(f.to.tags(s[inner]).Close); f.to.Escape == nil && closer != "" && strings.Contains(text, closer) {
		s = s[:inner]
	}
	f.writeStyled(text, s)
}
