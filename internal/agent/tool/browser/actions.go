package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"
	"unicode/utf16"

	"pincer/internal/support/clip"
)

func (c *call) do(turn context.Context) (string, error) {
	ctx, cancel := context.WithTimeout(turn, cmp.Or(millis(c.TimeoutMs), defaultTimeout)+millis(c.TimeMs))
	defer cancel()
	b := c.browser
	switch c.Action {
	case "tabs", "status", "start":
		return b.listTabs(), nil
	case "waitfordownload":
		return b.saveDownload(ctx, c.caller, nil, c.Path)
	case "open", "navigate":
		return c.open(ctx)
	}
	t, err := b.pick(c.caller.SessionKey, c.TargetID)
	if err != nil {
		return "", err
	}
	switch c.Action {
	case "focus":
		return t.heading(), nil
	case "close":
		return "Tab " + t.id + " is closed.", t.close()
	case "dialog":
		return c.dialog(ctx, t)
	}
	var picture []byte
	text, err := t.use(ctx, func(ctx context.Context) (text string, err error) {
		if err := t.checkAddress(ctx); err != nil {
			return "", err
		}
		if c.Action == "download" || c.Action == "act" && isOneOf(c.Kind, "click clickCoords type fill select press") {
			defer func() { t.checked = nil }()
			if err := c.checkInput(ctx, t); err != nil {
				return "", err
			}
		}
		switch c.Action {
		case "snapshot":
			return c.snapshot(ctx, t)
		case "text":
			return c.text(ctx, t)
		case "screenshot":
			picture, err = t.capture(ctx, c.args)
			return "", err
		case "download":
			return c.download(ctx, t)
		}
		before := t.documentNumber()
		text, err = t.act(ctx, c.caller, &c.act)
		return c.outcome(ctx, t, before, text, err)
	})
	if picture != nil { // a model may have to describe it, which is not the page's time
		return b.show(turn, c.caller, picture, c.imageType())
	}
	return text, err
}

func (c *call) open(ctx context.Context) (string, error) {
	b, session := c.browser, c.caller.SessionKey
	var t *tab
	var err error
	if c.Action == "navigate" {
		t, err = b.pick(session, c.TargetID)
		if err != nil && c.TargetID != "" {
			return "", err
		}
	}
	fresh := t == nil
	if fresh {
		if t, err = b.newTab(ctx, c.Label); err != nil {
			return "", err
		}
	}
	var failure string
	text, err := t.use(ctx, func(ctx context.Context) (_ string, err error) {
		failure, err = t.navigate(ctx, c.link)
		if err != nil || failure != "" {
			return "", err
		}
		return c.newPage(ctx, t)
	})
	if failure != "" {
		err = cmp.Or(b.askToReach(ctx, c.caller, c.link), fmt.Errorf("the page could not be loaded (%s)", failure))
	}
	if fresh && err != nil && !errors.Is(err, errDialog) {
		_ = t.close() // the first error says more
	} else {
		b.active[session] = t
	}
	return text, err
}

// outcome says what has come of an input to the document with a number, and shows the next page if it has led to one.
func (c *call) outcome(ctx context.Context, t *tab, before int, text string, err error) (string, error) {
	if err == nil {
		err = t.settle(ctx)
	}
	switch {
	case errors.Is(err, errDialog):
		return `Answer the dialog with action "dialog".`, nil
	case err != nil:
		return "", err
	case t.documentNumber() == before:
		return cmp.Or(text, "Done."), nil
	}
	page, err := c.newPage(ctx, t)
	return text + "\n" + page, err
}

func (c *call) newPage(ctx context.Context, t *tab) (string, error) {
	if err := t.checkAddress(ctx); err != nil {
		return "", err
	}
	text, err := t.snapshot(ctx, view{room: c.room(briefChars)}, element{frame: t.top()})
	if isRefusal(err) || errors.Is(err, errStale) {
		return t.heading() + "\nThe page is changing; take a snapshot.", nil
	}
	return text, err
}

// room returns how many bytes of a page the result can have.
func (c *call) room(usual int) int {
	return max(min(cmp.Or(max(c.MaxChars, 0), usual), c.caller.Room-reserved), 100)
}

func (c *call) snapshot(ctx context.Context, t *tab) (string, error) {
	v := view{controls: c.Interactive || c.Mode == "efficient", links: c.URLs, depth: c.Depth, skip: c.Offset, room: c.room(defaultChars)}
	if words := strings.Fields(strings.ToLower(c.Query)); len(words) > 0 {
		v.words = words
	}
	if c.Ref+c.Selector == "" {
		return t.snapshot(ctx, v, element{frame: t.top()})
	}
	within, err := t.find(ctx, c.Ref, c.Selector)
	if err != nil {
		return "", err
	}
	return t.snapshot(ctx, v, within)
}

func (c *call) text(ctx context.Context, t *tab) (string, error) {
	selector := c.Selector
	if c.Ref+selector == "" {
		main, err := t.top().run(ctx, `['main', 'article', 'body'].find(name => document.querySelectorAll(name).length === 1) ?? ':root'`)
		selector = main.text()
		if err != nil {
			return "", err
		}
	}
	e, err := t.find(ctx, c.Ref, selector)
	if err != nil {
		return "", err
	}
	offset, room := max(c.Offset, 0), c.room(defaultChars)
	found, err := e.apply(ctx, innerText, []int{offset, offset + room + 1})
	rest := found.text()
	excerpt := clip.Bytes(rest, room)
	if len(excerpt) < len(rest) {
		t.note("The text is cut off. For more, call again with offset %d.", offset+len(utf16.Encode([]rune(excerpt))))
	}
	return t.heading() + "\n" + excerpt, err
}

func (c *call) download(ctx context.Context, t *tab) (string, error) {
	t.mu.Lock()
	old := t.newestDownload()
	t.mu.Unlock()
	if err := t.click(ctx, &act{Ref: c.Ref, Selector: c.Selector}); err != nil {
		return "", err
	}
	return t.saveDownload(ctx, c.caller, old, c.Path)
}

func (c *call) dialog(ctx context.Context, t *tab) (string, error) {
	host, before := t.dialogHost(), t.documentNumber()
	accept := *c.Accept && !t.showsAlert() // either answer only closes an alert, so that needs no consent
	if accept {                            // a page that waits on a dialog cannot be asked what it stores
		if err := c.checkSite(ctx, host, func() (bool, error) { return true, nil }); err != nil {
			return "", err
		}
	}
	if err := checkTyping(ctx, c.caller, host, []string{c.PromptText}); err != nil {
		return "", err
	}
	if wasOpen, err := t.answerDialog(ctx, &answer{accept, c.PromptText, host}); err != nil {
		return "", err
	} else if !wasOpen {
		return "No dialog is open. The page's next one gets this answer.", nil
	}
	return t.use(ctx, func(ctx context.Context) (string, error) { return c.outcome(ctx, t, before, "", nil) })
}
