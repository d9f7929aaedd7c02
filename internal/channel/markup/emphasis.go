package markup

import (
	"bytes"
	"unicode/utf8"

	"github.com/yuin/goldmark/v2/ast"
	east "github.com/yuin/goldmark/v2/extension/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// An emphasisParser reads runs of *, _ and ~. goldmark's own takes a short emphasis
// in one step, so its closing run would get past isProse and the rules for CJK text.
type emphasisParser struct{}

func (emphasisParser) Trigger() []byte { return []byte("*_~") }

func (emphasisParser) Parse(_ ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	line, segment := reader.PeekLine()
	char, before := line[0], reader.PrecedingCharacter()
	rest := bytes.TrimLeft(line, string(line[:1]))
	length := len(line) - len(rest)
	if isProse(before, char, length, rest) {
		return takeText(reader, length)
	}
	if char == '~' && before == '~' {
		return nil
	}
	after := ' '
	if len(rest) > 0 {
		after, _ = utf8.DecodeRune(rest)
	}
	opens, closes := parser.IsLeftFlankingDelimiterRun(before, after), parser.IsRightFlankingDelimiterRun(before, after)
	if char == '_' { // not inside a word
		opens, closes = opens && (!closes || util.IsPunctRune(before)), closes && (!opens || util.IsPunctRune(after))
	} else if !opens || !closes {
		alsoOpens, alsoCloses := cjkFlanking(before, reader.Source(), segment.Start, length)
		opens, closes = opens || alsoOpens, closes || alsoCloses
	}
	return pushDelimiter(parser.NewDelimiter(opens, closes, length, char, emphasis(char)), length, reader, pc)
}

// pushDelimiter takes the next size bytes as d. They are shown as text if d finds no partner.
func pushDelimiter(d *parser.Delimiter, size int, reader text.Reader, pc parser.Context) ast.Node {
	d.Value = take(reader, size)
	pc.PushDelimiter(d)
	return d
}

// An emphasis pairs the runs of one character.
type emphasis byte

func (e emphasis) IsDelimiter(c byte) bool { return c == byte(e) }

func (emphasis) CanOpenCloser(opener, closer *parser.Delimiter) bool {
	return opener.Char == closer.Char
}

func (e emphasis) OnMatch(length int) ast.Node {
	switch {
	case e == '~':
		return east.NewStrikethrough()
	case length > 1:
		return ast.NewStrong()
	}
	return ast.NewEmphasis()
}
