package browser

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/url"
	"strings"
)

// maxRefs bounds those of a page that changes without ever loading anew.
const maxRefs = 50_000

var errStale = errors.New("that element is not on the page any more; take a new snapshot, and use its refs")

// A frame is a document in a tab.
type frame struct {
	tab         *tab
	id, session string
	// holder is the iframe that it is in, if any.
	holder *element
}

// An element is a node of a frame's document.
type element struct {
	frame
	// node is the browser's id for it or, below 0, its number from a walk.
	node int
}

type elementKey struct {
	frame, session string
	node           int
}

func (t *tab) top() frame { return frame{tab: t, id: t.target, session: t.session} }

func (f frame) call(ctx context.Context, method string, args params, result any) error {
	return f.tab.call(ctx, f.session, method, args, result)
}

// inner returns the frame that an iframe holds.
func (e element) inner(ctx context.Context) (frame, error) {
	var found struct{ Node struct{ FrameID string } }
	e, err := e.identified(ctx)
	if err != nil {
		return frame{}, err
	}
	err = e.call(ctx, "DOM.describeNode", params{"backendNodeId": e.node}, &found)
	e.tab.mu.Lock()
	defer e.tab.mu.Unlock()
	return frame{e.tab, found.Node.FrameID, cmp.Or(e.tab.frames[found.Node.FrameID], e.session), &e}, err
}

// ref names an element. No name is used twice, so an old one cannot mean something else on a later page.
func (t *tab) ref(e element) string {
	key := elementKey{e.id, e.session, e.node}
	if t.refOf[key] == "" {
		t.lastRef++
		t.refOf[key] = fmt.Sprint("e", t.lastRef)
	}
	t.refs[t.refOf[key]] = e
	return t.refOf[key]
}

func (t *tab) forgetOldRefs() {
	if document := t.documentNumber(); t.refs == nil || document != t.refsDocument || len(t.refs) > maxRefs {
		t.refs, t.refOf, t.refsDocument = map[string]element{}, map[elementKey]string{}, document
	}
}

// find returns the element with a ref, or else the first that a CSS selector matches.
func (t *tab) find(ctx context.Context, ref, selector string) (element, error) {
	if ref != "" {
		t.forgetOldRefs()
		if e, known := t.refs[strings.TrimPrefix(strings.Trim(ref, "[]@ "), "ref=")]; known {
			return e.identified(ctx)
		}
		return element{}, errStale
	} else if selector == "" {
		return element{}, errors.New("give the ref of an element, from a snapshot")
	}
	e, err := t.top().elementFrom(ctx, "document.querySelector("+quote(selector)+")")
	if err == nil && e.node == 0 {
		err = errors.New("nothing matches that CSS selector; use a ref from a snapshot")
	}
	return e, err
}

// elementFrom returns the element that an expression gives. Its node is 0 if that gives none.
func (f frame) elementFrom(ctx context.Context, expression string) (element, error) {
	match, err := f.evaluate(ctx, expression, false)
	var found struct{ Node struct{ BackendNodeID int } }
	if err == nil && match.ObjectID != "" {
		err = f.call(ctx, "DOM.describeNode", params{"objectId": match.ObjectID}, &found)
	}
	return element{f, found.Node.BackendNodeID}, err
}

func quote(text string) string {
	quoted, _ := json.Marshal(text) // any text can be
	return string(quoted)
}

// A value is what a script has returned.
type value struct {
	Value    json.RawMessage
	ObjectID string
}

func (v value) text() (text string) {
	_ = json.Unmarshal(v.Value, &text) // anything else counts as no text
	return text
}

func (f frame) script(ctx context.Context, method string, args params) (value, error) {
	var outcome struct {
		Result           value
		ExceptionDetails *struct{ Exception struct{ Description string } }
	}
	args["awaitPromise"] = true
	if err := f.call(ctx, method, args, &outcome); err != nil {
		return value{}, err
	} else if thrown := outcome.ExceptionDetails; thrown != nil {
		cause, _, _ := strings.Cut(thrown.Exception.Description, "\n")
		f.tab.note("The script threw: %s", cause)
		return value{}, errScript
	}
	return outcome.Result, nil
}

var errScript = errors.New("the script or the selector failed")

// world returns a context whose globals the page cannot have changed.
func (f frame) world(ctx context.Context) (int, error) {
	var made struct{ ExecutionContextID int }
	err := f.call(ctx, "Page.createIsolatedWorld", params{"frameId": f.id, "worldName": "pincer"}, &made)
	return made.ExecutionContextID, err
}

func (f frame) evaluate(ctx context.Context, expression string, byValue bool) (value, error) {
	world, err := f.world(ctx)
	if err != nil {
		return value{}, err
	}
	return f.script(ctx, "Runtime.evaluate", params{"expression": expression, "contextId": world, "returnByValue": byValue})
}

func (f frame) run(ctx context.Context, expression string) (value, error) {
	return f.evaluate(ctx, expression, true)
}

// host returns whose page the frame is. One without an origin is put down to the frame around it.
func (f frame) host(ctx context.Context) (string, error) {
	found, err := f.run(ctx, `/^http/.test(location.origin) ? location.origin : origin`)
	if isRefusal(err) {
		return "", errStale
	} else if origin, _ := url.Parse(found.text()); err == nil && origin != nil && origin.Host != "" {
		return origin.Host, nil
	} else if err == nil && f.holder != nil {
		return f.holder.host(ctx)
	}
	return "", cmp.Or(err, errors.New("this tab shows no site; navigate to one"))
}

// object returns the element's handle in a context, or else in the page's own.
func (e element) object(ctx context.Context, world int) (string, error) {
	var found struct{ Object value }
	args := params{"backendNodeId": e.node}
	if world != 0 {
		args["executionContextId"] = world
	}
	err := e.call(ctx, "DOM.resolveNode", args, &found)
	return found.Object.ObjectID, err
}

// apply calls a function with the element and one more argument.
func (e element) apply(ctx context.Context, function string, argument any) (result value, _ error) {
	var object string
	world, err := e.world(ctx)
	if err == nil {
		object, err = e.object(ctx, world)
	}
	if err == nil {
		result, err = e.script(ctx, "Runtime.callFunctionOn", params{
			"objectId": object, "returnByValue": true, "arguments": []params{{"value": argument}},
			"functionDeclaration": "function (argument) { return this.isConnected ? (" + function + ")(this, argument) : null }",
		})
	}
	if isRefusal(err) || string(result.Value) == "null" {
		return result, errStale
	}
	return result, err
}

// change calls a function that returns nothing, or else why the element cannot be changed.
func (e element) change(ctx context.Context, function string, argument any) error {
	if err := e.tab.checkUnmoved(ctx); err != nil {
		return err
	}
	result, err := e.apply(ctx, function, argument)
	if problem := result.text(); problem != "" {
		return errors.New(problem)
	}
	return err
}

type box struct{ X, Y, Width, Height float64 }

// inView scrolls to the element, and returns the part of it that measure finds, as the window of a session has it.
func (e element) inView(ctx context.Context, measure, session string) (b box, _ error) {
	result, err := e.apply(ctx, measure, nil)
	if problem := result.text(); problem != "" {
		return b, obstacle(problem)
	} else if err := cmp.Or(err, json.Unmarshal(result.Value, &b)); err != nil || e.holder == nil || e.session == session && e.holder.session != session {
		return b, err
	}
	outer, err := e.holder.inView(ctx, frameCorner, session)
	b.X, b.Y = b.X+outer.X, b.Y+outer.Y
	return b, err
}

// An obstacle keeps an element from being clicked, and may pass.
type obstacle string

func (o obstacle) Error() string { return string(o) }
