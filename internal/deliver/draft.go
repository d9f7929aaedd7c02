package deliver

import (
	"context"
	"crypto/rand"
	"strings"
	"sync"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/markup"
	"pincer/internal/chat"
	"pincer/internal/support/backoff"
)

// draftEvery is within every platform's limit on edits. An answer that is done sooner never has a draft.
const draftEvery = 1500 * time.Millisecond

// A Draft shows an answer in a chat while it is being written.
type Draft struct {
	stop    context.CancelFunc
	running sync.WaitGroup
	id      string

	mu   sync.Mutex
	text func() string
}

// StartDraft begins a draft, or goes on with the message id if that is set.
// posted is told the id of a new message, so that it can outlive a crash.
func (o *Outbox) StartDraft(audience chat.Audience, quote *chat.Quote, id string, posted func(id string)) *Draft {
	ctx, stop := context.WithCancel(o.waiting)
	to, d := audience.To, &Draft{stop: stop, id: id}
	d.running.Go(func() {
		var shown string
		for wait := draftEvery; backoff.Sleep(ctx, wait); {
			wait = draftEvery
			adapter, account := o.adapter(to)
			editor, ok := adapter.(channel.Editor)
			if !ok || o.Check(audience) != nil {
				return
			}
			parts := markup.Render(opening(o.Redactor.RedactProse(d.current())), account.Format)
			// A new message must not overtake replies that are still waiting.
			if len(parts) == 0 || parts[0].Text == shown || d.id == "" && o.busy(to) {
				continue
			}
			err := d.show(o.sending, editor, chat.Outbound{To: to, Key: rand.Text(), Text: parts[0].Text, ReplyTo: quote, NoPreview: true}, posted)
			switch failure := channel.Classify(err); {
			case err == nil:
				shown = parts[0].Text
			case failure.RetryAfter > 0:
				wait = failure.RetryAfter
			default:
				return // the reply itself will do
			}
		}
	})
	return d
}

// opening returns more of an answer than one message holds. Rendering all of it for each edit would take quadratic time.
func opening(text string) string {
	const enough = 64 << 10
	if len(text) <= enough {
		return text
	}
	return strings.ToValidUTF8(text[:enough], "")
}

// show is not cut short when the draft ends, or its message could be left behind unknown.
func (d *Draft) show(ctx context.Context, editor channel.Editor, msg chat.Outbound, posted func(id string)) error {
	ctx, cancel := context.WithTimeout(ctx, indicatorTimeout)
	defer cancel()
	if d.id != "" {
		return editor.Edit(ctx, d.id, msg)
	}
	id, err := editor.Post(ctx, msg)
	if err == nil {
		d.id = id
		posted(id)
	}
	return err
}

func (d *Draft) current() string {
	d.mu.Lock()
	text := d.text
	d.mu.Unlock()
	if text == nil {
		return ""
	}
	return text()
}

// Update sets what the draft shows next. text is called only if it comes to that.
func (d *Draft) Update(text func() string) {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.text = text
}

// End stops updating, and returns the id of the draft's message if it has one.
func (d *Draft) End() string {
	d.stop()
	d.running.Wait()
	return d.id
}

// DropDraft removes a draft that no reply will replace. An empty id is no draft.
func (o *Outbox) DropDraft(to chat.Address, id string) {
	if id != "" {
		indicate(o.sending, o, to, func(ctx context.Context, editor channel.Editor) error { return editor.Delete(ctx, to, id) })
	}
}

func (o *Outbox) busy(to chat.Address) bool {
	o.mu.Lock()
	defer o.mu.Unlock()
	return o.queues[to] != nil
}
