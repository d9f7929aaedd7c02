package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"pincer/internal/agent/tool"
	"pincer/internal/support/backoff"
	"pincer/internal/support/clip"
)

const (
	pollEvery = 100 * time.Millisecond
	// obstacleWait gives an animation time to end.
	obstacleWait = time.Second
	maxFields    = 100
	maxViewport  = 4096
)

// An act is one thing done to a page.
type act struct {
	Kind, TargetID, Ref, Selector string
	Text, TextGone, Key, Button   string
	URL, LoadState, Fn            string
	Submit, Slowly, DoubleClick   bool
	Values, Modifiers             []string
	Fields                        []field
	X, Y                          float64
	Width, Height                 int
	TimeMs, TimeoutMs             int
	DelayMs                       int // accepted, and of no effect
}

type field struct {
	Ref   string
	Value json.RawMessage
	Type  string // accepted; the page says what a field is
}

// text takes a number or a switch as it is written.
func (f *field) text() string {
	if strings.HasPrefix(string(f.Value), `"`) || string(f.Value) == "null" {
		return value{Value: f.Value}.text()
	}
	return string(f.Value)
}

// act returns what a script has returned, if it ran one.
func (t *tab) act(ctx context.Context, c *tool.Caller, a *act) (string, error) {
	switch a.Kind {
	case "click", "hover", "clickCoords":
		return "", t.click(ctx, a)
	case "type":
		return "", t.typeText(ctx, c, a)
	case "fill":
		return "", t.fill(ctx, c, a.Fields)
	case "select":
		if len(a.Values) == 0 {
			return "", errors.New("give values: the options to choose")
		}
		return "", t.change(ctx, a, choose, a.Values)
	case "scrollIntoView":
		return "", t.change(ctx, a, scrollTo, nil)
	case "press":
		return "", t.pressKey(ctx, a)
	case "wait":
		return "", t.wait(ctx, c, a)
	case "evaluate":
		result, err := t.evaluate(ctx, c, a)
		return "The script returned: " + clip.Ellipsis(cmp.Or(string(result.Value), "undefined"), defaultChars), err
	case "resize":
		if min(a.Width, a.Height) < 1 || max(a.Width, a.Height) > maxViewport {
			return "", fmt.Errorf("give a width and a height of 1 to %d", maxViewport)
		}
		return "", t.top().call(ctx, "Emulation.setDeviceMetricsOverride", params{"width": a.Width, "height": a.Height, "deviceScaleFactor": 1, "mobile": false}, nil)
	}
	return "", errors.New("give a kind: click, clickCoords, hover, type, fill, select, press, scrollIntoView, wait, evaluate, resize or close")
}

func (t *tab) change(ctx context.Context, a *act, function string, argument any) error {
	e, err := t.find(ctx, a.Ref, a.Selector)
	if err != nil {
		return err
	}
	return e.change(ctx, function, argument)
}

func (t *tab) click(ctx context.Context, a *act) error {
	if a.Kind == "clickCoords" {
		return t.top().clickAt(ctx, box{X: a.X, Y: a.Y}, a)
	}
	e, err := t.find(ctx, a.Ref, a.Selector)
	if err != nil {
		return err
	}
	return e.click(ctx, a)
}

func (e element) click(ctx context.Context, a *act) error {
	for start := time.Now(); ; {
		point, err := e.inView(ctx, clickPoint, e.session)
		if err == nil {
			return e.clickAt(ctx, point, a)
		} else if _, mayPass := errors.AsType[obstacle](err); !mayPass || time.Since(start) > obstacleWait || !backoff.Sleep(ctx, pollEvery) {
			return err
		}
	}
}

// clickAt goes straight to the process of the frame. Just after a scroll, the browser would look for it in its old place.
func (f frame) clickAt(ctx context.Context, point box, a *act) error {
	modifiers, err := modifierBits(a.Modifiers)
	button := cmp.Or(a.Button, "left")
	if err != nil || button != "left" && button != "right" { // the middle one pastes, on some desktops
		return cmp.Or(err, errors.New("the button is left or right"))
	}
	send := func(kind, button string, count int) error {
		return f.call(ctx, "Input.dispatchMouseEvent", params{"type": kind, "x": point.X, "y": point.Y, "button": button, "clickCount": count, "modifiers": modifiers}, nil)
	}
	err = send("mouseMoved", "none", 0)
	for count := 1; err == nil && a.Kind != "hover" && (count == 1 || count == 2 && a.DoubleClick); count++ {
		if err := f.tab.checkUnmoved(ctx); err != nil {
			return err
		}
		err = cmp.Or(send("mousePressed", button, count), send("mouseReleased", button, count))
	}
	return err
}

func (t *tab) pressKey(ctx context.Context, a *act) error {
	k, err := parseKey(a.Key)
	switch {
	case err != nil:
		return err
	case k.usesClipboard():
		return errors.New(`the clipboard is not available; use kind "type"`)
	case a.Ref+a.Selector != "":
		if err := t.change(ctx, a, focus, nil); err != nil {
			return err
		}
	}
	return t.press(ctx, k)
}

func (t *tab) typeText(ctx context.Context, c *tool.Caller, a *act) error {
	e, err := t.find(ctx, a.Ref, a.Selector)
	if err != nil {
		return err
	} else if err := enter(ctx, c, []entry{{element: e, text: a.Text, slowly: a.Slowly}}); err != nil || !a.Submit {
		return err
	}
	return t.press(ctx, namedKey("Enter"))
}

func (t *tab) fill(ctx context.Context, c *tool.Caller, fields []field) error {
	if len(fields) == 0 || len(fields) > maxFields {
		return fmt.Errorf("give 1 to %d fields, each with a ref and a value", maxFields)
	}
	var entries []entry
	for _, f := range fields {
		e, err := t.find(ctx, f.Ref, "")
		if err != nil {
			return fmt.Errorf("%.20s: %w", f.Ref, err)
		}
		entries = append(entries, entry{element: e, ref: f.Ref, text: f.text()})
	}
	return enter(ctx, c, entries)
}

// An entry is a value for a field.
type entry struct {
	element
	ref, text, kind string
	slowly          bool
}

// enter sets fields. It asks for any consent first, so that a call which is made again does nothing twice.
func enter(ctx context.Context, c *tool.Caller, entries []entry) error {
	typed := map[string][]string{}
	for i := range entries {
		e := &entries[i]
		kind, err := e.apply(ctx, fieldKind, nil)
		if err != nil {
			return err
		}
		e.kind = kind.text()
		if e.kind != "text" && e.kind != "picker" {
			continue
		}
		host, err := e.host(ctx)
		if err != nil {
			return err
		}
		typed[host] = append(typed[host], e.text)
	}
	for _, host := range slices.Sorted(maps.Keys(typed)) {
		if err := checkTyping(ctx, c, host, typed[host]); err != nil {
			return err
		}
	}
	for _, e := range entries {
		if err := e.set(ctx); err != nil && len(entries) > 1 {
			return fmt.Errorf("%.20s, and the fields after it, were not filled: %w", e.ref, err)
		} else if err != nil {
			return err
		}
	}
	return nil
}

func (e *entry) set(ctx context.Context) error {
	switch e.kind {
	case "list":
		return e.change(ctx, choose, []string{e.text})
	case "picker":
		return e.change(ctx, setPicker, e.text)
	case "on", "off":
		on := isOneOf(strings.ToLower(e.text), "true 1 on yes checked")
		if !on && !isOneOf(strings.ToLower(e.text), "false 0 off no unchecked") {
			return errors.New("the value of a checkbox or a radio button is true or false")
		} else if on == (e.kind == "on") {
			return nil
		}
		return e.click(ctx, &act{})
	}
	if err := e.change(ctx, selectText, nil); err != nil {
		return err
	} else if e.text == "" {
		return e.tab.press(ctx, namedKey("Delete"))
	} else if !e.slowly {
		// This goes into the field's own document, so a frame that takes the focus meanwhile gets nothing.
		return e.change(ctx, insertText, e.text)
	}
	return e.typeKeys(ctx, e.text)
}

// evaluate runs a model's function or expression in the page's own context.
func (t *tab) evaluate(ctx context.Context, c *tool.Caller, a *act) (value, error) {
	if strings.TrimSpace(a.Fn) == "" {
		return value{}, errors.New("give fn, such as () => document.title")
	}
	e, err := t.find(ctx, a.Ref, ":root")
	if err != nil {
		return value{}, err
	}
	host, err := e.host(ctx)
	if err != nil {
		return value{}, err
	} else if err := checkScript(ctx, c, host, a.Fn); err != nil {
		return value{}, err
	}
	c.RecalledOutside = true // the links in its result may be the model's own
	object, err := e.object(ctx, 0)
	if err != nil {
		return value{}, err
	}
	return e.script(ctx, "Runtime.callFunctionOn", params{
		"objectId": object, "returnByValue": true,
		"functionDeclaration": "function () { const fn = (" + strings.TrimRight(a.Fn, "; \n") + "\n); return typeof fn === 'function' ? fn(this) : fn }",
	})
}

// wait ends once the time has passed and every condition holds.
func (t *tab) wait(ctx context.Context, c *tool.Caller, a *act) error {
	if a.TimeMs <= 0 && a.Text+a.TextGone+a.Selector+a.URL+a.LoadState+a.Fn == "" {
		return errors.New("say what to wait for: text, textGone, selector, url, loadState or timeMs")
	}
	want, _ := json.Marshal(map[string]string{"text": a.Text, "gone": a.TextGone, "selector": a.Selector, "url": a.URL, "state": a.LoadState}) // texts always can be
	for pause := millis(a.TimeMs); backoff.Sleep(ctx, pause); pause = pollEvery {
		holds, err := t.top().run(ctx, "("+conditionsHold+")("+string(want)+")")
		if err == nil && a.Fn != "" && string(holds.Value) == "true" {
			holds, err = t.evaluate(ctx, c, a)
		}
		if err != nil && !isRefusal(err) { // it is refused between two pages
			return err
		} else if err == nil && !slices.Contains([]string{"", "false", "null", "0", `""`}, string(holds.Value)) {
			return nil
		}
	}
	return context.Cause(ctx)
}
