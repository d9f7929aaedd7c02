package jsregexp

import (
	"fmt"
	"strings"
)

// render writes a tree in the engine's syntax, to be matched against folded text.
func render(n node) string {
	switch n := n.(type) {
	case literal:
		return renderRune(fold(rune(n)))
	case class:
		return renderClass(n)
	case assertion:
		return string(n)
	case backreference:
		return fmt.Sprintf(`(?:\%d)`, n)
	case sequence:
		return renderAll(n, "")
	case alternation:
		return renderAll(n, "|")
	case group:
		return "(" + string(n.kind) + render(n.body) + ")"
	case repetition:
		return render(n.body) + renderQuantifier(n)
	}
	panic(fmt.Sprintf("jsregexp: unknown node %T", n))
}

func renderAll(nodes []node, separator string) string {
	parts := make([]string, len(nodes))
	for i, n := range nodes {
		parts[i] = render(n)
	}
	return strings.Join(parts, separator)
}

func renderQuantifier(rep repetition) string {
	quantifier := fmt.Sprintf("{%d,%d}", rep.min, rep.max)
	if rep.max == unbounded {
		quantifier = fmt.Sprintf("{%d,}", rep.min)
	}
	if rep.lazy {
		quantifier += "?"
	}
	return quantifier
}

func renderClass(c class) string {
	var b strings.Builder
	b.WriteByte('[')
	if c.negated {
		b.WriteByte('^')
	}
	for _, member := range c.members.folded() {
		b.WriteString(renderRune(member.lo) + "-" + renderRune(member.hi))
	}
	b.WriteByte(']')
	return b.String()
}

// renderRune escapes everything that the engine could take for syntax.
func renderRune(r rune) string {
	if r > lastUnit {
		return string(r)
	}
	return fmt.Sprintf(`\u%04X`, r)
}
