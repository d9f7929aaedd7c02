// Package secret keeps credentials out of text that people or models read.
package secret

import (
	"cmp"
	"fmt"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
)

const mask = "[redacted]"

// minLength keeps words such as "none", which local model servers take as a
// key, from being masked wherever they appear.
const minLength = 6

// A Value is a credential. Printing or encoding it gives a mask; convert it
// to a string to use it. The config also accepts a reference in its place.
type Value string

// String returns a mask.
func (Value) String() string { return mask }

// Format prints a mask under every verb, since some would bypass String.
func (Value) Format(f fmt.State, _ rune) { fmt.Fprint(f, mask) }

// MarshalText returns a mask.
func (Value) MarshalText() ([]byte, error) { return []byte(mask), nil }

// minInProse is the length from which a credential cannot be an ordinary word.
const minInProse = 12

// A Redactor masks the credentials that it has been told about. It never
// forgets one, since a replaced key may still be valid. The zero value is ready.
type Redactor struct {
	mu         sync.Mutex
	all, prose masks
}

// Add makes the redactor mask values, also where a URL or quoting has escaped them.
func (r *Redactor) Add(values ...Value) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.all.add(values, minLength)
	r.prose.add(values, minInProse)
}

// Redact masks every known credential. It is for logs and errors.
func (r *Redactor) Redact(text string) string { return r.all.apply(text) }

// RedactProse is Redact for what people and models write. It spares credentials that are short enough to be words.
func (r *Redactor) RedactProse(text string) string { return r.prose.apply(text) }

type masks struct {
	known    []string
	replacer atomic.Pointer[strings.Replacer]
}

func (m *masks) add(values []Value, shortest int) {
	for _, v := range values {
		if s := string(v); len(s) >= shortest {
			quoted := strconv.Quote(s)
			m.known = append(m.known, s, url.QueryEscape(s), url.PathEscape(s), quoted[1:len(quoted)-1])
		}
	}
	// Longest first, so that a secret that starts with another is masked whole.
	slices.SortFunc(m.known, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	m.known = slices.Compact(m.known)
	pairs := make([]string, 0, 2*len(m.known))
	for _, s := range m.known {
		pairs = append(pairs, s, mask)
	}
	m.replacer.Store(strings.NewReplacer(pairs...))
}

func (m *masks) apply(text string) string {
	if replacer := m.replacer.Load(); replacer != nil {
		return replacer.Replace(text)
	}
	return text
}
