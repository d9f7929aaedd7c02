package config

import (
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
)

// lookalikes are real keys of OpenClaw's that resemble one that pincer reads.
var lookalikes = []string{"account", "acp", "dmHistoryLimit", "dms", "models", "tts", "wechat"}

// meant returns the candidate of which n's key is a near miss.
func (n *node) meant(candidates []string) string {
	if n.superseded || slices.Contains(lookalikes, n.key) {
		return ""
	}
	return nearest(n.key, candidates)
}

// nearMiss returns the unread member of n that was meant as one of names, and
// is either mistyped or out of place. It returns nil if there is none.
func (n *node) nearMiss(names ...string) *node {
	for _, m := range n.fields() {
		if !m.read && len(names) > 0 && slices.Contains(names, m.meant(slices.Concat(names, n.wanted))) {
			return m
		}
	}
	return nil
}

// nearest returns the candidate that word is most likely a typo of.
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
			distance = 1 // two swapped letters count as one typo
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
