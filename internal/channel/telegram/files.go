package telegram

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime"
	"mime/multipart"
	"net/http"
	"net/textproto"
	"net/url"
	"strings"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

const (
	// minTransferTimeout gives a file time to cross a slow network.
	minTransferTimeout = 5 * time.Minute
	maxPhotoSize       = 10 << 20
)

// An upload is one of the ways to send a file, which differ in how it is shown.
type upload struct{ method, field string }

var asDocument = upload{"sendDocument", "document"}

func uploadFor(f *chat.File, mediaType string) upload {
	switch f.Kind {
	case chat.Document:
		return asDocument
	case chat.Sticker:
		if mediaType == "image/webp" || mediaType == "video/webm" {
			return upload{"sendSticker", "sticker"}
		}
	}
	switch mediaType {
	case "image/jpeg", "image/png", "image/webp":
		if len(f.Data) <= maxPhotoSize {
			return upload{"sendPhoto", "photo"}
		}
	case "image/gif":
		return upload{"sendAnimation", "animation"}
	case "video/mp4":
		return upload{"sendVideo", "video"}
	case "audio/ogg", "audio/opus":
		return upload{"sendVoice", "voice"}
	case "audio/mpeg", "audio/mp4", "audio/x-m4a":
		return upload{"sendAudio", "audio"}
	}
	return asDocument
}

func (a *adapter) sendFile(ctx context.Context, env envelope, f *chat.File) error {
	mediaType, _, err := mime.ParseMediaType(f.MIME)
	if err != nil {
		mediaType = "application/octet-stream"
	}
	how := uploadFor(f, mediaType)
	err = a.api.do(ctx, a.api.uploadRequest(how, env, f, mediaType), nil)
	// Telegram refuses some pictures as photos, and people can turn off voice messages.
	if how != asDocument && refusedFor(err, http.StatusBadRequest, telegramSays.badMedia) {
		return a.api.do(ctx, a.api.uploadRequest(asDocument, env, f, mediaType), nil)
	}
	return err
}

// uploadRequest ignores write errors because it writes to memory.
func (c *client) uploadRequest(how upload, env envelope, f *chat.File, mediaType string) request {
	body := bytes.NewBuffer(make([]byte, 0, len(f.Data)+2048))
	form := multipart.NewWriter(body)
	_ = form.WriteField("chat_id", fmt.Sprint(env.ChatID))
	if env.ThreadID != 0 {
		_ = form.WriteField("message_thread_id", formatID(env.ThreadID))
	}
	if env.Silent {
		_ = form.WriteField("disable_notification", "true")
	}
	if env.Reply != nil {
		reply, _ := json.Marshal(env.Reply)
		_ = form.WriteField("reply_parameters", string(reply))
	}
	part, _ := form.CreatePart(textproto.MIMEHeader{
		"Content-Disposition": {multipart.FileContentDisposition(how.field, cmp.Or(f.Name, how.field))},
		"Content-Type":        {mediaType},
	})
	_, _ = part.Write(f.Data)
	_ = form.Close()
	return request{method: how.method, contentType: form.FormDataContentType(), body: body.Bytes(), timeout: c.transferTimeout()}
}

func (c *client) transferTimeout() time.Duration { return max(c.timeout, minTransferTimeout) }

func (a *adapter) Fetch(ctx context.Context, attachment chat.Attachment) (io.ReadCloser, error) {
	var found struct {
		Path string `json:"file_path"`
	}
	if err := a.api.call(ctx, "getFile", map[string]string{"file_id": attachment.Ref}, &found); err != nil {
		return nil, err
	}
	switch {
	case found.Path == "":
		return nil, channel.Permanent.Errorf("getFile: the file cannot be downloaded")
	case strings.HasPrefix(found.Path, "/"):
		// Opening it would let the server choose any file on this machine.
		return nil, &channel.Error{
			Kind:   channel.Permanent,
			Err:    errors.New("getFile: the server offers the file only on its own disk"),
			Remedy: "Run the Bot API server without --local.",
		}
	}
	return a.api.download(ctx, found.Path)
}

func (c *client) download(ctx context.Context, path string) (io.ReadCloser, error) {
	const step = "download a file"
	req, err := http.NewRequestWithContext(ctx, http.MethodGet, c.fileURL+(&url.URL{Path: path}).EscapedPath(), nil)
	if err != nil {
		return nil, c.failure(channel.Permanent, step, err)
	}
	// A client's timeout keeps running while the body is read.
	resp, err := (&http.Client{Transport: c.transport, CheckRedirect: wire.NoRedirects, Timeout: c.transferTimeout()}).Do(req)
	if err != nil {
		return nil, c.failure(channel.Temporary, step, wire.WithoutURL(err))
	}
	if status := resp.StatusCode; status != http.StatusOK {
		_ = resp.Body.Close()
		kind := channel.Permanent
		if status >= http.StatusInternalServerError || status == http.StatusTooManyRequests {
			kind = channel.Temporary
		}
		return nil, c.failure(kind, step, fmt.Errorf("HTTP %d %s", status, http.StatusText(status)))
	}
	return resp.Body, nil
}
