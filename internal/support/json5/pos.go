package json5

import (
	"fmt"
	"strings"
	"unicode/utf8"
)

const byteOrderMark = "\uFEFF"

// A Pos is a place in a file as an editor shows it. Line and Column start at 1,
// and Column counts characters. LF, CRLF and a lone CR each end a line.
type Pos struct {
	File         string
	Line, Column int
}

// String returns file:line:column.
func (p Pos) String() string {
	return fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
}

// A locator turns byte offsets into positions. It resumes from its last answer,
// so locating every value costs one pass even if the file is a single line.
type locator struct {
	src    string
	offset int
	pos    Pos
}

func newLocator(file, src string) locator {
	l := locator{src: src, pos: Pos{File: file, Line: 1, Column: 1}}
	if strings.HasPrefix(src, byteOrderMark) {
		l.offset = len(byteOrderMark)
	}
	return l
}

// locate must not be given a smaller offset than on the previous call.
func (l *locator) locate(offset int) Pos {
	for ; l.offset < offset; l.offset++ {
		switch b := l.src[l.offset]; {
		case b == '\n', b == '\r' && !strings.HasPrefix(l.src[l.offset:], "\r\n"):
			l.pos.Line++
			l.pos.Column = 1
		case utf8.RuneStart(b):
			l.pos.Column++
		}
	}
	return l.pos
}
