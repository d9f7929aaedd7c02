package wire

import (
	"strings"

	"pincer/internal/chat"
)

// MediaKind returns the kind of attachment that a MIME type stands for.
func MediaKind(mimeType string) chat.MediaKind {
	major, _, _ := strings.Cut(mimeType, "/")
	if kind := chat.MediaKind(major); kind == chat.Image || kind == chat.Video || kind == chat.Audio {
		return kind
	}
	return chat.Document
}
