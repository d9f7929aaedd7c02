package slack

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"io"
	"net/http"
	"net/url"
	"strconv"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

type file struct {
	ID   string `json:"id"`
	Name string `json:"name"`
	MIME string `json:"mimetype"`
	Size int64  `json:"size"`
	URL  string `json:"url_private"`
}

// attachments refers to files by id, which is all that an event from a shared channel gives.
func attachments(files []file) []chat.Attachment {
	var found []chat.Attachment
	for _, f := range files {
		found = append(found, chat.Attachment{Kind: wire.MediaKind(f.MIME), MIME: f.MIME, Name: f.Name, Size: f.Size, Ref: f.ID})
	}
	return found
}

func (a *adapter) Fetch(ctx context.Context, attachment chat.Attachment) (io.ReadCloser, error) {
	var info struct{ File file }
	if err := a.api.call(ctx, "files.info", url.Values{"file": {attachment.Ref}}, &info); err != nil {
		return nil, err
	}
	if !a.api.trusts(info.File.URL) {
		return nil, channel.Permanent.Errorf("the file is not kept by Slack")
	}
	resp, err := a.api.Open(ctx, wire.Call{Step: "download a file", Method: http.MethodGet, URL: info.File.URL, Bearer: a.api.botToken})
	if err != nil {
		return nil, err
	}
	if strings.HasPrefix(resp.Header.Get("Content-Type"), "text/html") && !strings.HasPrefix(info.File.MIME, "text/") {
		_ = resp.Body.Close()
		return nil, &channel.Error{Kind: channel.Permanent, Err: errors.New("a sign-in page came in place of the file"), Remedy: "check that the app may read this file"}
	}
	return resp.Body, nil
}

// upload shows the file to nobody until its last step.
func (a *adapter) upload(ctx context.Context, msg chat.Outbound) error {
	conversation, err := a.conversation(ctx, msg.To.Chat)
	if err != nil {
		return err
	}
	id, err := a.store(ctx, msg.File)
	if err != nil {
		return repeatable(err)
	}
	files, _ := json.Marshal([]map[string]string{{"id": id}}) // strings always encode
	params := url.Values{"files": {string(files)}, "channel_id": {conversation}}
	setThread(params, msg)
	return a.api.call(ctx, "files.completeUploadExternal", params, nil)
}

func (a *adapter) store(ctx context.Context, f *chat.File) (id string, err error) {
	var slot struct {
		ID  string `json:"file_id"`
		URL string `json:"upload_url"`
	}
	params := url.Values{"filename": {cmp.Or(f.Name, "file")}, "length": {strconv.Itoa(len(f.Data))}}
	if err := a.api.call(ctx, "files.getUploadURLExternal", params, &slot); err != nil {
		return "", err
	}
	if !a.api.trusts(slot.URL) {
		return "", &channel.Error{Kind: channel.Permanent, Err: errors.New("the address for an upload is not Slack's"), Remedy: remedyAPIRoot}
	}
	resp, err := a.api.Open(ctx, wire.Call{Step: "upload a file", Method: http.MethodPost, URL: slot.URL, Body: f.Data})
	if err != nil {
		return "", err
	}
	_ = resp.Body.Close()
	return slot.ID, nil
}
