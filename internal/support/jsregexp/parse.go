package jsregexp

import (
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf16"
	"unicode/utf8"

	"pincer/internal/support/lazy"
)

// maxCount stands in for any larger count in braces. No message is that long,
// and the engine's arithmetic stays in range.
const maxCount = 1 << 20

var (
	countSyntax = lazy.Regexp(`^\{(\d+)(,(\d*))?\}`)
	nameSyntax  = lazy.Regexp(`^<([\pL\p{Nl}$_][\pL\p{Nl}$_\p{Nd}\p{Mn}\p{Mc}\p{Pc}\x{200C}\x{200D}]*)>`)

	errNothingToRepeat = errors.New(`*, +, ? or a count in braces has nothing to repeat; for the character itself, put a backslash before it`)
)

type parser struct {
	rest string

	// lowSurrogate is the unread second half of the last character, or 0.
	lowSurrogate rune

	// groupNames has an entry for each capturing group, empty if it is unnamed.
	groupNames []string
	groupsRead int
}

// parse follows the grammar in Annex B of the ECMAScript 2024 standard.
func parse(pattern string) (node, error) {
	p := parser{rest: pattern, groupNames: scanGroups(pattern)}
	root, err := p.alternation()
	if err == nil && !p.done() {
		return nil, errors.New(`a ) closes no group; for the character itself, write \)`)
	}
	return root, err
}

// scanGroups lists the capturing groups ahead of parsing, because what \1 and
// \k mean depends on groups that may come after them.
func scanGroups(pattern string) (names []string) {
	inClass := false
	for i := 0; i < len(pattern); i++ {
		switch after := pattern[i+1:]; pattern[i] {
		case '\\':
			i++
		case '[':
			inClass = true
		case ']':
			inClass = false
		case '(':
			if inClass {
				continue
			}
			if extension, ok := strings.CutPrefix(after, "?"); !ok {
				names = append(names, "")
			} else if m := nameSyntax().FindStringSubmatch(extension); m != nil {
				names = append(names, m[1])
			}
		}
	}
	return names
}

func (p *parser) done() bool { return p.rest == "" && p.lowSurrogate == 0 }

func (p *parser) at(text string) bool {
	return p.lowSurrogate == 0 && strings.HasPrefix(p.rest, text)
}

// accept consumes text if it comes next.
func (p *parser) accept(text string) bool {
	found := p.at(text)
	if found {
		p.rest = p.rest[len(text):]
	}
	return found
}

// acceptMatch consumes what an anchored expression matches and returns its
// submatches, or nil.
func (p *parser) acceptMatch(syntax *regexp.Regexp) []string {
	if m := syntax.FindStringSubmatch(p.rest); m != nil && p.accept(m[0]) {
		return m
	}
	return nil
}

// next consumes one code unit.
func (p *parser) next() rune {
	if low := p.lowSurrogate; low != 0 {
		p.lowSurrogate = 0
		return low
	}
	r, size := utf8.DecodeRuneInString(p.rest)
	p.rest = p.rest[size:]
	if r > lastUnit {
		r, p.lowSurrogate = utf16.EncodeRune(r)
	}
	return r
}

func (p *parser) alternation() (node, error) {
	var branches alternation
	for {
		var branch sequence
		for !p.done() && !p.at("|") && !p.at(")") {
			term, err := p.term()
			if err != nil {
				return nil, err
			}
			branch = append(branch, term)
		}
		branches = append(branches, branch)
		if !p.accept("|") {
			return branches, nil
		}
	}
}

func (p *parser) term() (node, error) {
	for _, text := range []string{"^", "$", `\b`, `\B`} {
		if p.accept(text) {
			return assertion(text), nil
		}
	}
	if _, ok := p.quantifier(); ok {
		return nil, errNothingToRepeat
	}
	atom, err := p.atom()
	if err != nil {
		return nil, err
	}
	rep, ok := p.quantifier()
	if !ok {
		return atom, nil
	}
	if g, ok := atom.(group); ok && (g.kind == lookbehind || g.kind == negativeLookbehind) {
		return nil, errors.New("a lookbehind cannot be repeated")
	}
	if rep.min > rep.max {
		return nil, errors.New("the counts in braces are out of order; write the smaller one first")
	}
	rep.body = atom
	return rep, nil
}

// quantifier returns a repetition that lacks only its body.
func (p *parser) quantifier() (rep repetition, ok bool) {
	switch {
	case p.accept("*"):
		rep.max = unbounded
	case p.accept("+"):
		rep.min, rep.max = 1, unbounded
	case p.accept("?"):
		rep.max = 1
	default:
		m := p.acceptMatch(countSyntax())
		if m == nil {
			return rep, false
		}
		rep.min = count(m[1])
		switch m[2] {
		case "":
			rep.max = rep.min
		case ",":
			rep.max = unbounded
		default:
			rep.max = count(m[3])
		}
	}
	rep.lazy = p.accept("?")
	return rep, true
}

func count(digits string) int {
	n, _ := strconv.Atoi(digits) // the largest int on overflow
	return min(n, maxCount)
}

func (p *parser) atom() (node, error) {
	switch {
	case p.accept("."):
		return class{members: lineBreaks, negated: true}, nil
	case p.accept("("):
		return p.group()
	case p.accept("["):
		return p.class()
	case p.accept(`\`):
		return p.atomEscape()
	}
	return literal(p.next()), nil
}

func (p *parser) group() (node, error) {
	kind, err := p.groupKind()
	if err != nil {
		return nil, err
	}
	body, err := p.alternation()
	if err != nil {
		return nil, err
	}
	if !p.accept(")") {
		return nil, errors.New(`a ( is never closed; add ), or write \( for the character itself`)
	}
	return group{kind, body}, nil
}

func (p *parser) groupKind() (groupKind, error) {
	for _, kind := range []groupKind{nonCapturing, lookahead, negativeLookahead, lookbehind, negativeLookbehind} {
		if p.accept(string(kind)) {
			return kind, nil
		}
	}
	if p.accept("?") {
		m := p.acceptMatch(nameSyntax())
		if m == nil {
			return "", errors.New("(? must be followed by :, =, !, <=, <! or <name>; flags such as (?i) do not exist, and case is ignored already")
		}
		if slices.Contains(p.groupNames[:p.groupsRead], m[1]) {
			return "", fmt.Errorf("two groups are named %s; rename one", m[1])
		}
	}
	p.groupsRead++
	return capturing, nil
}

func (p *parser) class() (node, error) {
	c := class{negated: p.accept("^")}
	for !p.accept("]") {
		first, err := p.classAtom()
		if err != nil {
			return nil, err
		}
		if p.at("-]") || !p.accept("-") {
			c.members = append(c.members, membersOf(first)...)
			continue
		}
		last, err := p.classAtom()
		if err != nil {
			return nil, err
		}
		lo, fromUnit := first.(literal)
		hi, toUnit := last.(literal)
		switch {
		case !fromUnit || !toUnit:
			// Beside \d or the like, a hyphen stands for itself.
			c.members = slices.Concat(c.members, membersOf(first), unitSet{{'-', '-'}}, membersOf(last))
		case lo > hi:
			return nil, errors.New(`a range in [] is out of order; swap its ends, or write \- for a hyphen`)
		default:
			c.members = append(c.members, span{rune(lo), rune(hi)})
		}
	}
	return c, nil
}

// classAtom returns a literal, or a class that is not negated.
func (p *parser) classAtom() (node, error) {
	switch {
	case p.done():
		return nil, errors.New(`a [ is never closed; add ], or write \[ for the character itself`)
	case p.accept(`\`):
		return p.classEscape()
	}
	return literal(p.next()), nil
}

func membersOf(classAtom node) unitSet {
	if unit, ok := classAtom.(literal); ok {
		return unitSet{{rune(unit), rune(unit)}}
	}
	return classAtom.(class).members
}
