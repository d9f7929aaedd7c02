package whatsapp

import (
	"context"
	"encoding/json"
	"io"
	"os"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/proto/waE2E"

	"pincer/internal/channel"
	"pincer/internal/chat"
)

const (
	// maxFileSize is WhatsApp's own limit.
	maxFileSize = 2 << 30
	// encryptionOverhead is a block of padding and a checksum.
	encryptionOverhead = 16 + 10
)

// A fileMessage is any kind of message that carries a file.
type fileMessage interface {
	whatsmeow.DownloadableMessage
	GetMimetype() string
	GetFileLength() uint64
	GetContextInfo() *waE2E.ContextInfo
}

// A fileRef is an Attachment.Ref, so its JSON is part of the stored format.
type fileRef struct {
	Type          whatsmeow.MediaType `json:"type"`
	Path          string              `json:"path"`
	Key           []byte              `json:"key,omitempty"`
	Hash          []byte              `json:"hash,omitempty"`
	EncryptedHash []byte              `json:"encryptedHash,omitempty"`
}

func attachment(kind chat.MediaKind, name string, file fileMessage) chat.Attachment {
	ref, _ := json.Marshal(fileRef{ // strings and bytes cannot fail
		Type: whatsmeow.GetMediaType(file), Path: file.GetDirectPath(),
		Key: file.GetMediaKey(), Hash: file.GetFileSHA256(), EncryptedHash: file.GetFileEncSHA256(),
	})
	return chat.Attachment{Kind: kind, MIME: file.GetMimetype(), Name: name, Size: int64(min(file.GetFileLength(), maxFileSize)), Ref: string(ref)}
}

func (r fileRef) GetMediaType() whatsmeow.MediaType { return r.Type }
func (r fileRef) GetDirectPath() string             { return r.Path }
func (r fileRef) GetMediaKey() []byte               { return r.Key }
func (r fileRef) GetFileSHA256() []byte             { return r.Hash }
func (r fileRef) GetFileEncSHA256() []byte          { return r.EncryptedHash }

// Fetch goes through a file, since a download cannot be trusted before its last byte.
func (a *adapter) Fetch(ctx context.Context, attachment chat.Attachment) (io.ReadCloser, error) {
	var ref fileRef
	if json.Unmarshal([]byte(attachment.Ref), &ref) != nil || ref.Path == "" {
		return nil, channel.Permanent.Errorf("WhatsApp gave no address for this file")
	}
	if a.session.Load() == nil {
		return nil, errOffline
	}
	file, err := newDownload(a.account.Dir, attachment.Size+encryptionOverhead)
	if err != nil {
		return nil, err
	}
	err = a.call(ctx, func(s *session) error {
		if err := s.client.DownloadToFile(s.ctx, ref, file); err != nil {
			return err
		}
		_, err := file.Seek(0, io.SeekStart)
		return err
	})
	if err != nil {
		file.Close() // which also stops a download that is still running
		return nil, err
	}
	return file, nil
}

// A download is a temporary file that grows no larger than its sender said,
// since that is the size by which the gateway chose to fetch it.
type download struct {
	whatsmeow.File
	handle *os.File
	limit  int64
}

func newDownload(dir string, limit int64) (*download, error) {
	file, err := os.CreateTemp(dir, "download-")
	if err != nil {
		return nil, err
	}
	os.Remove(file.Name()) // where an open file can be removed, not even a crash leaves it behind
	return &download{File: file, handle: file, limit: limit}, nil
}

func (d *download) Write(data []byte) (int, error) {
	offset, err := d.Seek(0, io.SeekCurrent)
	if err != nil {
		return 0, err
	}
	if offset+int64(len(data)) > d.limit {
		return 0, channel.Permanent.Errorf("the file is larger than its sender said")
	}
	return d.File.Write(data)
}

func (d *download) Close() error {
	defer os.Remove(d.handle.Name())
	return d.handle.Close()
}
