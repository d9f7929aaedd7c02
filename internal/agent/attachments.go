package agent

import (
	"cmp"
	"context"
	"slices"
	"time"

	"pincer/internal/agent/media"
	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/model"
	"pincer/internal/store"
)

const (
	// MaxAttachments is how many files one message brings into a turn: its own,
	// then those that it quotes, then the newest posted before it.
	MaxAttachments = 10
	maxFromContext = 3
	// imageMemory is for how many messages an image stays in view, for follow-up questions.
	imageMemory  = 8
	maxImages    = 10
	fetchTimeout = 2 * time.Minute
	// connectWait is how long files wait for their account, since turns resume before it has connected.
	connectWait = 30 * time.Second
)

// readAttachments gives job its own copy of its attachments, with their
// contents filled in, and returns those that are images for the model.
func (t *Turn) readAttachments(ctx context.Context, job *store.Job) (images []chat.Attachment) {
	left, waited := MaxAttachments, false
	read := func(attachments []chat.Attachment) []chat.Attachment {
		attachments = slices.Clone(attachments)
		for i := 0; i < len(attachments) && left > 0; i, left = i+1, left-1 {
			if !waited {
				waited = true
				t.awaitAccount(ctx, job.Message.Origin)
			}
			content := t.fetch(ctx, job.Message.Origin, attachments[i])
			attachments[i].Content = cmp.Or(content.Text, content.Note)
			if content.Image != nil {
				images = append(images, attachments[i])
			}
		}
		return attachments
	}
	job.Message.Attachments = read(job.Message.Attachments)
	if quote := job.Message.Quote; quote != nil && len(quote.Attachments) > 0 {
		job.Message.Quote = new(*quote)
		job.Message.Quote.Attachments = read(quote.Attachments)
	}
	left, job.Context = min(left, maxFromContext), slices.Clone(job.Context)
	for i := range slices.Backward(job.Context) {
		job.Context[i].Attachments = read(job.Context[i].Attachments)
	}
	return images
}

func (t *Turn) awaitAccount(ctx context.Context, at chat.Address) {
	ctx, cancel := context.WithTimeout(ctx, connectWait)
	defer cancel()
	t.rt.Connections.AwaitConnection(ctx, at)
}

// fetch reads an attachment, remembering an image for the rest of the turn. Nothing is written to disk.
func (t *Turn) fetch(ctx context.Context, from chat.Address, a chat.Attachment) media.Content {
	fetcher, ok := t.rt.Connections.Adapter(from).(channel.Fetcher)
	limit := int64(media.MaxUpload)
	if account := t.Config.AccountAt(from); account != nil {
		limit = account.MaxMediaBytes
	} else if from.Account == "" {
		fetcher, ok = t.rt.Uploads, true
	}
	if !ok {
		return media.Content{Note: "The file is not available."}
	}
	wantImages := slices.ContainsFunc(t.call().Models, func(ref string) bool {
		m, _ := t.Config.Models.Find(ref) // one that cannot be found takes none
		return m.Images
	})
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	content, err := t.rt.media.Read(ctx, t.Config.Config, fetcher, a, limit, wantImages)
	if err != nil {
		t.rt.Log.Warn("an attachment could not be read", "session", t.Session.Key, "kind", a.Kind, "error", err)
	}
	if t.images == nil {
		t.images = map[string]*model.Image{}
	}
	t.images[a.Ref] = content.Image
	return content
}

// recentImages returns the images of the transcript's last few messages, by index.
func (t *Turn) recentImages(ctx context.Context, transcript []store.Message) map[int][]model.Image {
	var images map[int][]model.Image
	for i, said, count := len(transcript)-1, 0, 0; i >= 0 && said < imageMemory+len(t.Jobs); i-- {
		m := &transcript[i]
		if m.Role == store.User || m.Role == store.Assistant && len(m.Calls) == 0 {
			said++
		}
		for _, a := range m.Images {
			if _, tried := t.images[a.Ref]; !tried && count < maxImages {
				t.fetch(ctx, m.From, a)
			}
			if image := t.images[a.Ref]; image != nil && count < maxImages {
				count++
				if images == nil {
					images = map[int][]model.Image{}
				}
				images[i] = append(images[i], *image)
			}
		}
	}
	return images
}
