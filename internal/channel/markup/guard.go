package markup

import (
	"bytes"
	"strings"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/text"
	"github.com/yuin/goldmark/v2/util"
)

// Past these limits text is sent as written, because goldmark's time, memory or
// recursion would grow faster than the text does.
const (
	maxBlockDepth   = 20   // a quote counts one, a list two
	maxInlineMarks  = 2000 // in a paragraph; each may search all the others
	maxDelimiterRun = 6    // of * or _; every two nest one level deeper
	maxSpareCells   = 1000 // in a table, beyond one cell for each of its bytes
)

const (
	maxTreeBytes = 48 << 20
	// An ordinary reply never waits for a long one.
	smallTreeBytes = 1 << 20
)

var startsNode = [256]bool{
	'*': true, '_': true, '~': true, '`': true, '[': true, ']': true, '!': true, '<': true, '|': true, '\\': true, '&': true, ':': true,
}

// treeBytes estimates the memory that parsing and laying out markdown take.
// That follows the characters that can start a node, far more than the length.
func treeBytes(markdown string) int64 {
	const perByte, perNode, perIndent = 8, 320, 4
	const maxIndent = maxBlockDepth / 2 * len("123456789. ")
	var total int64
	indent, columns := 0, 0 // the widest margin so far, and the width of the table that a line may be in
	for line := range strings.Lines(markdown) {
		content := strings.TrimLeft(line, ">-+*.)0123456789 \t")
		margin := line[:len(line)-len(content)]
		nodes := 1
		if strings.HasPrefix(content, "#") {
			nodes++
		}
		for _, c := range []byte(margin) {
			if c != ' ' && c != '\t' && !util.IsNumeric(c) {
				nodes += 2
			}
		}
		for _, c := range []byte(content) {
			if startsNode[c] {
				nodes++
			}
		}
		if line == "\n" {
			columns = 0
		} else if strings.Trim(content, "|-: \t\n") == "" {
			columns = max(columns, strings.Count(content, "|"))
		}
		// A short row is filled with cells, and each <br> starts a line that is indented or padded.
		breaks := strings.Count(content, "<br")
		nodes = max(nodes, columns) + breaks*min(columns, maxBrokenColumns)
		indent = max(indent, min(len(margin), maxIndent))
		total += perByte*int64(len(line)) + perNode*int64(nodes) + perIndent*int64(indent)*int64(1+breaks)
	}
	return total
}

// A depthGuard opens no container deeper than maxBlockDepth.
type depthGuard struct{ parser.BlockParser }

func (g depthGuard) Open(parent ast.Node, reader text.Reader, pc parser.Context) (ast.Node, parser.State) {
	depth := 0
	for n := parent; n != nil; n = n.Parent() {
		depth++
	}
	// Under a list, goldmark is only on its way to the next item.
	if depth > maxBlockDepth && parent.Kind() != ast.KindList {
		return nil, parser.NoChildren
	}
	return g.BlockParser.Open(parent, reader, pc)
}

// An inlineGuard takes the rest of a paragraph as text after maxInlineMarks.
type inlineGuard struct{}

type markCount struct {
	block ast.Node
	marks int
}

var markCountKey = parser.NewContextKey()

func (inlineGuard) Trigger() []byte { return []byte("*_~`[]!<") }

func (inlineGuard) Parse(block ast.Node, reader text.Reader, pc parser.Context) ast.Node {
	count := pc.ComputeIfAbsent(markCountKey, func() any { return new(markCount) }).(*markCount)
	if count.block != block {
		*count = markCount{block: block}
	}
	count.marks++
	if count.marks <= maxInlineMarks {
		return nil
	}
	line, _ := reader.PeekLine()
	return takeText(reader, len(bytes.TrimSuffix(line, []byte("\n"))))
}

// A tableGuard leaves as a paragraph a table that has no "|", or whose short rows would be filled with more than
// maxSpareCells. goldmark's search for tables cannot be wrapped, so the lines are hidden from it until afterTables.
type tableGuard struct{}

var hiddenLinesKey = parser.NewContextKey()

func (tableGuard) Transform(paragraph *ast.Paragraph, reader text.Reader, pc parser.Context) {
	lines := paragraph.Source()
	if len(lines) < 2 {
		return
	}
	columns, size := 0, 0
	for _, line := range lines {
		columns = max(columns, bytes.Count(line.Bytes(reader.Source()), []byte("|")))
		size += line.Len()
	}
	if columns == 0 || columns*len(lines) > size+maxSpareCells {
		pc.Set(hiddenLinesKey, lines)
		paragraph.SetSource(nil)
	}
}

type afterTables struct{}

func (afterTables) Transform(paragraph *ast.Paragraph, _ text.Reader, pc parser.Context) {
	if lines, hidden := pc.Get(hiddenLinesKey).([]text.Segment); hidden {
		paragraph.SetSource(lines)
		pc.Set(hiddenLinesKey, nil)
	}
}
