package media

import (
	"net/http"
	"path"
	"slices"
	"strings"

	"pincer/internal/chat"
)

// A format is a way of reading a file.
type format string

const (
	noFormat    format = ""
	imageFormat format = "image"
	audioFormat format = "audio"
	textFormat  format = "text"
	pdfFormat   format = "pdf"
	docxFormat  format = "docx"
)

const (
	unknownMIME = "application/octet-stream"
	docxMIME    = "application/vnd.openxmlformats-officedocument.wordprocessingml.document"
)

type fileType struct {
	mime   string
	format format
	// extensions has the usual one first.
	extensions string
}

// fileTypes is our own table because the system's differs between machines.
var fileTypes = []fileType{
	{"image/jpeg", imageFormat, "jpg jpeg"},
	{"image/png", imageFormat, "png"},
	{"image/gif", imageFormat, "gif"},
	{"image/webp", imageFormat, "webp"},
	{"audio/ogg", audioFormat, "ogg oga opus"},
	{"audio/mpeg", audioFormat, "mp3"},
	{"audio/mp4", audioFormat, "m4a"},
	{"audio/x-m4a", audioFormat, "m4a"},
	{"audio/aac", audioFormat, "aac"},
	{"audio/wav", audioFormat, "wav"},
	{"audio/wave", audioFormat, "wav"},
	{"audio/x-wav", audioFormat, "wav"},
	{"audio/flac", audioFormat, "flac"},
	{"audio/webm", audioFormat, "webm"},
	{"application/pdf", pdfFormat, "pdf"},
	{docxMIME, docxFormat, "docx"},
	{"application/json", textFormat, "json jsonl json5"},
	{"application/xml", textFormat, "xml"},
	{"application/yaml", textFormat, "yaml yml"},
	{"text/markdown", textFormat, "md markdown"},
	{"text/csv", textFormat, "csv"},
	{"text/html", textFormat, "html htm"},
	{"text/calendar", textFormat, "ics"},
	{"text/plain", textFormat, "txt log tsv ini conf cfg toml srt vtt vcf tex rst diff patch sql sh py js ts go rs c h cpp java rb php css"},
	{"video/mp4", noFormat, "mp4"},
	{"video/quicktime", noFormat, "mov"},
	{"application/vnd.openxmlformats-officedocument.spreadsheetml.sheet", noFormat, "xlsx"},
	{"application/vnd.openxmlformats-officedocument.presentationml.presentation", noFormat, "pptx"},
}

func typeByMIME(mime string) (fileType, bool) {
	return findType(func(t fileType) bool { return t.mime == mime })
}

func typeByName(name string) (fileType, bool) {
	extension := strings.ToLower(strings.TrimPrefix(path.Ext(name), "."))
	return findType(func(t fileType) bool { return slices.Contains(strings.Fields(t.extensions), extension) })
}

func findType(matches func(fileType) bool) (fileType, bool) {
	if i := slices.IndexFunc(fileTypes, matches); i >= 0 {
		return fileTypes[i], true
	}
	return fileType{}, false
}

func bareMIME(mime string) string {
	mime, _, _ = strings.Cut(mime, ";")
	return strings.ToLower(strings.TrimSpace(mime))
}

func sniff(data []byte) string { return bareMIME(http.DetectContentType(data)) }

// declaredType is what a platform says of a file, by its MIME type or else its name.
func declaredType(a chat.Attachment) (fileType, bool) {
	if t, ok := typeByMIME(bareMIME(a.MIME)); ok {
		return t, true
	}
	return typeByName(a.Name)
}

// formatOf decides, before any download, how an attachment would be read.
func formatOf(a chat.Attachment) format {
	t, known := declaredType(a)
	switch mime := bareMIME(a.MIME); {
	case a.Kind == chat.Video:
		return noFormat
	case a.Kind == chat.Audio || strings.HasPrefix(mime, "audio/"):
		return audioFormat
	case known:
		return t.format
	case strings.HasPrefix(mime, "text/"):
		return textFormat
	case (a.Kind == chat.Image || a.Kind == chat.Sticker) && (mime == "" || mime == unknownMIME || mime == "image/jpg"):
		return imageFormat
	}
	return noFormat
}

// NewFile describes a file to be sent. Only what really is an image is sent
// as one, since platforms refuse anything else.
func NewFile(name string, data []byte) *chat.File {
	name = path.Base(strings.ReplaceAll(name, `\`, "/"))
	file := &chat.File{Kind: chat.Document, MIME: sniff(data), Name: name, Data: data}
	if actual, _ := typeByMIME(file.MIME); actual.format == imageFormat {
		file.Kind = chat.Image
		return file
	}
	// Sniffing finds only the container, such as zip or mp4. The name says what is in it.
	if named, ok := typeByName(name); ok && named.format != imageFormat && file.MIME != "video/webm" {
		file.MIME = named.mime
	}
	if strings.HasPrefix(file.MIME, "audio/") {
		file.Kind = chat.Audio
	} else if strings.HasPrefix(file.MIME, "video/") {
		file.Kind = chat.Video
	}
	return file
}
