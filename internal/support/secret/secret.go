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

// A Redactor masks the credentials that it has been told about. It never
// forgets one, since a replaced key may still be valid. The zero value is ready.
type Redactor struct {
	mu       sync.Mutex
	known    []string
	replacer atomic.Pointer[strings.Replacer]
}

// Add makes the redactor mask values, also where a URL or quoting has escaped them.
func (r *Redactor) Add(values ...Value) {
	r.mu.Lock()
	defer r.mu.Unlock()
	for _, v := range values {
		if s := string(v); len(s) >= minLength {
			quoted := strconv.Quote(s)
			r.known = append(r.known, s, url.QueryEscape(s), url.PathEscape(s), quoted[1:len(quoted)-1])
		}
	}
	// Longest first, so that a secret that starts with another is masked whole.
	slices.SortFunc(r.known, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	r.known = slices.Compact(r.known)
	pairs := make([]string, 0, 2*len(r.known))
	for _, s := range r.known {
		pairs = append(pairs, s, mask)
	}
	r.replacer.Store(strings.NewReplacer(pairs...))
}

// Redact returns text with every known credential masked.
func (r *Redactor) Redact(text string) string {
	if replacer := r.replacer.Load(); replacer != nil {
		return replacer.Replace(text)
	}
	return text
}
