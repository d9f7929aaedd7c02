package operator

import (
	"cmp"
	"context"
	"crypto/rand"
	"strings"

	"pincer/internal/agent"
	"pincer/internal/chat"
	"pincer/internal/intake"
	"pincer/internal/queue"
	"pincer/internal/support/backoff"
)

// A Step is more Text of an answer, or else the start or the end of a call of a Tool.
type Step struct {
	Text          string
	Tool          string
	Ended, Failed bool
}

// Stream runs a local turn and shows its progress. The steps' texts add up to
// all that the agent said. However slow show is, the turn does not wait for it.
func (op *Operator) Stream(ctx context.Context, q intake.Question, show func(Step)) (result intake.Result, err error) {
	q.ID = cmp.Or(q.ID, rand.Text())
	feed := queue.NewFeed()
	defer op.Queue.Watch(func(e chat.Event) {
		if e.Run == q.ID {
			feed.Add(e)
		}
	})()
	running, ended := context.WithCancel(context.Background())
	go func() {
		defer ended()
		result, err = op.Ask(ctx, q)
	}()

	speech := appender{show: show}
	var writing string
	for over := false; !over; {
		select {
		case <-feed.Ready:
		case <-running.Done():
			over = true
		}
		events, _ := feed.Take() // after an overrun only the answer itself is shown
		for _, e := range events {
			switch e.Kind {
			case chat.Writing:
				writing = e.Text
				speech.advance(op.Showable(writing))
			case chat.ToolStarted:
				speech.advance(op.Showable(writing + " ")) // its last word is now whole
				writing, speech.shown = "", ""
				show(Step{Tool: e.Text})
			case chat.ToolEnded:
				show(Step{Tool: e.Text, Ended: true, Failed: e.Failed})
			}
		}
		backoff.Sleep(running, max(queue.FeedPause, queue.WritingPause(writing)))
	}
	speech.advance(result.Text)
	return result, err
}

// Showable returns as much of an unfinished answer as a client may be shown.
func (op *Operator) Showable(text string) string {
	return op.Redactor.RedactProse(agent.Showable(text))
}

// An appender shows a text that may start again to a client that can only append.
type appender struct {
	show  func(Step)
	shown string
	begun bool
}

func (a *appender) advance(text string) {
	text = strings.TrimSpace(text)
	if strings.HasPrefix(a.shown, text) {
		return // nothing new, or a second attempt that is catching up
	}
	added, grown := strings.CutPrefix(text, a.shown)
	if a.begun && (!grown || a.shown == "") {
		added = "\n\n" + added
	}
	a.shown, a.begun = text, true
	a.show(Step{Text: added})
}
