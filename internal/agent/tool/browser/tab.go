package browser

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/url"
	"slices"
	"strings"
	"time"

	"pincer/internal/chat"
	"pincer/internal/support/clip"
)

const (
	maxTabs   = 8
	blankPage = "about:blank"
	// loadWait is how long a page that has arrived may go on loading before it is read as it is.
	loadWait = 4 * time.Second
)

var (
	errNoTab  = errors.New("no tab is open; use open with a url")
	errLate   = errors.New("that did not happen in time; take a snapshot to see the page as it is, or give a larger timeoutMs")
	errDialog = errors.New(`a dialog is open, and holds up the page; answer it with action "dialog", or close the tab`)
)

// A tab is one page of the browser.
type tab struct {
	*browser
	// id is the model's name for it. target is the browser's, and that of its top frame.
	id, target, session string

	// The browser's lock guards these.
	label, url, title string
	frames            map[string]string // the sessions of those that other processes hold, by frame
	// document counts the pages that it has shown. arrived is unset while a server has yet to answer with the next.
	document                int
	ready, loading, arrived bool
	dialog                  *dialog
	armed                   *answer
	gone                    error
	cancel                  context.CancelCauseFunc

	// refs are those of refsDocument. Only the call that has the profile uses them.
	refs         map[string]element
	refOf        map[elementKey]string
	refsDocument int
	// checked has the hosts that the input of that call may reach. It is nil unless the call clicks or types.
	checked map[string]frame
}

// interrupt ends the call that is using the tab, if one is.
func (t *tab) interrupt(cause error) {
	if t.cancel != nil {
		t.cancel(cause)
	}
}

func (b *browser) newTab(ctx context.Context, label string) (t *tab, _ error) {
	var made struct{ TargetID string }
	if err := b.call(ctx, "", "Target.createTarget", params{"url": blankPage}, &made); err != nil {
		return nil, err
	}
	err := b.await(ctx, func() bool {
		t = b.tabOf(made.TargetID)
		if t != nil {
			t.label = label
		}
		return t != nil && t.ready
	})
	return t, err
}

// pick returns the tab with an id or a label, or else the one that the session last used.
func (b *browser) pick(session chat.SessionKey, name string) (*tab, error) {
	b.mu.Lock()
	defer b.mu.Unlock()
	t := b.active[session]
	if name != "" {
		t = b.findTab(func(t *tab) bool { return t.id == name || t.label == name })
	}
	switch {
	case t != nil && t.gone == nil:
		b.tabs = append(slices.DeleteFunc(b.tabs, func(other *tab) bool { return other == t }), t)
		b.active[session] = t
		return t, nil
	case len(b.tabs) == 0:
		return nil, errNoTab
	}
	return nil, errors.New("there is no such tab; give a targetId from tabs, or use open")
}

func (b *browser) listTabs() string {
	b.mu.Lock()
	defer b.mu.Unlock()
	var lines []string
	for _, t := range b.tabs {
		lines = append(lines, t.headingLocked())
	}
	return cmp.Or(strings.Join(lines, "\n"), "No tab is open.")
}

func (t *tab) heading() string {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.headingLocked()
}

func (t *tab) headingLocked() string {
	return fmt.Sprintf("Tab %s: %q %s", t.id, clip.Ellipsis(t.title, 150), clip.Ellipsis(t.url, maxLink))
}

// refresh asks for the title and the address, of which events tell late.
func (t *tab) refresh(ctx context.Context) error {
	var e event
	err := t.call(ctx, "", "Target.getTargetInfo", params{"targetId": t.target}, &e)
	if err == nil {
		t.mu.Lock()
		defer t.mu.Unlock()
		t.url, t.title = e.TargetInfo.URL, e.TargetInfo.Title
	}
	return err
}

func (t *tab) close() error {
	t.mu.Lock()
	t.drop(t, errNoTab)
	t.mu.Unlock()
	if err := t.order("Target.closeTarget", params{"targetId": t.target}); !isRefusal(err) {
		return err
	}
	return nil // it had gone already
}

// use runs work, which ends early if a dialog opens or the tab goes. A page that has stopped answering is closed.
func (t *tab) use(ctx context.Context, work func(context.Context) (string, error)) (string, error) {
	inner, cancel := context.WithCancelCause(ctx)
	defer cancel(nil)
	t.mu.Lock()
	t.cancel = cancel
	if t.gone != nil {
		cancel(t.gone)
	} else if t.dialog != nil {
		t.noteLocked("%s", t.dialog)
		cancel(errDialog)
	}
	t.mu.Unlock()
	t.send(t.session, "Page.bringToFront", nil) // a tab in the background draws nothing
	text, err := work(inner)
	if errors.Is(err, context.DeadlineExceeded) {
		return "", t.recover()
	}
	return text, err
}

// recover finds out why time ran out, and leaves the browser fit for the next call.
func (t *tab) recover() error {
	t.mu.Lock()
	waiting := t.loading && !t.arrived
	t.mu.Unlock()
	if waiting {
		t.send(t.session, "Page.stopLoading", nil) // until then the page takes no command
	}
	switch err := t.orderIn(t.session, "Runtime.evaluate", params{"expression": "0"}); {
	case err == nil && waiting:
		return errors.New("the site did not answer in time; try again later, or with a larger timeoutMs")
	case err == nil:
		return errLate
	}
	if t.close() != nil {
		t.stop()
		return errEnded
	}
	return errors.New("the page has stopped responding, so its tab was closed")
}

// navigate returns the browser's name for the failure, if there was one.
func (t *tab) navigate(ctx context.Context, link *url.URL) (failure string, _ error) {
	t.noteTraffic(t.proxy.TakeReport()) // the next report is then about this page
	var result struct {
		ErrorText  string
		IsDownload bool
	}
	if err := t.call(ctx, t.session, "Page.navigate", params{"url": link.String()}, &result); err != nil {
		return "", err
	} else if result.IsDownload {
		_, err := t.awaitAtMost(ctx, promptly, func() bool { return len(t.downloads) > 0 })
		return "", err
	} else if result.ErrorText != "" && result.ErrorText != "net::ERR_HTTP_RESPONSE_CODE_FAILURE" { // that one's page says more
		return result.ErrorText, nil
	}
	return "", t.settle(ctx)
}

// settle lets the page react to an input, and waits for the next page if that is on its way.
func (t *tab) settle(ctx context.Context) error {
	const twoFrames = `new Promise(done => { requestAnimationFrame(() => requestAnimationFrame(done)); setTimeout(done, 100) })`
	if _, err := t.top().run(ctx, twoFrames); err != nil && !isRefusal(err) { // it is refused if the page has just gone
		return err
	} else if err := t.await(ctx, func() bool { return !t.loading || t.arrived }); err != nil {
		return err
	}
	loaded, err := t.awaitAtMost(ctx, loadWait, func() bool { return !t.loading })
	if !loaded && err == nil {
		t.note("The page is still loading.")
	}
	return err
}

func (t *tab) documentNumber() int {
	t.mu.Lock()
	defer t.mu.Unlock()
	return t.document
}

// checkAddress refuses a tab that shows the machine's files or the browser's own pages, as a person at its window can make it.
func (t *tab) checkAddress(ctx context.Context) error {
	if err := t.refresh(ctx); err != nil {
		return err
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	if scheme, _, _ := strings.Cut(t.url, ":"); !slices.Contains([]string{"", "http", "https", "about", "blob", "chrome-error"}, scheme) {
		return errors.New("this tab does not show a web page, so it cannot be used; navigate to one")
	}
	return nil
}
