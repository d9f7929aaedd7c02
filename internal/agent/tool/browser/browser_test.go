//go:build unix

package browser

import (
	"bytes"
	"fmt"
	"image"
	_ "image/jpeg"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"pincer/internal/agent/tool"
	"pincer/internal/store"
	"pincer/internal/support/netaddr"
)

// The cases share one Chromium, since it takes long to start.
func TestInChromium(t *testing.T) {
	needChromium(t)
	r := newRig(t, onlyLoopback)
	for _, c := range []struct {
		name string
		run  func(*rig)
	}{
		{"form", fillsInAForm}, {"frames", actsInFrames}, {"bad acts", explainsBadActs}, {"dialogs", answersDialogs}, {"tabs", keepsTabs},
		{"files", savesFiles}, {"long page", readsALongPageInParts}, {"addresses", reachesOnlyWhatIsGranted}, {"schemes", followsOnlyLinksOfTheWeb}, {"leaks", asksBeforeItCouldLeak},
		{"logins", asksBeforeItActsWhereItMayBeSignedIn}, {"moving input", sendsInputOnlyWhereItWasAllowed}, {"hangs", survivesHangs}, {"restart", keepsLoginsOverAnIdleStopAndACrash},
	} {
		t.Run(c.name, func(t *testing.T) {
			r.TB, r.turn.asked, r.turn.given, r.turn.namesNoSite = t, nil, "", false
			c.run(r)
		})
	}
}

func fillsInAForm(r *rig) {
	s := r.site(map[string]string{"/": `<meta charset=utf-8><title>Order</title><h1>Order</h1><p hidden>unseen</p><form method=post action=/done>
		<label>Name <input name=name value=old></label> <input aria-label=Secret type=password name=secret> <input aria-label=Day type=date name=day>
		<select aria-label=Size name=size><option value=s>Small<option value=l>Large</select>
		<label><input type=checkbox name=gift style="position:absolute;opacity:0;z-index:-1"> Gift</label>
		<textarea aria-label=Note name=note></textarea> <input aria-label=Code name=code> <div style="height:3000px"></div><button>Send</button></form>`})
	s.HandleFunc("/done", func(w http.ResponseWriter, req *http.Request) {
		body, _ := io.ReadAll(req.Body)
		fmt.Fprintf(w, "got %s", body)
	})
	page := r.open(s.URL)
	r.has(page, "[Untrusted web content", `"Order" `+s.URL, `heading "Order"`, `textbox "Name" = "old"`)
	r.lacks(page, "unseen", "A request") // nor has Chromium sent any of its own
	r.has(r.call(`'action': 'act', 'request': {'kind': 'fill', 'fields': [{'ref': %q, 'value': 'Zoë'}, {'ref': %q, 'value': 'hunter2'}, {'ref': %q, 'value': '2030-01-02'},
		{'ref': %q, 'type': 'checkbox', 'value': true}, {'ref': %q, 'value': 'a\nb'}]}`, r.ref(page, "Name"), r.ref(page, "Secret"), r.ref(page, "Day"), r.ref(page, "Gift"), r.ref(page, "Note")), "Done")
	r.has(r.call(`'action': 'act', 'kind': 'select', 'ref': %q, 'values': ['large']`, r.ref(page, "Size")), "Done")
	r.has(r.call(`'action': 'act', 'kind': 'type', 'ref': %q, 'text': 'A1 x', 'slowly': true`, r.ref(page, "Code")), "Done")
	r.has(r.call(`'action': 'act', 'kind': 'press', 'key': 'Backspace'`), "Done")
	filled := r.call(`'action': 'snapshot', 'interactive': true`)
	r.has(filled, `"Gift" [checked] [ref=`+r.ref(page, "Gift"))
	r.lacks(filled, "hunter2", "heading")
	r.has(r.click(page, "Send"), "got name=Zo%C3%AB&secret=hunter2&day=2030-01-02&size=l&gift=on&note=a%0D%0Ab&code=A1+")
	r.has(r.click(page, "Send"), "take a new snapshot")
}

func actsInFrames(r *rig) {
	s := r.site(map[string]string{"/inner": `<div style="height:400px"></div><button onclick="this.textContent='Pressed ' + location.hostname">Press</button>`})
	other := strings.Replace(s.host, "127.0.0.1", "localhost", 1) // another site, so another process
	r.grant(other)
	s.page("/", `<iframe src=/inner></iframe><div style="height:2000px"></div><iframe style="border:20px solid;margin:50px" src="http://`+other+`/inner"></iframe>`)
	page := r.open(s.URL)
	r.has(r.click(page, "Press"), "Done")
	r.has(r.click(r.call(`'action': 'snapshot'`), "Press"), "Done")
	r.has(r.call(`'action': 'snapshot'`), "Pressed 127.0.0.1", "Pressed localhost")
}

func asksBeforeItActsWhereItMayBeSignedIn(r *rig) {
	const button = `<button onclick="this.textContent='Paid'">Pay</button><input>`
	s := r.site(map[string]string{"/": button, "/token": button + `<script>localStorage.token = 1</script>`})
	s.HandleFunc("/login", func(w http.ResponseWriter, _ *http.Request) {
		http.SetCookie(w, &http.Cookie{Name: "login", Value: "ada", HttpOnly: true, Secure: true, SameSite: http.SameSiteNoneMode})
		fmt.Fprint(w, "<!doctype html>"+button)
	})
	s.HandleFunc("/who", func(w http.ResponseWriter, req *http.Request) { fmt.Fprintf(w, "cookies: %d", len(req.Cookies())) })
	bank := strings.Replace(s.host, "127.0.0.1", "localhost", 1)
	s.page("/framed", `<iframe src="http://`+bank+`/who"></iframe>`)
	r.grant(bank)
	r.turn.namesNoSite = true
	request := func(event string) { r.caller.Job = &store.Job{Event: event} }

	request("nothing stored")
	r.has(r.click(r.open("http://"+bank), "Pay"), "Done")

	request("a cookie")
	r.open("http://" + bank + "/login")
	for _, input := range []string{
		`'action': 'act', 'kind': 'click', 'selector': 'button'`, `'action': 'act', 'kind': 'clickCoords', 'x': 20, 'y': 20`,
		`'action': 'act', 'kind': 'press', 'key': 'Enter', 'selector': 'button'`, `'action': 'act', 'kind': 'type', 'text': 'x', 'selector': 'input'`,
		`'action': 'download', 'selector': 'button'`, `'action': 'dialog', 'accept': true`,
	} {
		r.has(r.call("%s", strings.ReplaceAll(input, "'", `"`)), tool.ErrAsked.Error())
	}
	r.lacks(r.call(`'action': 'snapshot'`), "Paid", "Error")

	scope := "click and type in pages of " + bank
	r.turn.grants.Store(scope, nil)
	r.has(r.call(`'action': 'act', 'kind': 'click', 'selector': 'button'`), "Done")
	r.turn.grants.Delete(scope)
	r.has(r.call(`'action': 'act', 'kind': 'press', 'key': 'Tab'`), "Done")
	request("the next")
	r.has(r.call(`'action': 'act', 'kind': 'press', 'key': 'Tab'`), tool.ErrAsked.Error())

	r.has(r.open("http://"+bank+"/who"), "cookies: 1")
	r.has(r.open(s.URL+"/framed"), "cookies: 0")
	r.has(r.click(r.open(s.URL+"/token"), "Pay"), tool.ErrAsked.Error())
}

func sendsInputOnlyWhereItWasAllowed(r *rig) {
	const keys = `<input autofocus><script>localStorage.token = 1; onkeydown = e => document.body.append('Key ' + e.key)</script>`
	// Another port is another host of the same site.
	bank := r.site(map[string]string{"/": `<button onclick="this.textContent='Paid'">Pay</button>` + keys})
	elsewhere := strings.Replace(bank.host, "127.0.0.1", "localhost", 1)
	r.grant(elsewhere)
	s := r.site(map[string]string{
		"/framed":  `<iframe src="` + bank.URL + `"></iframe>`,
		"/leaves":  `<input oninput="location = '` + bank.URL + `'; this.oninput = null">`,
		"/adds":    `<input oninput="document.querySelector('iframe').src = '` + bank.URL + `'; this.oninput = null"><iframe></iframe>`,
		"/focuses": `<input oninput="frames[0].focus()"><iframe src="http://` + elsewhere + `"></iframe>`,
	})
	r.turn.namesNoSite, r.caller.Job = true, &store.Job{Event: "moving input"}
	r.turn.grants.Store("click and type in pages of "+s.host, nil)

	r.has(r.click(r.open(s.URL+"/framed"), "Pay"), tool.ErrAsked.Error())
	r.has(r.call(`'action': 'act', 'kind': 'clickCoords', 'x': 30, 'y': 30`), tool.ErrAsked.Error())
	r.has(fmt.Sprint(r.turn.asked), bank.host)
	r.lacks(r.call(`'action': 'snapshot'`), "Paid")

	for _, path := range []string{"/leaves", "/adds", "/focuses"} {
		r.open(s.URL + path)
		r.has(r.call(`'action': 'act', 'kind': 'type', 'selector': 'input', 'slowly': true, 'text': %q`, strings.Repeat("x", 500)), errMoved.Error())
		r.lacks(r.call(`'action': 'snapshot'`), "Key x")
	}

	r.turn.grants.Store("click and type in pages of "+bank.host, nil)
	r.has(r.click(r.open(s.URL+"/framed"), "Pay"), "Done")
	r.has(r.call(`'action': 'act', 'kind': 'type', 'ref': %q, 'slowly': true, 'text': 'ab'`, regexp.MustCompile(`textbox.*ref=(e\d+)`).FindStringSubmatch(r.call(`'action': 'snapshot'`))[1]), "Done")
	r.has(r.call(`'action': 'snapshot'`), "Paid", "Key b")
}

func explainsBadActs(r *rig) {
	page := r.open(r.site(map[string]string{"/": `<button disabled>Off</button><button onclick="this.remove()">Once</button><select aria-label=Size><option>S</select>`}).URL)
	r.has(r.click(page, "Once"), "Done")
	for arguments, want := range map[string]string{
		`'action': 'act', 'kind': 'click', 'ref': '` + r.ref(page, "Once") + `'`:                    "not on the page any more",
		`'action': 'act', 'kind': 'type', 'text': 'x', 'ref': '` + r.ref(page, "Off") + `'`:         "takes no text",
		`'action': 'act', 'kind': 'select', 'values': ['XL'], 'ref': '` + r.ref(page, "Size") + `'`: "no such option",
		`'action': 'act', 'kind': 'click', 'selector': '>>'`:                                        "not a valid selector",
		`'action': 'act', 'kind': 'wait', 'text': 'never', 'timeoutMs': 200`:                        "did not happen in time",
		`'action': 'act', 'kind': 'press', 'key': 'Control+v'`:                                      "clipboard",
		`'action': 'act', 'kind': 'drag'`:                                                           "give a kind",
		`'action': 'snapshot', 'targetId': 't999'`:                                                  "no such tab",
	} {
		r.has(r.call("%s", strings.ReplaceAll(arguments, "'", `"`)), want)
	}
}

func answersDialogs(r *rig) {
	s := r.site(map[string]string{"/": `<button onclick="document.body.append('Hello ' + prompt('Who?'))">Ask</button>`, "/early": `<script>alert('Early')</script>Late`})
	page := r.open(s.URL)
	r.has(r.click(page, "Ask"), `(prompt): "Who?"`)
	r.has(r.call(`'action': 'snapshot'`), "Who?", "Error: a dialog is open")
	r.has(r.call(`'action': 'dialog', 'accept': true, 'promptText': 'Ada'`), "Done")
	r.has(r.call(`'action': 'dialog', 'accept': false`), "next one")
	r.has(r.click(page, "Ask"), "Done")
	r.has(r.call(`'action': 'text'`), "Hello Ada", "Hello null")
	r.turn.namesNoSite = true // an alert decides nothing, so nobody is asked
	r.caller.Job = &store.Job{Event: "an alert"}
	r.has(r.open(s.URL+"/early"), "Early")
	r.lacks(r.call(`'action': 'dialog', 'accept': true`), "Error")
	r.has(r.call(`'action': 'text'`), "Late")
}

func keepsTabs(r *rig) {
	s := r.site(map[string]string{"/": `<title>First</title><a href=/second target=_blank>More</a>`, "/second": `<title>Second</title>Two`})
	page := r.call(`'action': 'open', 'targetUrl': %q, 'label': 'first'`, s.URL)
	opened := regexp.MustCompile(`has opened tab (t\d+)`).FindStringSubmatch(r.click(page, "More") + r.call(`'action': 'tabs'`))
	if opened == nil {
		r.Fatal("the new tab was not announced")
	}
	r.lacks(r.call(`'action': 'act', 'kind': 'wait', 'text': 'Two', 'targetId': %q`, opened[1]), "Error")
	r.has(r.call(`'action': 'close'`), opened[1]+" is closed")
	r.has(r.call(`'action': 'snapshot', 'targetId': 'first', 'urls': true`), `link "More" `+s.URL+"/second")
	r.lacks(r.call(`'action': 'tabs'`), "Second")
}

func savesFiles(r *rig) {
	s := r.site(map[string]string{"/": `<a href=/bill>Bill</a> <a href=/huge>Huge</a><div id=box style="width:200px;height:1500px;background:red"></div>`})
	s.HandleFunc("/bill", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Disposition", `attachment; filename="../../AGENTS.md"`)
		fmt.Fprint(w, "total 42")
	})
	s.HandleFunc("/huge", func(w http.ResponseWriter, req *http.Request) {
		w.Header().Set("Content-Length", fmt.Sprint(maxDownload+1))
		_, _ = w.Write(make([]byte, 64<<10))
		<-req.Context().Done()
	})
	read := func(result string) []byte {
		r.Helper()
		data, err := os.ReadFile(filepath.Join(r.caller.Agent.Workspace.Dir, regexp.MustCompile(`(media/inbound|bills)/\S+`).FindString(result)))
		if err != nil {
			r.Fatal(result, err)
		}
		return data
	}
	page := r.open(s.URL)
	r.has(string(read(r.call(`'action': 'download', 'ref': %q`, r.ref(page, "Bill")))), "total 42")
	r.has(r.call(`'action': 'download', 'ref': %q`, r.ref(page, "Huge")), "over the limit")
	r.has(r.open(s.URL+"/bill"), "waitfordownload")
	r.has(r.call(`'action': 'waitfordownload', 'path': %q`, r.caller.Config.Paths.Config), "cannot use it")
	r.has(string(read(r.call(`'action': 'waitfordownload', 'path': 'bills/may.txt'`))), "total 42")

	shot := r.call(`'action': 'screenshot', 'element': '#box'`)
	r.has(shot, "MEDIA:media/inbound/", "The image follows")
	picture, _, err := image.Decode(bytes.NewReader(read(shot)))
	if err != nil {
		r.Fatal(err)
	}
	if red, green, _, _ := picture.At(100, 1490).RGBA(); picture.Bounds().Size() != image.Pt(200, 1500) || red < 0xf000 || green > 0x1000 {
		r.Errorf("the picture has the size %v and ends in %v", picture.Bounds().Size(), picture.At(100, 1490))
	}
}

func table(rows int) string {
	var page strings.Builder
	for i := range rows {
		fmt.Fprintf(&page, `<tr id=r%d><td>Item %[1]d<td><a href="/item/%[1]d">Details %[1]d</a><td><button onclick="this.textContent='Bought'">Buy %[1]d</button>`, i)
	}
	return "<table>" + page.String() + "</table>"
}

func readsALongPageInParts(r *rig) {
	s := r.site(map[string]string{"/inner": `<button>Framed</button>`})
	for _, rows := range []int{200, wholeTree / 5} { // one is read from the accessibility tree, and one is walked
		s.page(fmt.Sprint("/", rows), `<p hidden>unseen</p><label>PIN <input type=password value=hunter2></label><input type=checkbox checked title=Gift><iframe src=/inner></iframe>`+table(rows))
		page := r.open(fmt.Sprint(s.URL, "/", rows))
		offset := regexp.MustCompile(`offset (\d+)`).FindStringSubmatch(page)
		if offset == nil || len(page) > briefChars+reserved {
			r.Fatalf("the result has %d bytes:\n%.500s", len(page), page)
		}
		r.has(page, `textbox "PIN"`, `checkbox "Gift" [checked]`, `button "Framed"`, `text "Item 0"`)
		r.lacks(page, "unseen", "hunter2")
		next := r.call(`'action': 'snapshot', 'offset': %s`, offset[1])
		for row := range 100 {
			if count := strings.Count(page+next, fmt.Sprintf(`"Buy %d"`, row)); count != 1 {
				r.Errorf("row %d is shown %d times", row, count)
			}
		}
		part := r.call(`'action': 'snapshot', 'selector': '#r199'`)
		r.lacks(part, "198")
		r.has(r.click(part, "Buy 199")+r.click(page, "Buy 1"), "Done")
		found := r.call(`'action': 'snapshot', 'query': 'BUTTON bought'`)
		if strings.Count(found, "\n- ") != 2 {
			r.Errorf("want the two buttons, got:\n%s", found)
		}
		r.has(r.call(`'action': 'text', 'offset': 4000`), "Bought")
	}
}

func reachesOnlyWhatIsGranted(r *rig) {
	var reached atomic.Int32
	count := func(listener net.Listener, err error) string {
		if err != nil {
			r.Fatal(err)
		}
		r.Cleanup(func() { listener.Close() })
		go func() {
			for conn, err := listener.Accept(); err == nil; conn, err = listener.Accept() {
				reached.Add(1)
				conn.Close()
			}
		}()
		return listener.Addr().String()
	}
	private, own := count(net.Listen("tcp", "127.0.0.1:0")), count(netaddr.Listen("127.0.0.1:0"))
	r.grant(own)
	udp, err := net.ListenPacket("udp", private)
	if err != nil {
		r.Fatal(err)
	}
	defer udp.Close()
	go func() {
		if _, _, err := udp.ReadFrom(make([]byte, 2000)); err == nil {
			reached.Add(1000)
		}
	}()
	s := r.site(map[string]string{"/": strings.ReplaceAll(`<img src=http://HOST/><iframe src=http://HOST/></iframe><link rel=preconnect href=http://HOST/><script>
		const ends = (target, ...names) => new Promise(done => names.forEach(name => target.addEventListener(name, done)))
		const [peer, relayed] = ['stun:HOST', 'turn:HOST?transport=tcp'].map(urls => new RTCPeerConnection({iceServers: [{urls, username: 'u', credential: 'c'}]}))
		for (const p of [relayed, peer]) p.createDataChannel(''), p.setLocalDescription()
		Promise.allSettled([
			fetch('http://HOST/'), fetch('https://HOST/'), fetch('/away'), fetch('http://`+own+`/'), ends(new WebSocket('ws://HOST/'), 'close'),
			ends(new Worker(URL.createObjectURL(new Blob(["fetch('http://HOST/').finally(() => postMessage(0))"]))), 'message'),
			navigator.serviceWorker.register('/service.js').then(() => navigator.serviceWorker.ready), new Promise(done => new SharedWorker('/service.js').port.onmessage = done),
			(async () => new WebTransport('https://HOST/').ready)(), new Promise(done => peer.onicecandidate = e => e.candidate || done()),
		]).then(() => document.body.append('All tried'))
		</script><button onclick="window.open('http://HOST/')">Popup</button>`, "HOST", private)})
	s.HandleFunc("/service.js", func(w http.ResponseWriter, _ *http.Request) {
		w.Header().Set("Content-Type", "text/javascript")
		fmt.Fprintf(w, `const tried = fetch('http://%s/').catch(() => {}); oninstall = e => e.waitUntil(tried); onconnect = e => tried.then(() => e.ports[0].postMessage(0))`, private)
	})
	s.Handle("/away", http.RedirectHandler("http://"+private, http.StatusFound))
	page := r.open(s.URL)
	all := page + r.call(`'action': 'act', 'kind': 'wait', 'text': 'All tried'`) + r.click(page, "Popup") + r.open(s.URL+"/away")
	r.has(all, "A request to "+private+" was stopped", "gateway's own ports", "could not be loaded")
	r.lacks(all, "in time", "keeps the browser from")
	r.has(r.open("http://"+own), "gateway's own ports")
	if r.turn.asked != nil {
		r.Errorf("a page had the owner asked: %v", r.turn.asked)
	}
	r.has(r.open("http://"+private), "an owner has been asked")
	r.has(fmt.Sprint(r.turn.asked), "reach "+private+" on this machine or its network from the browser")
	if reached.Load() != 0 {
		r.Errorf("%d connections got through", reached.Load())
	}
	r.grant(private)
	if r.open("http://" + private); reached.Load() == 0 {
		r.Error("the grant let nothing through")
	}
}

func followsOnlyLinksOfTheWeb(r *rig) {
	s := r.site(map[string]string{"/": `<a href="mailto:ada@example.invalid">Mail</a><iframe src="data:text/html,Data"></iframe><iframe srcdoc=Inline></iframe>
		<iframe id=blob></iframe><script>blob.src = URL.createObjectURL(new Blob(['Blob'], {type: 'text/html'}))</script>`})
	page := r.open(s.URL)
	r.has(page, `"Data"`, `"Inline"`, `"Blob"`)
	r.has(r.click(page, "Mail"), "does not show a web page") // but an error, in place of starting a program
}

func asksBeforeItCouldLeak(r *rig) {
	s := r.site(map[string]string{"/": `<title>Shop</title><input aria-label=Search>`})
	r.turn.given = "look for apples at " + s.URL
	page := r.open(s.URL)
	typing := `'action': 'act', 'kind': 'type', 'ref': '` + r.ref(page, "Search") + `', 'text': %q`
	script := `'action': 'act', 'kind': 'evaluate', 'fn': '() => document.title + 1'`
	r.has(r.call(typing, "apples"), "Done")
	for _, result := range []string{
		r.open(s.URL + "/?q=diary"), r.open(s.URL + "#apples"), r.call(typing, "diary"), r.call(script),
		r.call(`'action': 'dialog', 'accept': true, 'promptText': 'diary'`),
	} {
		r.has(result, "an owner has been asked")
	}
	r.has(r.call(`'action': 'snapshot'`), `= "apples"`)
	r.turn.grants.Store("open any address on "+s.host, nil)
	r.has(r.call(typing, "diary"), "Done")
	r.has(r.call(script), "an owner has been asked")
	r.turn.grants.Store("run scripts in pages of "+s.host, nil)
	r.has(r.call(script), `"Shop1"`)
}

func survivesHangs(r *rig) {
	s := r.site(map[string]string{"/": `<button onclick="for (;;);">Spin</button><a href=/silent>Silent</a>`})
	s.HandleFunc("/silent", func(_ http.ResponseWriter, req *http.Request) { <-req.Context().Done() })
	page := r.open(s.URL)
	r.has(r.call(`'action': 'open', 'url': %q, 'timeoutMs': 1`, s.URL+"/silent"), "in time") // and the other tabs stay
	click := `'action': 'act', 'kind': 'click', 'ref': %q, 'timeoutMs': 1000`
	r.has(r.call(click, r.ref(page, "Silent")), "did not answer in time")
	r.has(r.call(click, r.ref(page, "Spin")), "stopped responding")
	r.has(r.open(s.URL), "Spin")

	b := r.browser()
	t, _ := b.pick(r.caller.SessionKey, "")
	b.send(t.session, "Page.crash", nil)
	r.has(r.call(`'action': 'act', 'kind': 'wait', 'text': 'never'`), "crashed")
	r.has(r.open(s.URL), "Spin")
}

func keepsLoginsOverAnIdleStopAndACrash(r *rig) {
	s := r.site(map[string]string{"/in": `<script>document.cookie = 'user=ada'</script>`, "/": `<body><script>document.write('Cookie: ' + document.cookie)</script>`})
	r.open(s.URL + "/in")
	first := r.browser()
	r.pool.profiles[first.dir].idle.Reset(0)
	<-first.ended
	r.has(r.open(s.URL), "Cookie: user=ada")
	if tabs := r.call(`'action': 'tabs'`); strings.Count(tabs, "Tab t") != 1 {
		r.Errorf("old tabs came back:\n%s", tabs)
	}

	var found struct{ ProcessInfo []struct{ ID int } }
	second := r.browser()
	if err := second.call(r.Context(), "", "SystemInfo.getProcessInfo", nil, &found); err != nil {
		r.Fatal(err)
	}
	if err := syscall.Kill(found.ProcessInfo[0].ID, syscall.SIGKILL); err != nil {
		r.Fatal(err)
	}
	r.has(r.call(`'action': 'snapshot'`), "has ended")
	r.has(r.open(s.URL), "Cookie: user=ada")
}

func BenchmarkPage(b *testing.B) {
	needChromium(b)
	r := newRig(b, onlyLoopback)
	s := r.site(map[string]string{"/10": table(10), "/400": table(400), "/20000": table(20_000)})
	start := time.Now()
	r.open(blankPage)
	b.Log("start:", time.Since(start))
	for _, rows := range []string{"10", "400", "20000"} {
		for _, c := range []struct {
			name string
			call func() string
		}{
			{"open", func() string { return r.open(s.URL + "/" + rows) }},
			{"snapshot", func() string { return r.call(`'action': 'snapshot'`) }},
			{"text", func() string { return r.call(`'action': 'text'`) }},
			{"click", func() string { return r.call(`'action': 'act', 'kind': 'click', 'selector': '#r5 button'`) }},
			{"screenshot", func() string { return r.call(`'action': 'screenshot'`) }},
		} {
			b.Run(rows+"/"+c.name, func(b *testing.B) {
				for r.TB = b; b.Loop(); {
					r.lacks(c.call(), "Error", "too large")
				}
			})
		}
	}
}
