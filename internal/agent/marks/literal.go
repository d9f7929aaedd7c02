package marks

import (
	"cmp"
	"encoding/json"
	"strconv"
	"strings"
)

var (
	// Gemma's strings have no escapes.
	rawQuotes   = []string{`<|"|>`, "<escape>"}
	pythonWords = map[string]string{"True": "true", "False": "false", "None": "null"}
)

func isWord(c rune) bool {
	return 'a' <= c && c <= 'z' || 'A' <= c && c <= 'Z' || '0' <= c && c <= '9' || c == '_' || c == '-' || c == '.'
}

// toJSON rewrites Gemma's {key:value} and Llama's name(key=value), the latter
// as a jsonCall. What it does not understand comes out as invalid JSON.
func toJSON(text string) string {
	var out strings.Builder
	for text != "" {
		if value, rest, ok := cutString(text); ok {
			quoted, _ := json.Marshal(value) // a string cannot fail
			out.Write(quoted)
			text = rest
			continue
		}
		rest := strings.TrimLeftFunc(text, isWord)
		word := text[:len(text)-len(rest)]
		if word == "" {
			out.WriteString(strings.Replace(text[:1], ")", "}}", 1))
			text = text[1:]
			continue
		}
		switch next := strings.TrimLeft(rest, " "); {
		case strings.HasPrefix(next, "("):
			out.WriteString(`{"name":"` + word + `","arguments":{`)
			text = next[1:]
		case strings.HasPrefix(next, "="), strings.HasPrefix(next, ":"):
			out.WriteString(`"` + word + `":`)
			text = next[1:]
		default:
			out.WriteString(cmp.Or(pythonWords[word], word))
			text = rest
		}
	}
	return out.String()
}

// cutString reads the string that text starts with. If that has no end, neither has its value a rest.
func cutString(text string) (value, rest string, ok bool) {
	for _, quote := range rawQuotes {
		if inside, ok := strings.CutPrefix(text, quote); ok {
			value, rest, _ = strings.Cut(inside, quote)
			return value, rest, true
		}
	}
	quote := text[0]
	if quote != '"' && quote != '\'' {
		return "", "", false
	}
	end := 1
	for ; end < len(text) && text[end] != quote; end++ {
		if text[end] == '\\' {
			end++
		}
	}
	end = min(end, len(text))
	rest = text[min(end+1, len(text)):]
	if json.Unmarshal([]byte(`"`+text[1:end]+`"`), &value) == nil {
		return value, rest, true
	}
	var out strings.Builder
	for inside := text[1:end]; inside != ""; {
		c, _, tail, err := strconv.UnquoteChar(inside, quote)
		if err != nil {
			c, tail = rune(inside[0]), inside[1:] // Python keeps an unknown escape
		}
		out.WriteRune(c)
		inside = tail
	}
	return out.String(), rest, true
}
