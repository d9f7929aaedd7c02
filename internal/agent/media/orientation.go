package media

import (
	"bytes"
	"encoding/binary"
	"image"

	"github.com/disintegration/imaging"
)

// turns holds what sets a picture upright, by its Exif orientation.
var turns = map[uint16]func(image.Image) *image.NRGBA{
	2: imaging.FlipH, 3: imaging.Rotate180, 4: imaging.FlipV, 5: imaging.Transpose,
	6: imaging.Rotate270, 7: imaging.Transverse, 8: imaging.Rotate90,
}

// orientation returns a JPEG file's Exif orientation, or 0. The imaging library
// reads it only to turn the picture at full size, which takes four bytes a pixel.
func orientation(data []byte) uint16 {
	const exifSegment, startOfScan = 0xe1, 0xda
	rest, isJPEG := bytes.CutPrefix(data, []byte("\xff\xd8"))
	for isJPEG && len(rest) >= 4 && rest[0] == 0xff && rest[1] != startOfScan {
		end := min(len(rest), 2+max(2, int(binary.BigEndian.Uint16(rest[2:]))))
		if tiff, ok := bytes.CutPrefix(rest[4:end], []byte("Exif\x00\x00")); ok && rest[1] == exifSegment {
			return orientationTag(tiff)
		}
		rest = rest[end:]
	}
	return 0
}

func orientationTag(tiff []byte) uint16 {
	const headerSize, entrySize, tag = 8, 12, 0x0112
	if len(tiff) < headerSize {
		return 0
	}
	var order binary.ByteOrder = binary.BigEndian
	if tiff[0] == 'I' {
		order = binary.LittleEndian
	}
	start := uint64(order.Uint32(tiff[4:]))
	if start+2 > uint64(len(tiff)) {
		return 0
	}
	entries := tiff[start+2:]
	for range min(int(order.Uint16(tiff[start:])), len(entries)/entrySize) {
		if order.Uint16(entries) == tag {
			return order.Uint16(entries[8:])
		}
		entries = entries[entrySize:]
	}
	return 0
}
