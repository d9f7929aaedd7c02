package telegramtest

import (
	"fmt"
	"net/http"
	"strings"
)

const maxDownload = 20 << 20

var fileKinds = []string{"photo", "document", "video", "video_note", "animation", "audio", "voice", "sticker"}

// A File is an attachment, in either direction.
type File struct {
	// Kind is the Bot API's name for the field: "photo", "document", "voice" and so on.
	Kind string
	Name string
	MIME string
	Data []byte
}

// storeLocked makes a file downloadable and returns its description.
func (b *Bot) storeLocked(f *File) any {
	id := fmt.Sprint("file-", len(b.files)+1)
	b.files[id] = f.Data
	described := object{"file_id": id, "file_unique_id": id, "file_size": len(f.Data)}
	if f.Kind == "photo" {
		described["width"], described["height"] = 1280, 960
		return []object{{"file_id": "thumbnail", "file_unique_id": "thumbnail", "width": 90, "height": 68}, described}
	}
	described["file_name"], described["mime_type"] = f.Name, f.MIME
	return withoutZeros(described)
}

func (b *Bot) getFileLocked(p Params) (any, *Failure) {
	id := p["file_id"]
	data, found := b.files[id]
	switch {
	case !found:
		return nil, new(BadRequest("invalid file_id"))
	case len(data) > maxDownload:
		return nil, new(BadRequest("file is too big"))
	}
	return object{"file_id": id, "file_unique_id": id, "file_size": len(data), "file_path": "documents/" + id}, nil
}

// serveFile can be made to fail under the method name "download".
func (b *Bot) serveFile(w http.ResponseWriter, r *http.Request, path string) {
	b.mu.Lock()
	data, found := b.files[strings.TrimPrefix(path, "documents/")]
	failure := b.scriptedLocked("download")
	b.mu.Unlock()
	switch {
	case failure != nil:
		failure.write(w, r)
	case !found:
		notFound.write(w, r)
	default:
		_, _ = w.Write(data)
	}
}
