package control

import (
	"cmp"
	"context"
	"crypto/rand"
	"errors"
	"net/url"
	"strings"

	"pincer/internal/config"
	"pincer/internal/gateway"
	"pincer/internal/support/backoff"
)

// Chat is Ask, with the turn's progress as steps.
var Chat = defineWithSteps("chat", Stream)

// Enter asks a running gateway for its Entrance, which its flags or its environment may have set.
var Enter = define("enter", func(g *gateway.Gateway, _ context.Context, _ struct{}) (Entrance, error) {
	return EntranceOf(&g.Config().Server), nil
})

// ErrNotRunning is for a Client's Open, where only a running gateway will do.
var ErrNotRunning = errors.New("the gateway is not running; start it with: pincer gateway")

// An Entrance is how the operator reaches the gateway's port.
type Entrance struct {
	URL string
	// Secret is not a secret.Value, since it has to reach the operator's own commands.
	Secret              string
	IsPassword, HasPage bool
}

// EntranceOf returns the entrance of an open port.
func EntranceOf(s *config.Server) Entrance {
	return Entrance{s.URL, string(s.Secret()), s.UsePassword, s.Page}
}

// Link returns the page's address with the token, which as a fragment is in no request.
func (e Entrance) Link() string {
	if e.IsPassword {
		return e.URL
	}
	return e.URL + "#token=" + strings.ReplaceAll(url.QueryEscape(e.Secret), "+", "%20")
}

// A Step is more Text of an answer, or else the start or the end of a call of a Tool.
type Step struct {
	Text          string
	Tool          string
	Ended, Failed bool
}

// Stream runs a local turn and shows its progress. The steps' texts add up to
// all that the agent said. However slow show is, the turn does not wait for it.
func Stream(g *gateway.Gateway, ctx context.Context, q gateway.Question, show func(Step)) (result gateway.Result, err error) { //nolint:revive // the shape of a method expression, like the other methods
	q.ID = cmp.Or(q.ID, rand.Text())
	feed := gateway.NewFeed()
	defer g.Watch(func(e gateway.Event) {
		if e.Run == q.ID {
			feed.Add(e)
		}
	})()
	running, ended := context.WithCancel(context.Background())
	go func() {
		defer ended()
		result, err = g.Ask(ctx, q)
	}()

	speech := appender{show: show}
	var writing string
	for over := false; !over; backoff.Sleep(running, gateway.FeedPause) {
		select {
		case <-feed.Ready:
		case <-running.Done():
			over = true
		}
		events, _ := feed.Take() // after an overrun only the answer itself is shown
		for _, e := range events {
			switch e.Kind {
			case gateway.Writing:
				writing = e.Text
				speech.advance(g.Showable(writing))
			case gateway.ToolStarted:
				speech.advance(g.Showable(writing + " ")) // its last word is now whole
				writing, speech.shown = "", ""
				show(Step{Tool: e.Text})
			case gateway.ToolEnded:
				show(Step{Tool: e.Text, Ended: true, Failed: e.Failed})
			}
		}
	}
	speech.advance(result.Text)
	return result, err
}

// An appender shows a text that may start again to a client that can only append.
type appender struct {
	show  func(Step)
	shown string
	begun bool
}

func (a *appender) advance(text string) {
	if text = strings.TrimSpace(text); strings.HasPrefix(a.shown, text) {
		return // nothing new, or a second attempt that is catching up
	}
	added, grown := strings.CutPrefix(text, a.shown)
	if a.begun && (!grown || a.shown == "") {
		added = "\n\n" + added
	}
	a.shown, a.begun = text, true
	a.show(Step{Text: added})
}
