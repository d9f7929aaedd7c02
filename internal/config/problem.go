package config

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"pincer/internal/support/json5"
	"pincer/internal/support/secret"
)

// Severity says how much a problem matters.
type Severity string

// The severities.
const (
	Fatal   Severity = "error"   // the config cannot be used
	Warning Severity = "warning" // it loads, but probably not as meant
	Unused  Severity = "unused"  // a key that pincer does not act on
)

// A Problem is one finding about the config.
type Problem struct {
	Severity Severity `json:"severity"`
	File     string   `json:"file,omitempty"`
	Line     int      `json:"line,omitempty"`
	Column   int      `json:"column,omitempty"`
	// Path is the key as it is written in the file, such as "bindings[2].match".
	Path    string `json:"path"`
	Message string `json:"message"`
	// Suggestion is the key or value that was probably meant.
	Suggestion string `json:"suggestion,omitempty"`
}

func (p Problem) String() string {
	place := p.File
	if p.Line > 0 {
		place = fmt.Sprintf("%s:%d:%d", p.File, p.Line, p.Column)
	}
	return strings.Join(slices.DeleteFunc([]string{place, p.Path, p.Message}, func(s string) bool { return s == "" }), ": ")
}

// An InvalidError lists all that was found in a config that cannot be used.
type InvalidError struct {
	Problems []Problem
	files    fileStates
}

func (e *InvalidError) Error() string {
	var lines []string
	for _, p := range e.Problems {
		if p.Severity == Fatal {
			lines = append(lines, p.String())
		}
	}
	return strings.Join(lines, "\n")
}

func (l *loader) invalid() error { return &InvalidError{Problems: l.findings(), files: l.files} }

// findings returns the problems in file order. A message may quote a value,
// and a credential may have been put under the wrong key, so all are masked.
func (l *loader) findings() []Problem {
	var redactor secret.Redactor
	redactor.Add(l.secrets...)
	for i := range l.problems {
		l.problems[i].Message = redactor.Redact(l.problems[i].Message)
	}
	slices.SortStableFunc(l.problems, func(a, b Problem) int {
		return cmp.Or(cmp.Compare(a.File, b.File), a.Line-b.Line, a.Column-b.Column)
	})
	return l.problems
}

func (l *loader) failed() bool {
	return slices.ContainsFunc(l.problems, func(p Problem) bool { return p.Severity == Fatal })
}

func (l *loader) fail(n *node, format string, args ...any) {
	l.report(n, Fatal, fmt.Sprintf(format, args...), "")
}

func (l *loader) warn(n *node, format string, args ...any) {
	l.report(n, Warning, fmt.Sprintf(format, args...), "")
}

// report records a problem once, though accounts reread the keys they inherit.
func (l *loader) report(n *node, severity Severity, message, suggestion string) {
	if suggestion != "" {
		message += fmt.Sprintf("; did you mean %q?", suggestion)
	}
	p := Problem{severity, n.pos.File, n.pos.Line, n.pos.Column, n.path, message, suggestion}
	if !l.reported[p] {
		l.reported[p] = true
		l.problems = append(l.problems, p)
	}
}

// fileNode stands for a whole file in a problem.
func fileNode(path string) *node { return &node{pos: json5.Pos{File: path}} }

// reportUnused names the outermost keys that nothing has read.
func (l *loader) reportUnused(n *node) {
	if n.ignored {
		return
	}
	for _, item := range n.items {
		l.reportUnused(item)
	}
	for _, m := range n.members {
		if m.read {
			l.reportUnused(m)
		} else if meant := m.meant(n.wanted); meant != "" {
			l.report(m, Warning, "pincer does not know this key", meant)
		} else {
			l.report(m, Unused, "pincer does not act on this key", "")
		}
	}
}

// lookalikes are keys of OpenClaw's that resemble one that pincer reads, and are no slips.
var lookalikes = []string{"account", "acp", "dmHistoryLimit", "dms", "models", "tts", "wechat"}

// meant returns the candidate of which n's key is a near miss.
func (n *node) meant(candidates []string) string {
	if n.superseded || slices.Contains(lookalikes, n.key) {
		return ""
	}
	return nearest(n.key, candidates)
}

// slip returns the unread member of n that was meant as one of keys, being
// either mistyped or out of place, or nil.
func (n *node) slip(keys ...string) *node {
	for _, m := range n.fields() {
		if !m.read && slices.Contains(keys, m.meant(slices.Concat(keys, n.wanted))) {
			return m
		}
	}
	return nil
}

// misspells reports whether n has a slip for one of keys.
func (n *node) misspells(keys ...string) bool { return n.slip(keys...) != nil }

// nearest returns the candidate that word is most likely a typing slip for.
func nearest(word string, candidates []string) string {
	word = strings.ToLower(word)
	best, allowed := "", 1
	if len(word) >= 6 {
		allowed = 2
	}
	for _, candidate := range candidates {
		lower := strings.ToLower(candidate)
		if max(len(word)-len(lower), len(lower)-len(word)) > allowed {
			continue
		}
		distance := levenshtein.ComputeDistance(word, lower)
		if distance == 2 && sortedLetters(word) == sortedLetters(lower) {
			distance = 1 // two swapped letters are one slip
		}
		if distance <= allowed {
			best, allowed = candidate, distance-1
		}
	}
	return best
}

func sortedLetters(s string) string {
	letters := []rune(s)
	slices.Sort(letters)
	return string(letters)
}
