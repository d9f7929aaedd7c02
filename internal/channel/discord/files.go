package discord

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"mime/multipart"
	"net/http"
	"net/url"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

// refFormat is an attachment's room, message and link. The link expires, and the message then gives a new one.
const refFormat = "%d %d %s"

type fileSlot struct {
	ID   string `json:"id"`
	Name string `json:"filename"`
}

// upload ignores write errors because it writes to memory.
func (c *client) upload(ctx context.Context, r route, params newMessage, file *chat.File) error {
	name := cmp.Or(file.Name, "file")
	params.Attachments = []fileSlot{{"0", name}}
	payload, _ := json.Marshal(params)
	body := bytes.NewBuffer(make([]byte, 0, len(file.Data)+2048))
	form := multipart.NewWriter(body)
	_ = form.WriteField("payload_json", string(payload))
	part, _ := form.CreateFormFile("files[0]", name)
	_, _ = part.Write(file.Data)
	_ = form.Close()

	ctx, cancel := context.WithTimeout(ctx, transferTimeout)
	defer cancel()
	return c.do(ctx, r, http.Header{"Content-Type": {form.FormDataContentType()}}, body.Bytes(), nil)
}

func (a *adapter) Fetch(ctx context.Context, attachment chat.Attachment) (io.ReadCloser, error) {
	var in, id snowflake
	var link string
	if _, err := fmt.Sscanf(attachment.Ref, refFormat, &in, &id, &link); err != nil {
		return nil, channel.Permanent.Errorf("the attachment has no link")
	}
	body, err := a.download(ctx, link)
	if !errors.Is(err, errLinkExpired) {
		return body, err
	}
	holder, lookupErr := a.message(ctx, in, id)
	if lookupErr != nil {
		return nil, lookupErr
	}
	uploads := holder.Attachments
	for _, forward := range holder.Forwarded {
		uploads = append(uploads, forward.Message.Attachments...)
	}
	unsigned, _, _ := strings.Cut(link, "?")
	for _, u := range uploads {
		if strings.HasPrefix(u.URL, unsigned+"?") {
			return a.download(ctx, u.URL)
		}
	}
	return nil, err
}

var errLinkExpired = errors.New("download a file: it is gone, or its link has expired")

// mayFetch keeps a link in a message from making the gateway call any other host.
func (s *Settings) mayFetch(link *url.URL) bool {
	root, _ := url.Parse(s.root()) // Validate has checked it
	return link.User == nil && (link.Scheme == root.Scheme && link.Host == root.Host ||
		link.Scheme == "https" && (link.Host == "cdn.discordapp.com" || link.Host == "media.discordapp.net"))
}

// download sends no token and follows no redirect.
func (a *adapter) download(ctx context.Context, link string) (io.ReadCloser, error) {
	if u, err := url.Parse(link); err != nil || !a.settings.mayFetch(u) {
		return nil, channel.Permanent.Errorf("download a file: it is not on Discord's servers")
	}
	cdn := wire.REST{HTTP: a.api.http, Explain: func(failure *channel.Error, status int, _ []byte) {
		if status == http.StatusForbidden || status == http.StatusNotFound {
			failure.Err = errLinkExpired
		}
	}}
	return cdn.Download(ctx, wire.Call{URL: link, Header: http.Header{"User-Agent": {userAgent}}})
}
