package media

import (
	"bytes"
	"context"
	"fmt"
	"image"
	"image/color"
	"image/jpeg"

	"github.com/disintegration/imaging"
	_ "golang.org/x/image/webp" // imaging registers the other formats

	"pincer/internal/model"
)

const (
	// maxSide and maxImageBytes suit every provider, also with many images in a request.
	maxSide       = 2000
	maxImageBytes = 2 << 20
	// An image beyond these is not even decoded.
	maxSourcePixels = 52_000_000
	maxSourceSide   = 30_000
)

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
	if data, err = r.convert(ctx, imageFormat, data); err != nil {
		return failed(noteUnreadable, err)
	}
	return Content{Image: &model.Image{MIME: sniff(data), Data: data}}, nil
}

// fitImage decodes even a small image, since a provider answers a damaged one
// by refusing the whole request. Not all of them take GIF or WebP.
func fitImage(data []byte) ([]byte, error) {
	picture, err := imaging.Decode(bytes.NewReader(data), imaging.AutoOrientation(true))
	if err != nil {
		return nil, err
	}
	size, mime := picture.Bounds().Size(), sniff(data)
	if max(size.X, size.Y) <= maxSide && len(data) <= maxImageBytes && (mime == "image/jpeg" || mime == "image/png") {
		return data, nil
	}
	small := imaging.Fit(picture, maxSide, maxSide, imaging.Linear)
	if !small.Opaque() {
		small = imaging.Overlay(imaging.New(small.Rect.Dx(), small.Rect.Dy(), color.White), small, image.Point{}, 1)
	}
	var out bytes.Buffer
	for quality := 85; quality > 0; quality -= 25 {
		out.Reset()
		if err := jpeg.Encode(&out, small, &jpeg.Options{Quality: quality}); err != nil || out.Len() <= maxImageBytes {
			return out.Bytes(), err
		}
	}
	return nil, errTooLarge
}
