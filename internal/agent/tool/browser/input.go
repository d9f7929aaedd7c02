package browser

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"strings"
)

var errMoved = errors.New("the page changed under the input, so the rest of it was not sent; take a snapshot")

type frameTree struct {
	Frame       struct{ ID, URL, SecurityOrigin string }
	ChildFrames []frameTree
}

// siteFrames returns a frame for each host of the tab's own site that it shows. A page can put any of them under a click, or
// give it the focus, at the last moment. Frames of other sites do not count, since the profile gives them none of their logins.
func (t *tab) siteFrames(ctx context.Context) (map[string]frame, error) {
	top, err := t.top().host(ctx)
	if err != nil {
		return nil, err
	}
	sessions, err := t.sessionsOfSite(ctx, siteOf(top))
	if err != nil {
		return nil, err
	}
	frames := map[string]frame{top: t.top()}
	for _, session := range sessions {
		var found struct{ FrameTree frameTree }
		if err := t.call(ctx, session, "Page.getFrameTree", nil, &found); isRefusal(err) {
			return nil, errMoved
		} else if err != nil {
			return nil, err
		}
		for trees := []frameTree{found.FrameTree}; len(trees) > 0; trees = append(trees[1:], trees[0].ChildFrames...) {
			f := trees[0].Frame
			host := cmp.Or(webHost(f.URL), webHost(f.SecurityOrigin))
			// The top frame may have gone to another site just now.
			if _, known := frames[host]; !known && host != "" && (siteOf(host) == siteOf(top) || f.ID == t.target) {
				frames[host] = frame{tab: t, id: f.ID, session: session}
			}
		}
	}
	return frames, nil
}

// sessionsOfSite returns those of the tab that may hold a frame of a site. The others are left alone, since a frame that hangs would hold up the input.
func (t *tab) sessionsOfSite(ctx context.Context, site string) ([]string, error) {
	t.mu.Lock()
	others := maps.Clone(t.frames)
	t.mu.Unlock()
	if len(others) == 0 {
		return []string{t.session}, nil
	}
	var all struct {
		TargetInfos []struct{ TargetID, URL string }
	}
	err := t.call(ctx, "", "Target.getTargets", params{"filter": []params{{"type": "iframe"}}}, &all)
	var sessions []string
	for _, target := range all.TargetInfos {
		if host := webHost(target.URL); others[target.TargetID] != "" && (host == "" || siteOf(host) == site) {
			sessions = append(sessions, others[target.TargetID])
		}
	}
	return append(sessions, t.session), err
}

// webHost returns the host of an http or https address, and "" for any other.
func webHost(address string) string {
	if link, err := url.Parse(address); err == nil && strings.HasPrefix(link.Scheme, "http") {
		return link.Host
	}
	return ""
}

// checkUnmoved comes before each click and key. It stops an input that could now reach a host for which it was not checked.
// Nobody is asked, since the call would then be made again from its start.
func (t *tab) checkUnmoved(ctx context.Context) error {
	if t.checked == nil {
		return nil
	}
	frames, err := t.siteFrames(ctx)
	if errors.Is(err, errStale) {
		return errMoved
	}
	for host := range frames {
		if _, checked := t.checked[host]; !checked {
			return errMoved
		}
	}
	return err
}

// typeKeys types into the element's document for as long as that is there and has the focus. The page may pass the focus from field to field.
func (e element) typeKeys(ctx context.Context, text string) error {
	root, err := e.elementFrom(ctx, "document.documentElement")
	if err != nil {
		return err
	}
	for _, r := range text {
		if err := root.checkFocus(ctx, keepsKeys); err != nil {
			return err
		} else if err := e.tab.press(ctx, keyFor(r)); err != nil {
			return err
		}
	}
	return nil
}

// checkFocus returns errMoved unless a test holds for the element, and each iframe around it has the focus.
func (e element) checkFocus(ctx context.Context, test string) error {
	switch holds, err := e.apply(ctx, test, nil); {
	case errors.Is(err, errStale), err == nil && string(holds.Value) != "true":
		return errMoved
	case err != nil || e.holder == nil:
		return err
	}
	return e.holder.checkFocus(ctx, isFocused)
}
