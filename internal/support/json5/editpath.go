package json5

import (
	"fmt"
	"strconv"
	"strings"
	"unicode/utf8"
)

// A Step leads from an object or a list to a value inside it.
type Step struct {
	// Key is a member's key, or an item's index in decimal.
	Key string
	// IsIndex says that a missing container is to be made a list.
	IsIndex bool
}

// Item returns the step to a list's item.
func Item(index int) Step { return Step{Key: strconv.Itoa(index), IsIndex: true} }

// Index returns the step as a list index, or -1.
func (s Step) Index() int {
	if index, err := strconv.Atoi(s.Key); err == nil && index >= 0 {
		return index
	}
	return -1
}

// A Path leads from the outermost value to one inside it.
type Path []Step

// ParsePath reads a path such as a.b[0]["key.with.dots"].
func ParsePath(text string) (Path, error) {
	p := parser{src: strings.TrimSpace(text)}
	if utf8.ValidString(text) {
		for path := (Path{}); len(path) < maxDepth/2; {
			step, ok := p.step()
			if !ok {
				break
			}
			path = append(path, step)
			if p.peek() == endOfFile {
				return path, nil
			} else if !p.accept(".") && p.peek() != '[' {
				break
			}
		}
	}
	return nil, fmt.Errorf(`%q is not a key path; write it as a.b[0].c, with ["..."] around a key that has dots, in up to %d steps`, text, maxDepth/2)
}

func (p *parser) step() (step Step, ok bool) {
	bracketed := p.accept("[")
	switch {
	case isQuote(p.peek()):
		var err error
		step.Key, err = p.quoted()
		ok = err == nil
	case bracketed:
		step.Key = strings.TrimSpace(p.takeWhile(func(r rune) bool { return r != ']' }))
		step.IsIndex, ok = strings.Trim(step.Key, "0123456789") == "", step.Key != ""
	default:
		step.Key = p.takeWhile(func(r rune) bool { return r != '.' && r != '[' && r != ']' })
		ok = step.Key != ""
	}
	return step, ok && (!bracketed || p.accept("]"))
}

// String returns a text that ParsePath reads back.
func (path Path) String() string {
	var text strings.Builder
	for i, step := range path {
		switch {
		case step.IsIndex:
			text.WriteString("[" + step.Key + "]")
		case step.Key == "" || strings.ContainsAny(step.Key, `.[]"'`) || strings.ContainsFunc(step.Key, func(r rune) bool { return isSpace(r) || r == '\u0085' }):
			text.WriteString("[" + quote(step.Key) + "]")
		case i > 0:
			text.WriteString("." + step.Key)
		default:
			text.WriteString(step.Key)
		}
	}
	return text.String()
}

// Child returns the value that step leads to, or nil.
func (n *Node) Child(step Step) *Node {
	if index := step.Index(); n != nil && index >= 0 && index < len(n.Items) {
		return n.Items[index]
	}
	return n.Get(step.Key)
}
