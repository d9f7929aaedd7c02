package textenc_test

import (
	"io"
	"strings"
	"testing"
	"testing/iotest"

	"pincer/internal/support/textenc"
)

func TestReadingAndDecoding(t *testing.T) {
	for name, c := range map[string]struct {
		data, read, decoded string
		valid               bool
	}{
		"empty":                 {"", "", "", true},
		"UTF-8":                 {"é\r\na\rb", "é\r\na\rb", "é\na\nb", true},
		"UTF-8 with a mark":     {"\ufeffé", "é", "é", true},
		"UTF-16LE":              {"\xff\xfe\xe9\x00", "é", "é", true},
		"UTF-16BE":              {"\xfe\xff\x00\xe9", "é", "é", true},
		"UTF-16 without a mark": {"a\x00", "a\x00", "a\x00", false},
		"Latin-1":               {"caf\xe9", "caf\xe9", "caf\ufffd", false},
		"Latin-1 after a mark":  {"\ufeffcaf\xe9", "caf\xe9", "caf\ufffd", false},
	} {
		read, err := io.ReadAll(textenc.NewReader(iotest.OneByteReader(strings.NewReader(c.data))))
		if err != nil || string(read) != c.read {
			t.Errorf("%s: read %q, %v", name, read, err)
		}
		if text, valid := textenc.Decode([]byte(c.data)); text != c.decoded || valid != c.valid {
			t.Errorf("%s: decoded %q, %v", name, text, valid)
		}
	}
}

func TestAMarkOutranksTheDeclaredCharset(t *testing.T) {
	for _, data := range []string{"\xe9", "\ufeffé", "\xff\xfe\xe9\x00"} {
		if text := textenc.DecodeCharset([]byte(data), "text/plain; charset=iso-8859-1"); text != "é" {
			t.Errorf("%q gave %q", data, text)
		}
	}
}
