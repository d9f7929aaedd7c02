package jsregexp

import "math"

// A node is part of a parsed pattern: one of the types in this file.
type node interface{ isNode() }

type (
	// A literal matches one code unit.
	literal rune

	// A class matches one code unit that is, or is not, in a set.
	class struct {
		members unitSet
		negated bool
	}

	// An assertion is ^, $, \b or \B.
	assertion string

	// A backreference holds the number of a group, even if it was named.
	backreference int

	sequence    []node
	alternation []node

	group struct {
		kind groupKind
		body node
	}

	repetition struct {
		body     node
		min, max int
		lazy     bool
	}
)

func (literal) isNode()       {}
func (class) isNode()         {}
func (assertion) isNode()     {}
func (backreference) isNode() {}
func (sequence) isNode()      {}
func (alternation) isNode()   {}
func (group) isNode()         {}
func (repetition) isNode()    {}

// unbounded is the max of *, + and {n,}.
const unbounded = math.MaxInt32

// A groupKind is what follows the opening parenthesis.
type groupKind string

const (
	capturing          groupKind = ""
	nonCapturing       groupKind = "?:"
	lookahead          groupKind = "?="
	negativeLookahead  groupKind = "?!"
	lookbehind         groupKind = "?<="
	negativeLookbehind groupKind = "?<!"
)
