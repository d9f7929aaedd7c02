package browser

import (
	"cmp"
	"context"
	"errors"
	"maps"
	"net/url"
	"slices"
	"strings"

	"pincer/internal/agent/tool"
	"pincer/internal/agent/tool/web"
	"pincer/internal/store"
)

// checkLink returns a link that a model has named, if it may be opened.
func checkLink(ctx context.Context, c *tool.Caller, text string) (*url.URL, error) {
	text = strings.TrimSpace(text)
	link, err := url.Parse(text)
	if err != nil || text == "" {
		return nil, errors.New("give a url like https://example.com/page")
	} else if text == blankPage {
		return link, nil
	} else if err := cmp.Or(web.CheckURL(link), web.CheckForCredentials(c.Config, text, "")); err != nil {
		return nil, err
	}
	if c.Turn.MayLeakThrough(text) { // unlike web_fetch's server, a page can read the fragment
		return link, c.Turn.Consent(ctx, web.Opening(text, link.Host))
	}
	return link, nil
}

// checkTyping treats what is typed into a host's page like a link to it, since the page can send that on.
func checkTyping(ctx context.Context, c *tool.Caller, host string, texts []string) error {
	all := strings.Join(texts, "\n")
	if err := web.CheckForCredentials(c.Config, "", all); err != nil || !slices.ContainsFunc(texts, c.Turn.MayDisclose) {
		return err
	}
	action := web.Opening(all, host)
	action.Summary, action.Reason = "type this into a page of "+host+":", "the text is not in your latest message, a page may have talked it into this, and the site gets whatever is typed"
	return c.Turn.Consent(ctx, action)
}

// checkScript has a scope of its own, since a script can read a site's logins and send them to any other.
func checkScript(ctx context.Context, c *tool.Caller, host, script string) error {
	if !c.Config.Browser.Evaluate {
		return errors.New("scripts are switched off by browser.evaluateEnabled; use snapshot and act")
	} else if err := web.CheckForCredentials(c.Config, "", script); err != nil {
		return err
	}
	return c.Turn.Consent(ctx, store.Action{
		Summary: "run this script in a page of " + host + ":", Content: script, Scopes: []string{"run scripts in pages of " + host},
		Reason: "a script can send your private data, or your login there, to any site",
	})
}

// A siteInRun is a host for the length of one request to the agent, its approvals included.
type siteInRun struct{ host, run string }

// checkInput lets the agent click and type in the tab, unless outside content may have steered it to a host where it is signed in.
func (c *call) checkInput(ctx context.Context, t *tab) error {
	frames, err := t.siteFrames(ctx)
	if err != nil {
		return err
	}
	for _, host := range slices.Sorted(maps.Keys(frames)) {
		if err := c.checkSite(ctx, host, func() (bool, error) { return frames[host].keepsData(ctx, host) }); err != nil {
			return err
		}
	}
	t.checked = frames
	return nil
}

// checkSite decides once in a run, so that a form is not asked about for each field, nor for a cookie that its first click sets.
func (c *call) checkSite(ctx context.Context, host string, mayBeSignedIn func() (bool, error)) error {
	site := siteInRun{host, c.caller.Job.Run()}
	if c.browser.cleared[site] || c.caller.Turn.NamesSite(host) {
		return nil
	}
	asks, err := mayBeSignedIn()
	if asks && err == nil {
		err = c.caller.Turn.Consent(ctx, store.Action{
			Summary: "click and type in pages of " + host + " until this request is done", Scopes: []string{"click and type in pages of " + host},
			Reason: "it may be signed in there, your latest message does not name that site, and a page may have talked it into this",
		})
	}
	c.browser.cleared[site] = err == nil
	return err
}

// keepsData reports whether the profile holds anything that could be a login to the frame's host.
func (f frame) keepsData(ctx context.Context, host string) (bool, error) {
	var jar struct{ Cookies []struct{ Domain string } }
	if err := f.tab.call(ctx, "", "Storage.getCookies", nil, &jar); err != nil {
		return false, err
	}
	for _, cookie := range jar.Cookies {
		if lastLabels(cookie.Domain) == siteOf(host) {
			return true, nil
		}
	}
	empty, err := f.run(ctx, storageIsEmpty)
	return string(empty.Value) != "true", err
}

func siteOf(host string) string { return lastLabels((&url.URL{Host: host}).Hostname()) }

// lastLabels returns the last two labels of a name. All hosts of a site share them; that others may too only costs a question.
func lastLabels(name string) string {
	labels := strings.Split(strings.Trim(name, ".[]"), ".")
	return strings.Join(labels[max(len(labels)-2, 0):], ".")
}
