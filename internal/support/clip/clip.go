// Package clip shortens text without splitting a character.
package clip

import (
	"strings"
	"unicode/utf8"
)

// Bytes returns the start of text, within limit bytes.
func Bytes(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	for back := 0; back < utf8.UTFMax-1 && limit > 0 && !utf8.RuneStart(text[limit]); back++ {
		limit--
	}
	return text[:limit]
}

// Lines is Bytes, but ends with a whole line if that keeps over half of the limit.
func Lines(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if end := strings.LastIndexByte(text[:limit], '\n'); end > limit/2 {
		return text[:end+1]
	}
	return Bytes(text, limit)
}

// Ellipsis returns the first limit characters of text, and "…" for any more.
func Ellipsis(text string, limit int) string {
	count := 0
	for i := range text {
		if count++; count > limit {
			return text[:i] + "…"
		}
	}
	return text
}
