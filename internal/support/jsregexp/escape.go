package jsregexp

import (
	"errors"
	"slices"
	"strconv"

	"pincer/internal/support/lazy"
)

var (
	groupNumberSyntax  = lazy.Regexp(`^[1-9]\d*`)
	octalSyntax        = lazy.Regexp(`^(?:[0-3][0-7]{0,2}|[4-7][0-7]?)`)
	hexSyntax          = lazy.Regexp(`^(?:x[[:xdigit:]]{2}|u[[:xdigit:]]{4})`)
	controlSyntax      = lazy.Regexp(`^c[A-Za-z]`)
	classControlSyntax = lazy.Regexp(`^c[0-9_]`)

	errUnknownName = errors.New(`\k must be followed by the <name> of a group`)
)

var letterEscapes = map[rune]node{
	'b': literal('\b'), // reached only in a class; elsewhere it is an assertion
	'f': literal('\f'),
	'n': literal('\n'),
	'r': literal('\r'),
	't': literal('\t'),
	'v': literal('\v'),
	'd': class{members: digits},
	'D': class{members: digits.complement()},
	's': class{members: spaces},
	'S': class{members: spaces.complement()},
	'w': class{members: wordUnits},
	'W': class{members: wordUnits.complement()},
}

// atomEscape reads what follows a backslash outside a class.
func (p *parser) atomEscape() (node, error) {
	if number := groupNumberSyntax().FindString(p.rest); number != "" && count(number) <= len(p.groupNames) {
		p.accept(number)
		return backreference(count(number)), nil
	}
	if p.hasNamedGroup() && p.accept("k") {
		m := p.acceptMatch(nameSyntax())
		if m == nil || !slices.Contains(p.groupNames, m[1]) {
			return nil, errUnknownName
		}
		return backreference(slices.Index(p.groupNames, m[1]) + 1), nil
	}
	return p.characterEscape()
}

// classEscape reads what follows a backslash inside a class.
func (p *parser) classEscape() (node, error) {
	if m := p.acceptMatch(classControlSyntax()); m != nil {
		return control(m[0][1]), nil
	}
	if p.hasNamedGroup() && p.at("k") {
		return nil, errors.New(`\k cannot stand inside []`)
	}
	return p.characterEscape()
}

// characterEscape reads the escapes that mean the same in and out of a class.
// One that JavaScript does not know, such as \A or \p, is the letter itself.
func (p *parser) characterEscape() (node, error) {
	if p.done() {
		return nil, errors.New("it ends with a backslash; for the character itself, write two")
	}
	if m := p.acceptMatch(octalSyntax()); m != nil {
		return unitCode(m[0], 8)
	}
	if m := p.acceptMatch(hexSyntax()); m != nil {
		return unitCode(m[0][1:], 16)
	}
	if m := p.acceptMatch(controlSyntax()); m != nil {
		return control(m[0][1]), nil
	}
	if p.at("c") {
		// Without a letter after the c, the backslash stands for itself.
		return literal('\\'), nil
	}
	unit := p.next()
	if meaning, ok := letterEscapes[unit]; ok {
		return meaning, nil
	}
	return literal(unit), nil
}

func (p *parser) hasNamedGroup() bool {
	return slices.ContainsFunc(p.groupNames, func(name string) bool { return name != "" })
}

func control(letter byte) literal { return literal(letter % 32) }

func unitCode(digits string, base int) (node, error) {
	code, err := strconv.ParseUint(digits, base, 16)
	return literal(code), err
}
