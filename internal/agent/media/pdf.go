package media

import (
	"bytes"
	"fmt"
	"strings"

	"github.com/ledongthuc/pdf"
)

const (
	maxPages = 500
	// wordGap is the least shift between glyphs, in thousandths of the font size, that counts as a space.
	wordGap = 180
)

func pdfText(data []byte) ([]byte, error) {
	document, err := pdf.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	var t textExtractor
	pages := document.NumPage()
	for number := 1; number <= min(pages, maxPages) && len(t.text) < enoughText; number++ {
		t.page, t.fonts = document.Page(number), map[string]pdf.TextEncoding{}
		if contents := t.page.V.Key("Contents"); !contents.IsNull() {
			pdf.Interpret(contents, t.apply)
		}
		t.separate('\n')
	}
	if pages > maxPages && len(t.text) > 0 {
		t.text = fmt.Appendf(t.text, "[Truncated: only the first %d of %d pages are shown.]", maxPages, pages)
	}
	return t.text, nil
}

// A textExtractor interprets a page's text operators. The library's own extraction
// joins words and lines that are separated only by their position.
type textExtractor struct {
	page   pdf.Page
	fonts  map[string]pdf.TextEncoding
	font   pdf.TextEncoding
	text   []byte
	y      float64 // of the current line
	shownY float64
	kerned bool // the last text came as a list, which may hold gaps in place of spaces
}

func (t *textExtractor) apply(stack *pdf.Stack, operator string) {
	// Operands come off the stack last first, and as null once it is empty.
	switch last := stack.Pop(); operator {
	case "Tf":
		name := stack.Pop().Name()
		if t.fonts[name] == nil {
			font := t.page.Font(name)
			t.fonts[name] = font.Encoder()
		}
		t.font = t.fonts[name]
	case "BT":
		t.y = 0
	case "Tm":
		t.y = last.Float64()
	case "Td", "TD":
		t.y += last.Float64()
		if t.kerned {
			t.separate(' ')
		}
	case "T*":
		t.separate('\n')
	case "'", `"`:
		t.separate('\n')
		t.show(last)
	case "Tj":
		t.kerned = false
		t.show(last)
	case "TJ":
		t.kerned = true
		for i := range last.Len() {
			if item := last.Index(i); item.Kind() == pdf.String {
				t.show(item)
			} else if item.Float64() <= -wordGap {
				t.separate(' ')
			}
		}
	}
	for stack.Len() > 0 {
		stack.Pop()
	}
}

func (t *textExtractor) show(glyphs pdf.Value) {
	if t.font == nil || len(t.text) >= enoughText {
		return
	}
	if t.y != t.shownY {
		t.shownY = t.y
		t.separate('\n')
	}
	text := strings.ReplaceAll(t.font.Decode(glyphs.RawString()), "\x00", "")
	t.text = append(t.text, text[:min(len(text), enoughText)]...)
}

func (t *textExtractor) separate(by byte) {
	t.text = bytes.TrimRight(t.text, " ")
	if len(t.text) > 0 && t.text[len(t.text)-1] != '\n' {
		t.text = append(t.text, by)
	}
}
