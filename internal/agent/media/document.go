package media

import (
	"archive/zip"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"strings"

	"pincer/internal/support/clip"
	"pincer/internal/support/textenc"
)

const (
	maxChars = 60_000
	// enoughText is a number of bytes that is sure to hold more than maxChars characters.
	enoughText = 5 * maxChars
)

func plainText(data []byte) Content {
	text, valid := textenc.Decode(data)
	if strings.Contains(text, "\x00") {
		return Content{Note: noteUnsupported}
	}
	content := truncated(text, maxChars)
	if !valid {
		content.Text += "\n[The file is not UTF-8, so some characters are shown as \ufffd.]"
	}
	return content
}

// truncated cuts text to limit characters. The notice is part of the text, so it is stored with it.
func truncated(text string, limit int) Content {
	if strings.TrimSpace(text) == "" {
		return Content{Note: noteNoText}
	}
	text = strings.Trim(text, "\n")
	if start := clip.Chars(text, limit); len(start) < len(text) {
		text = fmt.Sprintf("%s\n[Truncated: only the first %d characters are shown.]", start, limit)
	}
	return Content{Text: text}
}

func docxText(data []byte) ([]byte, error) {
	archive, err := zip.NewReader(bytes.NewReader(data), int64(len(data)))
	if err != nil {
		return nil, err
	}
	body, err := archive.Open("word/document.xml")
	if err != nil {
		return nil, err
	}
	defer body.Close()

	var text []byte
	var parent string
	for tokens := xml.NewDecoder(body); len(text) < enoughText; {
		token, err := tokens.Token()
		if errors.Is(err, io.EOF) {
			break
		} else if err != nil {
			return nil, err
		}
		switch token := token.(type) {
		case xml.StartElement:
			parent = token.Name.Local
			if parent == "tab" && len(token.Attr) == 0 { // with attributes it defines a tab stop
				text = append(text, '\t')
			}
		case xml.CharData:
			if parent == "t" {
				text = append(text, token[:min(len(token), enoughText)]...)
			}
		case xml.EndElement:
			parent = ""
			if token.Name.Local == "p" || token.Name.Local == "br" {
				text = append(text, '\n')
			}
		}
	}
	return text, nil
}
