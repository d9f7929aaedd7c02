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
	"unicode"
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

// couldBeWord reports whether ordinary text may hold s by chance.
func couldBeWord(s string) bool { return len(s) < 8 || len(s) < 12 && !mixesLettersAndDigits(s) }

func mixesLettersAndDigits(s string) bool {
	return strings.ContainsFunc(s, unicode.IsLetter) && strings.ContainsFunc(s, unicode.IsDigit)
}

// A Redactor masks the credentials that it has been told about. It never
// forgets one, since a replaced key may still be valid. The zero value is ready.
type Redactor struct {
	mu         sync.Mutex
	all, prose atomic.Pointer[masks]
}

// Add makes the redactor mask values, also where a URL or quoting has escaped them.
func (r *Redactor) Add(values ...Value) {
	r.mu.Lock()
	defer r.mu.Unlock()
	r.all.Store(r.all.Load().with(values, func(s string) bool { return len(s) < minLength }))
	r.prose.Store(r.prose.Load().with(values, couldBeWord))
}

// Redact masks every known credential. It is for logs and errors.
func (r *Redactor) Redact(text string) string { return r.all.Load().apply(text) }

// RedactProse is Redact for what people and models write. It spares credentials that are short enough to be words.
func (r *Redactor) RedactProse(text string) string { return r.prose.Load().apply(text) }

// InProse reports whether RedactProse would mask anything.
func (r *Redactor) InProse(text string) bool { return r.prose.Load().foundIn(text) }

// masks is an immutable set of credentials. A nil set is empty.
//
// Every request to a model is searched whole, so the search only samples the text:
// it looks at one piece every stride bytes, and no credential fits between two samples.
type masks struct {
	known    []string
	replacer *strings.Replacer
	stride   int
	// pieces has a bit for each piece that starts in the first stride bytes of a credential.
	pieces [1 << 10]uint64
	// owners lists the credentials that have a bit in each word of pieces.
	owners [1 << 10][]string
}

const pieceSize = 4

// bitOf hashes the piece that s starts with.
func bitOf(s string) (word uint32, bit uint64) {
	hash := (uint32(s[0]) | uint32(s[1])<<8 | uint32(s[2])<<16 | uint32(s[3])<<24) * 0x9E3779B1
	return hash >> 22, 1 << (hash >> 16 & 63)
}

func (m *masks) with(values []Value, spared func(string) bool) *masks {
	var known []string
	for _, v := range values {
		if s := string(v); !spared(s) {
			quoted := strconv.Quote(s)
			known = append(known, s, url.QueryEscape(s), url.PathEscape(s), quoted[1:len(quoted)-1])
		}
	}
	if known == nil {
		return m
	}
	if m != nil {
		known = append(known, m.known...)
	}
	// Longest first, so that a secret that starts with another is masked whole.
	slices.SortFunc(known, func(a, b string) int { return cmp.Or(len(b)-len(a), cmp.Compare(a, b)) })
	known = slices.Compact(known)
	next := &masks{known: known, stride: len(known[len(known)-1]) - pieceSize + 1}
	pairs := make([]string, 0, 2*len(known))
	for _, s := range known {
		pairs = append(pairs, s, mask)
		for i := range next.stride {
			word, bit := bitOf(s[i:])
			next.pieces[word] |= bit
			next.owners[word] = append(next.owners[word], s)
		}
	}
	next.replacer = strings.NewReplacer(pairs...)
	return next
}

func (m *masks) foundIn(text string) bool {
	if m == nil {
		return false
	}
	for i := 0; i+pieceSize <= len(text); i += m.stride {
		word, bit := bitOf(text[i:])
		if m.pieces[word]&bit == 0 {
			continue
		}
		for _, s := range m.owners[word] {
			if strings.Contains(text[max(0, i-m.stride):min(len(text), i+len(s))], s) {
				return true
			}
		}
	}
	return false
}

func (m *masks) apply(text string) string {
	if !m.foundIn(text) {
		return text
	}
	return m.replacer.Replace(text)
}
