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
	imageMemory = 8
	maxImages   = 10
	// imageBudget is for the images that all running turns have fetched.
	imageBudget  = 20 << 20
	fetchTimeout = 2 * time.Minute
	// A download that fails only after slowFailure is not tried again at every turn.
	slowFailure = 5 * time.Second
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
				t.reserveImages(ctx, t.countImages())
			}
			content := t.readAttachment(ctx, job.Message.Origin, attachments[i])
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

// readAttachment reads a file of a new message. An image may be known already, from a message that this one quotes.
func (t *Turn) readAttachment(ctx context.Context, from chat.Address, a chat.Attachment) media.Content {
	image, _ := t.rt.images.Get(from, a)
	if image == nil || !t.seesImages() {
		return t.fetch(ctx, from, a)
	}
	t.keepImage(a, image)
	return media.Content{Image: image}
}

func (t *Turn) seesImages() bool {
	return slices.ContainsFunc(t.call().Models, func(ref string) bool {
		m, _ := t.Config.Models.Find(ref) // one that cannot be found takes none
		return m.Images
	})
}

// fetch downloads and converts an attachment, and remembers it if it is an image. Nothing is written to disk.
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
	ctx, cancel := context.WithTimeout(ctx, fetchTimeout)
	defer cancel()
	content, err := t.rt.media.Read(ctx, t.Config.Config, fetcher, a, limit, t.seesImages())
	if err != nil {
		t.rt.Log.Warn("an attachment could not be read", "session", t.Session.Key, "kind", a.Kind, "error", err)
	}
	if content.Image != nil {
		t.rt.images.Add(from, a, content.Image)
		t.keepImage(a, content.Image)
	}
	return content
}

// keepImage holds an image for the rest of the turn, whatever the cache drops meanwhile.
func (t *Turn) keepImage(a chat.Attachment, image *model.Image) {
	if t.images == nil || len(t.images) >= 2*maxImages { // a backlog brings more than can be shown
		t.images = map[string]*model.Image{}
	}
	t.images[a.Ref] = image
}

// reserveImages waits until there is memory for a turn that is about to fetch some images.
// A turn reserves only once, or two could each wait for what the other holds.
func (t *Turn) reserveImages(ctx context.Context, count int) {
	need := int64(min(count, maxImages)) * media.MaxImageBytes
	if need > 0 && t.imageBytes == 0 && t.seesImages() && t.rt.imageRoom.Acquire(ctx, need) == nil {
		t.imageBytes = need
	}
}

func (t *Turn) releaseImages() {
	if t.imageBytes > 0 {
		t.rt.imageRoom.Release(t.imageBytes)
	}
}

// recall returns an image of an earlier message, or nil if it cannot be had.
func (t *Turn) recall(ctx context.Context, m *store.Message, a chat.Attachment) *model.Image {
	image, known := t.images[a.Ref]
	if !known {
		image, known = t.rt.images.Get(m.From, a)
	}
	if !known && t.seesImages() {
		t.reserveImages(ctx, maxImages)
		began := time.Now()
		image = t.fetch(ctx, m.From, a).Image
		if image == nil && ctx.Err() == nil && time.Since(began) > slowFailure {
			t.rt.images.Add(m.From, a, nil)
		}
	}
	t.keepImage(a, image)
	return image
}

// recentImages returns the images of the transcript's last few messages, by index.
// It may download them, so it must not be called while a model slot is held.
func (t *Turn) recentImages(ctx context.Context, transcript []store.Message) map[int][]model.Image {
	var images map[int][]model.Image
	for i, said, count := len(transcript)-1, 0, 0; i >= 0 && said < imageMemory+len(t.Jobs); i-- {
		m := &transcript[i]
		if m.Role == store.User || m.Role == store.Assistant && len(m.Calls) == 0 {
			said++
		}
		for _, a := range m.Images {
			if count == maxImages {
				return images
			}
			if image := t.recall(ctx, m, a); image != nil {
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

// countImages counts the images that the turn's jobs bring.
func (t *Turn) countImages() (count int) {
	add := func(attachments []chat.Attachment) {
		for _, a := range attachments {
			if media.IsImage(a) {
				count++
			}
		}
	}
	for i := range t.Jobs {
		job := &t.Jobs[i]
		add(job.Message.Attachments)
		if job.Message.Quote != nil {
			add(job.Message.Quote.Attachments)
		}
		for j := range job.Context {
			add(job.Context[j].Attachments)
		}
	}
	return count
}
