package markup

import (
	"bytes"
	"cmp"
	"slices"
	"strings"

	"github.com/rivo/uniseg"
	"github.com/yuin/goldmark/v2/ast"
	east "github.com/yuin/goldmark/v2/extension/ast"
)

// maxColumnWidth keeps one long cell from padding every row off a phone's
// screen. A longer cell sticks out of its column.
const maxColumnWidth = 32

// maxBrokenColumns is the widest table whose cells may have several lines, each of which pads every column.
const maxBrokenColumns = 10

type cell struct {
	text  string
	width int
}

// table returns a table as aligned lines.
func (f *flattener) table(table *east.Table) string {
	var rows [][]cell
	var alignments []east.Alignment
	for n := range table.FirstChild().Children() {
		alignments = append(alignments, n.(*east.TableCell).Alignment)
	}
	widths := make([]int, len(alignments))
	headerLines := 0
	inner := flattener{source: f.source, to: f.to, inCell: true}
	for _, row := range rowsOf(table) {
		rows = appendLines(rows, inner.cells(row))
		headerLines = cmp.Or(headerLines, len(rows))
	}
	for _, cells := range rows {
		for i, c := range cells {
			widths[i] = max(widths[i], min(c.width, maxColumnWidth))
		}
	}

	var out []byte
	for r, cells := range rows {
		for i, c := range cells {
			if i > 0 {
				out = append(out, " | "...)
			}
			out = c.appendPadded(out, widths[i], alignments[i])
		}
		out = append(bytes.TrimRight(out, " "), '\n')
		if r == headerLines-1 {
			dashes := make([]string, len(widths))
			for i, width := range widths {
				dashes[i] = strings.Repeat("-", width)
			}
			out = append(out, strings.Join(dashes, "-+-")+"\n"...)
		}
	}
	return string(out)
}

// rowsOf returns the header of a table and then the rows of its body.
func rowsOf(table *east.Table) []ast.Node {
	rows := []ast.Node{table.FirstChild()}
	if body := table.FirstChild().NextSibling(); body != nil {
		rows = slices.AppendSeq(rows, body.Children())
	}
	return rows
}

// appendLines adds a row as one line, or as many as its tallest cell has. It uses up texts.
func appendLines(lines [][]cell, texts []string) [][]cell {
	for {
		cells := make([]cell, len(texts))
		for i, text := range texts {
			if len(texts) > maxBrokenColumns {
				text = strings.ReplaceAll(text, "\n", "; ")
			}
			text, texts[i], _ = strings.Cut(text, "\n")
			cells[i] = cell{text, displayWidth(text)}
		}
		for len(cells) > 1 && cells[len(cells)-1].text == "" {
			cells = cells[:len(cells)-1]
		}
		lines = append(lines, cells)
		if !slices.ContainsFunc(texts, func(rest string) bool { return rest != "" }) {
			return lines
		}
	}
}

func displayWidth(text string) int {
	if !strings.ContainsFunc(text, func(r rune) bool { return r < ' ' || r > '~' }) {
		return len(text) // many times faster than asking
	}
	return uniseg.StringWidth(text)
}

// cells uses f, which has nothing else to lay out, for one cell after another.
func (f *flattener) cells(row ast.Node) []string {
	cells := make([]string, 0, row.ChildCount())
	for n := row.FirstChild(); n != nil; n = n.NextSibling() {
		f.text, f.spans = f.text[:0], f.spans[:0]
		f.inlinesIn(n)
		if lines := n.(*east.TableCell).Source(); n == row.LastChild() && len(lines) > 0 {
			// goldmark drops the cells that a row has beyond the header's.
			surplus, _, _ := bytes.Cut(f.source[lines[0].Stop:], []byte("\n"))
			surplus = bytes.Trim(surplus, "| \t")
			if len(surplus) > 0 {
				f.write(" | " + string(surplus))
			}
		}
		cells = append(cells, string(f.text))
	}
	return cells
}

func (c cell) appendPadded(out []byte, width int, alignment east.Alignment) []byte {
	padding, left := strings.Repeat(" ", max(0, width-c.width)), 0
	switch alignment {
	case east.AlignRight:
		left = len(padding)
	case east.AlignCenter:
		left = len(padding) / 2
	}
	return append(append(append(out, padding[:left]...), c.text...), padding[left:]...)
}
