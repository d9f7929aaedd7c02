// Package jsregexp matches text as JavaScript's new RegExp(pattern, "i") does:
// ignoring case, by UTF-16 code unit, with the lenient syntax that applies
// outside Unicode mode.
//
// The regexp2 engine does the matching. Its own syntax and case folding are not
// quite JavaScript's, so a pattern is parsed here and rewritten in a plain,
// case-sensitive form, and the text is folded to suit.
//
// A match that could be slow runs under regexp2's timeout, whose clock is one
// goroutine for the whole process that exits about a second after its last use.
// Such a match must not run in a testing/synctest bubble, which would capture
// the clock. Simple patterns on short texts never start it.
package jsregexp

import (
	"errors"
	"fmt"
	"strings"
	"sync"
	"time"
	"unicode/utf8"

	"github.com/dlclark/regexp2/v2"
)

// MaxLength is the most characters that a pattern may have.
const MaxLength = 1000

const (
	matchTimeout = 100 * time.Millisecond

	// backtrackSlots lets a group repeat across the longest chat messages.
	backtrackSlots = 1 << 20
)

// Compile's errors wrap one of these.
var (
	ErrInvalid = errors.New("not a valid JavaScript regular expression")
	ErrUnsafe  = errors.New("refused as unsafe")
	ErrTooLong = errors.New("pattern too long")
)

func init() {
	// A timeout can be two periods late, and the default period is 100 ms.
	// The setting is unsynchronized, so it has to precede every match.
	regexp2.SetTimeoutCheckPeriod(20 * time.Millisecond)
}

// A Regexp is a compiled pattern. It is safe for concurrent use.
type Regexp struct {
	pattern string

	// Texts shorter than timedFrom code units cannot take long, and are matched
	// without waking the timeout clock.
	timedFrom      int
	timed, untimed *regexp2.Regexp
}

// Compile parses a pattern. A backspace in it means \b, since that is what
// "\b" in a JSON string turns into.
func Compile(pattern string) (*Regexp, error) {
	if length := utf8.RuneCountInString(pattern); length > MaxLength {
		return nil, fmt.Errorf("%w: it has %d characters and the limit is %d", ErrTooLong, length, MaxLength)
	}
	root, err := parse(strings.ReplaceAll(pattern, "\b", `\b`))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	if nestsRepetition(root, false) {
		return nil, fmt.Errorf("%w: nested repetition, as in (a+)+, can take exponential time; remove the inner or the outer repetition", ErrUnsafe)
	}

	r := &Regexp{pattern: pattern, timedFrom: shortestSlowText(root)}
	source := render(root)
	if r.untimed, err = newEngine(source); err != nil {
		return nil, err
	}
	if r.timed, err = newEngine(source); err != nil {
		return nil, err
	}
	r.timed.MatchTimeout = matchTimeout
	return r, nil
}

func newEngine(source string) (*regexp2.Regexp, error) {
	engine, err := regexp2.Compile(source, regexp2.ECMAScript, regexp2.OptionMaxBacktrackingStackSize(backtrackSlots))
	if err != nil {
		return nil, fmt.Errorf("%w: %w", ErrInvalid, err)
	}
	return engine, nil
}

var unitBuffers = sync.Pool{New: func() any { return new([]rune) }}

// Match reports whether the pattern matches anywhere in text. It gives up with
// an error after about 100 ms, or if backtracking needs too much memory.
func (r *Regexp) Match(text string) (bool, error) {
	units := unitBuffers.Get().(*[]rune)
	defer unitBuffers.Put(units)
	*units = appendFolded((*units)[:0], text)

	engine := r.untimed
	if len(*units) >= r.timedFrom {
		engine = r.timed
	}
	matched, err := engine.MatchRunes(*units)
	if err != nil {
		return false, fmt.Errorf("matching pattern %q: %w", r.pattern, err)
	}
	return matched, nil
}

// String returns the pattern as it was given to Compile.
func (r *Regexp) String() string { return r.pattern }
