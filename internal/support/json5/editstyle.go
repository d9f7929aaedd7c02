package json5

import (
	"cmp"
	"encoding/json"
	"slices"
	"strings"
)

// A style is how a file is laid out, so that what is added looks like the rest.
type style struct {
	bareKeys bool
	newline  string // empty for a value on one line
	level    string // one level of indentation
}

func styleOf(src string, root *Node) style {
	s := style{newline: "\n", level: "  "}
	if strings.Contains(src, "\r\n") {
		s.newline = "\r\n"
	}
	if len(root.Members) > 0 {
		first := root.Members[0].KeyStart
		indent, _ := indentAt(src, first)
		s.level = cmp.Or(indent, s.level)
		s.bareKeys = slices.ContainsFunc(root.Members, func(m Member) bool { return !isQuote(rune(src[m.KeyStart])) })
	}
	return s
}

// indentAt returns the indentation of the line that holds offset, and whether nothing else precedes offset there.
func indentAt(src string, offset int) (indent string, leads bool) {
	line := src[strings.LastIndexByte(src[:offset], '\n')+1 : offset]
	indent = line[:len(line)-len(strings.TrimLeft(line, " \t"))]
	return indent, indent == line
}

func (s style) inline() style {
	s.newline = ""
	return s
}

// Format returns a value as indented JSON. Only Infinity and NaN need JSON5.
func Format(n *Node) string { return style{newline: "\n", level: "  "}.value(n, "") }

// value writes n for a line with the given indentation.
func (s style) value(n *Node, indent string) string {
	switch n.Kind {
	case Null:
		return "null"
	case String:
		return quote(n.Text)
	case Bool, Number:
		return n.Text
	}
	opener, pad := "{", " "
	if n.Kind == Array {
		opener, pad = "[", ""
		if !slices.ContainsFunc(n.Items, func(item *Node) bool { return item.Kind >= Array }) {
			s = s.inline()
		}
	}
	var entries []string
	for _, item := range n.Items {
		entries = append(entries, s.value(item, indent+s.level))
	}
	for _, m := range n.Members {
		entries = append(entries, s.key(m.Key)+s.value(m.Value, indent+s.level))
	}
	switch {
	case len(entries) == 0:
		return opener + closerOf(n.Kind)
	case s.newline == "":
		return opener + pad + strings.Join(entries, ", ") + pad + closerOf(n.Kind)
	}
	inner := s.newline + indent + s.level
	return opener + inner + strings.Join(entries, ","+inner) + s.newline + indent + closerOf(n.Kind)
}

func (s style) key(key string) string {
	needsQuotes := func(r rune) bool { return r > 'z' || !isNamePart(r) }
	if !s.bareKeys || key == "" || isDigit(rune(key[0])) || strings.ContainsFunc(key, needsQuotes) {
		key = quote(key)
	}
	return key + ": "
}

func quote(text string) string {
	var quoted strings.Builder
	encoder := json.NewEncoder(&quoted)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(text) // a string always encodes
	return strings.TrimSuffix(quoted.String(), "\n")
}
