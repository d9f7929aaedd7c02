// Package media turns attachments into what a model can take in. It works in
// memory, so nothing is left on disk.
package media

import (
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"time"

	"golang.org/x/sync/semaphore"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/model"
	"pincer/internal/support/textenc"
)

const (
	// defaultMaxBytes is the cap for a caller that gives none.
	defaultMaxBytes = 20 << 20
	downloadTimeout = 2 * time.Minute
	// These bound the memory that attachments take at once. Small files are only
	// counted, so that a few slow downloads cannot use up the bytes.
	maxHeld         = 8
	smallFile       = 2 << 20
	largeFileBytes  = 40 << 20
	maxConversions  = 2
	convertingBytes = 96 << 20
)

// The reasons for which a model gets nothing. They are safe to show anyone.
const (
	noteUnsupported  = "this kind of file cannot be read"
	noteNoVision     = "this model cannot see images"
	noteNoAudio      = "audio transcription is not set up"
	noteNoDownload   = "the file could not be downloaded"
	noteTooLarge     = "the file is too large"
	noteUnreadable   = "the file could not be read"
	noteNoText       = "no text was found in it"
	noteNoTranscript = "the audio could not be transcribed"
)

var errTooLarge = errors.New("over the limit")

// Content is what a model gets of an attachment: an image, text, or a note saying why it gets neither.
type Content struct {
	Image *model.Image
	Text  string
	Note  string
}

// A Reader reads attachments. It is safe for concurrent use.
type Reader struct {
	http                    *http.Client
	held, large, converting *semaphore.Weighted
}

// NewReader returns a Reader.
func NewReader() *Reader {
	return &Reader{
		http: model.NewHTTPClient(), held: semaphore.NewWeighted(maxHeld),
		large: semaphore.NewWeighted(largeFileBytes), converting: semaphore.NewWeighted(convertingBytes),
	}
}

// Read downloads a, if it can be used and is within maxBytes, and converts it.
// With an error, which is for the log, the content still has a neutral note.
// The fetcher is nil for a channel that has none.
func (r *Reader) Read(ctx context.Context, cfg *config.Config, fetcher channel.Fetcher, a chat.Attachment, maxBytes int64, wantImages bool) (Content, error) {
	if maxBytes <= 0 {
		maxBytes = defaultMaxBytes
	}
	kind, transcribers := formatOf(a), cfg.Media.Transcribers
	if kind == audioFormat {
		maxBytes = min(maxBytes, largestAudio(transcribers))
	}
	switch {
	case kind == noFormat:
		return Content{Note: noteUnsupported}, nil
	case kind == imageFormat && !wantImages:
		return Content{Note: noteNoVision}, nil
	case kind == audioFormat && len(transcribers) == 0:
		return Content{Note: noteNoAudio}, nil
	case a.Size > maxBytes:
		return Content{Note: noteTooLarge}, nil
	case fetcher == nil:
		return Content{Note: noteNoDownload}, nil
	}
	if err := r.held.Acquire(ctx, 1); err != nil {
		return Content{Note: noteNoDownload}, err
	}
	defer r.held.Release(1)

	data, reserved, err := r.download(ctx, fetcher, a, maxBytes)
	defer r.large.Release(reserved)
	if err != nil {
		return failed(noteNoDownload, fmt.Errorf("downloading an attachment: %w", err))
	}
	switch kind {
	case imageFormat:
		return r.image(ctx, data)
	case audioFormat:
		return r.audio(ctx, transcribers, a, data)
	case textFormat:
		return plainText(data), nil
	}
	if data, err = r.convert(ctx, kind, data, 0); err != nil {
		return failed(noteUnreadable, err)
	}
	text, _ := textenc.Decode(data) // the converter may have cut a character in two at its limit
	return truncated(text, maxChars), nil
}

func failed(note string, err error) (Content, error) {
	if errors.Is(err, errTooLarge) {
		note = noteTooLarge
	}
	return Content{Note: note}, err
}

// download returns a file and, even with an error, how much of r.large the caller must release.
// A file may be larger than its platform says, so room is reserved for the largest allowed.
func (r *Reader) download(ctx context.Context, fetcher channel.Fetcher, a chat.Attachment, maxBytes int64) (_ []byte, reserved int64, _ error) {
	ctx, cancel := context.WithTimeout(ctx, downloadTimeout)
	defer cancel()
	body, err := fetcher.Fetch(ctx, a)
	if err != nil {
		return nil, 0, err
	}
	defer body.Close()
	limited := io.LimitReader(body, maxBytes+1)
	data, err := io.ReadAll(io.LimitReader(limited, smallFile))
	if err == nil && len(data) == smallFile {
		reserved = min(maxBytes, largeFileBytes)
		if err := r.large.Acquire(ctx, reserved); err != nil {
			return nil, 0, err
		}
		data, err = io.ReadAll(io.MultiReader(bytes.NewReader(data), limited))
	}
	if int64(len(data)) > maxBytes {
		return nil, reserved, fmt.Errorf("it is %w of %d bytes", errTooLarge, maxBytes)
	}
	return data, reserved, err
}
