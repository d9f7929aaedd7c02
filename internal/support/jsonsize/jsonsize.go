// Package jsonsize refuses JSON that would take far more memory decoded than
// its length suggests: three bytes of "{}," can become a struct of hundreds.
package jsonsize

import (
	"encoding/json"
	"fmt"
)

// MaxValues is far above what any real request, event or transcript line holds.
const MaxValues = 250_000

// ErrTooMany is returned for text with more than MaxValues values.
var ErrTooMany = fmt.Errorf("it holds more than %d JSON values", MaxValues)

// Unmarshal is json.Unmarshal for text within the limit.
func Unmarshal(data []byte, target any) error {
	if tooMany(data) {
		return ErrTooMany
	}
	return json.Unmarshal(data, target)
}

func tooMany(data []byte) bool {
	if len(data) < 2*MaxValues {
		return false
	}
	values, inString := 0, false
	for i := 0; i < len(data); i++ {
		switch c := data[i]; {
		case c == '"':
			inString = !inString
		case inString && c == '\\':
			i++
		case !inString && c == ',':
			values++
			if values >= MaxValues {
				return true
			}
		}
	}
	return false
}
