package media

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // imaging registers the other formats

	"pincer/internal/chat"
	"pincer/internal/model"
)

const (
	// maxSide suits every provider, also with many images in a request.
	maxSide = 2000
	// MaxImageBytes is the most that a scaled image takes. A request holds it several times over while it is encoded.
	MaxImageBytes = 512 << 10
	// bytesPerPixel is about what decoding and scaling take.
	bytesPerPixel = 6
	// An image beyond these is not even decoded.
	maxSourcePixels = 52_000_000
	maxSourceSide   = 30_000
)

// IsImage reports whether an attachment is read as an image.
func IsImage(a chat.Attachment) bool { return formatOf(a) == imageFormat }

func (r *Reader) image(ctx context.Context, data []byte) (Content, error) {
	if t, _ := typeByMIME(sniff(data)); t.format != imageFormat {
		return Content{Note: noteUnsupported}, nil
	}
	size, _, err := image.DecodeConfig(bytes.NewReader(data))
	if err != nil {
		return failed(noteUnreadable, fmt.Errorf("reading an image: %w", err))
	}
	if max(size.Width, size.Height) > maxSourceSide || size.Width*size.Height > maxSourcePixels {
		return failed(noteTooLarge, fmt.Errorf("an image of %d by %d pixels is %w", size.Width, size.Height, errTooLarge))
	}
	if data, err = r.convert(ctx, imageFormat, data, int64(size.Width*size.Height)*bytesPerPixel); err != nil {
		return failed(noteUnreadable, err)
	}
	return Content{Image: &model.Image{MIME: sniff(data), Data: bytes.Clone(data)}}, nil // the buffer has spare room
}

// fitImage decodes even a small image, since a provider answers a damaged one
// by refusing the whole request. Not all of them take GIF or WebP.
func fitImage(data []byte) ([]byte, error) {
	picture, _, err := image.Decode(bytes.NewReader(data))
	if err != nil {
		return nil, err
	}
	size, mime := picture.Bounds().Size(), sniff(data)
	if max(size.X, size.Y) <= maxSide && len(data) <= MaxImageBytes && (mime == "image/jpeg" || mime == "image/png") {
		return data, nil
	}
	small := imaging.Fit(picture, maxSide, maxSide, imaging.Linear)
	if turn := turns[orientation(data)]; turn != nil {
		small = turn(small)
	}
	if !small.Opaque() {
		small = imaging.Overlay(imaging.New(small.Rect.Dx(), small.Rect.Dy(), color.White), small, image.Point{}, 1)
	}
	// Below these qualities, fewer pixels look better than worse ones.
	var out bytes.Buffer
	for {
		for _, quality := range []int{85, 60} {
			out.Reset()
			if err := imaging.Encode(&out, small, imaging.JPEG, imaging.JPEGQuality(quality)); err != nil || out.Len() <= MaxImageBytes {
				return out.Bytes(), err
			}
		}
		side := max(small.Rect.Dx(), small.Rect.Dy()) * 3 / 4
		small = imaging.Fit(small, side, side, imaging.Linear)
	}
}
