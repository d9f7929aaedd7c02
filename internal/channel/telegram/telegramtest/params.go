package telegramtest

import (
	"encoding/json"
	"errors"
	"io"
	"mime"
	"net/http"
	"strconv"
)

const maxUpload = 50 << 20

// Params are the parameters of one call, however they were encoded. Any that
// is not a string is JSON text.
type Params map[string]string

// Int returns a parameter as a number, or 0.
func (p Params) Int(name string) int64 {
	n, _ := strconv.ParseInt(p[name], 10, 64)
	return n
}

func readParams(r *http.Request) (Params, *File, error) {
	params := Params{}
	if mediaType, _, _ := mime.ParseMediaType(r.Header.Get("Content-Type")); mediaType == "application/json" {
		// Read to the end, or net/http will not notice when the client leaves.
		body, err := io.ReadAll(r.Body)
		if err != nil {
			return nil, nil, err
		}
		var fields map[string]json.RawMessage
		if err := json.Unmarshal(body, &fields); err != nil {
			return nil, nil, err
		}
		for name, raw := range fields {
			var text string
			if json.Unmarshal(raw, &text) != nil {
				text = string(raw)
			}
			params[name] = text
		}
	}
	if err := r.ParseMultipartForm(maxUpload); err != nil && !errors.Is(err, http.ErrNotMultipart) {
		return nil, nil, err
	}
	for name := range r.Form {
		params[name] = r.Form.Get(name)
	}
	upload, err := readUpload(r)
	return params, upload, err
}

func readUpload(r *http.Request) (*File, error) {
	if r.MultipartForm == nil {
		return nil, nil
	}
	for field := range r.MultipartForm.File {
		part, header, err := r.FormFile(field)
		if err != nil {
			return nil, err
		}
		data, err := io.ReadAll(part)
		return &File{Kind: field, Name: header.Filename, MIME: header.Header.Get("Content-Type"), Data: data}, errors.Join(err, part.Close())
	}
	return nil, nil
}
