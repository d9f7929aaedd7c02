package json5

import (
	"fmt"
	"slices"
	"strings"
)

// Set returns src with value at path, and all other text as it was. It makes
// the containers on the way, and an index one past a list's end adds an item.
func Set(src []byte, path Path, value *Node) ([]byte, error) {
	root, err := Parse("", src)
	if err != nil {
		return nil, err
	}
	e := editor{string(src), styleOf(string(src), root)}
	parent, n, depth := root, root, 0
	for depth < len(path) && n.Child(path[depth]) != nil {
		parent, n, depth = n, n.Child(path[depth]), depth+1
	}
	if depth == len(path) || n.Kind == Null {
		if value, err = nest(path, depth, value); err != nil {
			return nil, err
		}
		return []byte(e.replace(parent, n, value)), nil
	}
	switch {
	case n.Kind < Array:
		return nil, fmt.Errorf("%s is %v, which holds no keys; unset it, or set it as a whole", path[:depth], n.Kind)
	case n.Kind == Array && path[depth].Index() != len(n.Items):
		return nil, noSuchItem(path[:depth], len(n.Items))
	}
	if value, err = nest(path, depth+1, value); err != nil {
		return nil, err
	}
	return []byte(e.insert(parent, n, path[depth].Key, value)), nil
}

// Unset returns src without the value at path, if it has one. Only the comments inside that entry go with it.
func Unset(src []byte, path Path) ([]byte, error) {
	for len(path) > 0 {
		parent, err := Parse("", src)
		if err != nil {
			return nil, err
		}
		for _, step := range path[:len(path)-1] {
			parent = parent.Child(step)
		}
		n := parent.Child(path[len(path)-1])
		if n == nil {
			break
		}
		// In an object, an earlier entry with the same key would now take effect, so look again.
		src = []byte(editor{src: string(src)}.remove(parent, n))
		if parent.Kind == Array {
			break
		}
	}
	return src, nil
}

// UnsetItems is Unset for any number of items of one list, for which it parses src once.
func UnsetItems(src []byte, list Path, unwanted func(index int) bool) ([]byte, error) {
	n, err := Parse("", src)
	if err != nil {
		return nil, err
	}
	for _, step := range list {
		n = n.Child(step)
	}
	if n == nil || n.Kind != Array {
		return src, nil
	}
	e := editor{src: string(src)}
	entries := e.entries(n)
	for i := range slices.Backward(entries) {
		if unwanted(i) {
			e.src = e.removeEntry(entries, i)
		}
	}
	return []byte(e.src), nil
}

func noSuchItem(list Path, length int) error {
	return fmt.Errorf("%s is a list of %d; to add an item, set %s[%d]", list, length, list, length)
}

// nest wraps value in a new container for each step of path from depth on.
func nest(path Path, depth int, value *Node) (*Node, error) {
	for i, step := range slices.Backward(path[depth:]) {
		switch {
		case !step.IsIndex:
			value = &Node{Kind: Object, Members: []Member{{Key: step.Key, Value: value}}}
		case step.Index() == 0:
			value = &Node{Kind: Array, Items: []*Node{value}}
		default:
			return nil, noSuchItem(path[:depth+i], 0)
		}
	}
	return value, nil
}

type editor struct {
	src   string
	style style
}

// An entry is the span of an item or a member. Comma is the offset of the one after it, or 0.
type entry struct{ start, end, comma int }

// entries lists what a container holds as written, repeated keys included.
// The text has been parsed before, so there are no errors to meet.
func (e editor) entries(container *Node) []entry {
	p := parser{src: e.src, offset: container.Start + 1, locator: newLocator("", e.src)}
	var entries []entry
	for p.skipBlank() == nil && !p.atContainerEnd() {
		found := entry{start: p.offset}
		if container.Kind == Object {
			_, _ = p.member()
		} else {
			_, _ = p.value()
		}
		found.end = p.offset
		if p.skipBlank() == nil && p.accept(",") {
			found.comma = p.offset - 1
		}
		entries = append(entries, found)
	}
	return entries
}

// isSpread reports whether a container's closing bracket starts a line.
func (e editor) isSpread(container *Node) bool {
	_, leads := indentAt(e.src, container.End-1)
	return leads
}

func (e editor) replace(parent, old, value *Node) string {
	style := e.style
	if !e.isSpread(parent) {
		style = style.inline()
	}
	indent, _ := indentAt(e.src, old.Start)
	return e.src[:old.Start] + style.value(value, indent) + e.src[old.End:]
}

func (e editor) insert(parent, container *Node, key string, value *Node) string {
	entries, label := e.entries(container), ""
	if container.Kind == Object {
		label = e.style.key(key)
	}
	outer, spread := indentAt(e.src, container.End-1)
	indent, closerLine := outer+e.style.level, container.End-1-len(outer)
	switch inside := e.src[container.Start+1 : container.End-1]; {
	case len(entries) == 0 && spread:
		return e.src[:closerLine] + indent + label + e.style.value(value, indent) + e.style.newline + e.src[closerLine:]
	case strings.TrimSpace(inside) == "" && container.Kind == Object && (parent == container || e.isSpread(parent)):
		line := e.style.newline + indent + label + e.style.value(value, indent) + e.style.newline + outer
		return e.src[:container.Start+1] + line + e.src[container.End-1:]
	case len(entries) == 0:
		return e.src[:container.Start+1] + label + e.style.inline().value(value, "") + e.src[container.Start+1:]
	}
	last := entries[len(entries)-1]
	if !spread {
		return e.src[:last.end] + ", " + label + e.style.inline().value(value, "") + e.src[last.end:]
	}
	if own, leads := indentAt(e.src, last.start); leads {
		indent = own
	}
	line := indent + label + e.style.value(value, indent)
	if last.comma != 0 {
		return e.src[:closerLine] + line + "," + e.style.newline + e.src[closerLine:]
	}
	return e.src[:last.end] + "," + e.src[last.end:closerLine] + line + e.style.newline + e.src[closerLine:]
}

func (e editor) remove(container, n *Node) string {
	entries := e.entries(container)
	return e.removeEntry(entries, slices.IndexFunc(entries, func(found entry) bool { return found.end == n.End }))
}

// removeEntry returns the text without entry i. The offsets of earlier entries stay valid in it.
func (e editor) removeEntry(entries []entry, i int) string {
	gone := entries[i]
	before, after := e.src[:gone.start], e.src[gone.end:]
	if gone.comma != 0 {
		after = strings.TrimLeft(e.src[gone.end:gone.comma]+e.src[gone.comma+1:], " \t")
	} else if i > 0 { // plain JSON allows no comma after the last entry
		before = e.src[:entries[i-1].comma] + e.src[entries[i-1].comma+1:gone.start]
		entries[i-1].comma = 0
	}
	indent, leads := indentAt(before, len(before))
	switch rest, next, _ := strings.Cut(after, "\n"); {
	case leads && strings.TrimSpace(rest) == "":
		return strings.TrimSuffix(before, indent) + next
	case !leads && (gone.comma == 0 || strings.TrimSpace(rest) == ""):
		return strings.TrimRight(before, " \t") + after
	}
	return before + after
}
