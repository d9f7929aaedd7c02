// Package textenc turns bytes into text. They are taken as UTF-8, unless a
// byte-order mark or a declared charset says otherwise.
package textenc

import (
	"io"
	"strings"
	"unicode/utf8"

	"golang.org/x/net/html/charset"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"
)

// NewReader returns the text of r without its byte-order mark. Invalid UTF-8
// is passed on unchanged, so that a parser can say where it is.
func NewReader(r io.Reader) io.Reader {
	return transform.NewReader(r, unicode.BOMOverride(transform.Nop))
}

// Decode returns data as text whose lines end in "\n". It is not valid if it
// has invalid UTF-8, which becomes U+FFFD, or a NUL byte, which is the sign of
// a binary file or of UTF-16 without a byte-order mark.
func Decode(data []byte) (text string, valid bool) { return decode(data, transform.Nop) }

// DecodeCharset is Decode for a web page, by the rules of HTML: the charset is
// that of contentType or else of a <meta> tag.
func DecodeCharset(data []byte, contentType string) string {
	declared, _, _ := charset.DetermineEncoding(data, contentType)
	text, _ := decode(data, declared.NewDecoder())
	return text
}

func decode(data []byte, unmarked transform.Transformer) (text string, valid bool) {
	decoded, _, err := transform.Bytes(unicode.BOMOverride(unmarked), data)
	text = string(decoded)
	valid = err == nil && utf8.ValidString(text) && !strings.Contains(text, "\x00")
	if !valid {
		text = strings.ToValidUTF8(text, "\ufffd")
	}
	return strings.ReplaceAll(strings.ReplaceAll(text, "\r\n", "\n"), "\r", "\n"), valid
}
