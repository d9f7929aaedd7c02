package wire

import (
	"slices"
	"strings"
)

// Phrases recognise a failure that another program reports with no code of its
// own. They are in lower case, and are for that program's words, never for the
// text of an error that we made.
type Phrases []string

// In reports whether text holds any of the phrases, in any letter case.
func (p Phrases) In(text string) bool {
	text = strings.ToLower(text)
	return slices.ContainsFunc(p, func(phrase string) bool { return strings.Contains(text, phrase) })
}
