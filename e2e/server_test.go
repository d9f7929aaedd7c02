package e2e

import (
	"bytes"
	"encoding/base64"
	"encoding/json"
	"fmt"
	"image"
	"image/png"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/coder/websocket"
	"github.com/coder/websocket/wsjson"

	"pincer/internal/model/modeltest"
)

const gatewayToken = "e2e-gateway-token-0123456789abcdef"

// newServedHome returns a home whose port has a known token and the OpenAI API.
func newServedHome(t testing.TB) *home {
	h := newHome(t)
	h.set(object{"gateway.auth.token": gatewayToken, "gateway.http.endpoints.chatCompletions.enabled": true})
	return h
}

func (h *home) portURL() string {
	return "http://" + loopback(h.config["gateway"].(object)["port"].(int))
}

// fetch makes a request of the port, a POST if it has a body, and checks its status. headers alternate name and value.
func (h *home) fetch(status int, path, token, body string, headers ...string) string {
	h.t.Helper()
	method := http.MethodGet
	if body != "" {
		method = http.MethodPost
	}
	req, err := http.NewRequestWithContext(h.t.Context(), method, h.portURL()+path, strings.NewReader(body))
	must(h.t, err)
	req.Close = true
	req.Header.Set("Authorization", "Bearer "+token)
	for pair := range slices.Chunk(headers, 2) {
		req.Header.Set(pair[0], pair[1])
	}
	req.Host = req.Header.Get("Host")
	answer, err := http.DefaultClient.Do(req)
	must(h.t, err)
	defer answer.Body.Close()
	text, err := io.ReadAll(answer.Body)
	must(h.t, err)
	wantEqual(h.t, fmt.Sprintf("the status of %s with %q, which said %s", path, headers, text), answer.StatusCode, status)
	return string(text)
}

// A socketClient speaks the WebSocket protocol. It keeps frames as text.
type socketClient struct {
	t      testing.TB
	socket *websocket.Conn
	unread []string
	calls  int
}

func (h *home) dialSocket() *socketClient {
	h.t.Helper()
	socket, _, err := websocket.Dial(h.t.Context(), h.portURL(), nil) //nolint:bodyclose // Dial sees to the body
	must(h.t, err)
	h.t.Cleanup(func() { _ = socket.CloseNow() })
	c := &socketClient{t: h.t, socket: socket}
	c.await("connect.challenge")
	return c
}

func (c *socketClient) connect(token string, scopes ...string) string {
	return c.call("connect", object{"minProtocol": 3, "maxProtocol": 4, "scopes": scopes, "auth": object{"token": token}})
}

func (h *home) openSocket(scopes ...string) *socketClient {
	h.t.Helper()
	c := h.dialSocket()
	wantContains(h.t, c.connect(gatewayToken, scopes...), "hello-ok")
	return c
}

func (c *socketClient) call(method string, params any) string {
	c.t.Helper()
	c.calls++
	id := "call-" + strconv.Itoa(c.calls)
	must(c.t, wsjson.Write(c.t.Context(), c.socket, object{"type": "req", "id": id, "method": method, "params": params}))
	return c.await(strconv.Quote(id))
}

// await returns the oldest unclaimed frame that has all the parts.
func (c *socketClient) await(parts ...string) string {
	c.t.Helper()
	for i := 0; ; i++ {
		if i == len(c.unread) {
			_, frame, err := c.socket.Read(c.t.Context())
			must(c.t, err)
			c.unread = append(c.unread, string(frame))
		}
		if frame := c.unread[i]; containsAll(frame, parts) {
			c.unread = slices.Delete(c.unread, i, i+1)
			return frame
		}
	}
}

func (c *socketClient) wantClosed(status websocket.StatusCode) {
	c.t.Helper()
	var err error
	for err == nil {
		_, _, err = c.socket.Read(c.t.Context())
	}
	wantEqual(c.t, "how it closed: "+err.Error(), websocket.CloseStatus(err), status)
}

func tinyImage(t *testing.T) string {
	var data bytes.Buffer
	must(t, png.Encode(&data, image.NewGray(image.Rect(0, 0, 2, 2))))
	return base64.StdEncoding.EncodeToString(data.Bytes())
}

func (h *home) allowImages() {
	h.set(object{"models.providers.test.models": list{object{"id": "small", "input": list{"text", "image"}}}})
}

func TestPortNeverRunsOpen(t *testing.T) {
	for name, auth := range map[string]object{
		"no secret": {}, "mode none": {"mode": "none"}, "trusted proxy": {"mode": "trusted-proxy"},
		"unset variable": {"token": "${UNSET}"}, "blank password": {"mode": "password", "password": " "},
	} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			logFile := filepath.Join(h.dir, "gateway.log")
			h.set(object{"gateway.auth": auth, "logging.file": logFile})
			h.try("dashboard").wantError("not running")
			gw := h.start()
			for _, guess := range []string{"", "${UNSET}"} {
				h.fetch(401, "/metrics", guess, "")
				h.fetch(401, "/v1/chat/completions", guess, "{}", "X-Forwarded-For", "127.0.0.1", "X-Forwarded-User", "ada")
				c := h.dialSocket()
				wantContains(t, c.connect(guess), `"ok":false`, "AUTH_TOKEN_")
				c.wantClosed(websocket.StatusPolicyViolation)
			}

			_, token, _ := strings.Cut(strings.TrimSpace(h.run("dashboard")), "#token=")
			gw.restart()
			h.fetch(200, "/metrics", token, "")
			h.fetch(404, "/v1/models", token, "")
			info, err := os.Stat(filepath.Join(h.state, "pincer", "gateway-token"))
			must(t, err)
			wantEqual(t, "the token file's mode", info.Mode().Perm(), 0o600)
			logged, err := os.ReadFile(logFile)
			must(t, err)
			wantContains(t, gw.log(), "pincer dashboard")
			wantLacks(t, gw.log()+string(logged), token)
		})
	}
}

func TestOtherSitesAreRefused(t *testing.T) {
	h := newServedHome(t)
	gw := h.start()
	for _, origin := range []string{"https://chat.example", "null", "http://127.0.0.1:1"} {
		wantContains(t, h.fetch(403, "/", gatewayToken, "", "Origin", origin, "Upgrade", "websocket", "Connection", "Upgrade"), "allowedOrigins")
	}
	h.fetch(403, "/metrics", gatewayToken, "", "Host", "chat.example", "Origin", "http://chat.example")
	h.fetch(200, "/healthz", "", "", "Host", "chat.example")
	h.fetch(200, "/metrics", gatewayToken, "", "Origin", h.portURL())

	gw.reload(object{"gateway.controlUi": object{"enabled": false, "allowedOrigins": list{"https://Chat.example/"}}})
	h.fetch(200, "/metrics", gatewayToken, "", "Host", "chat.example", "Origin", "https://chat.example")
	wantContains(t, h.fetch(404, "/", "", ""), "controlUi.enabled")
}

func TestGuessingThroughAProxyLeavesTheOwnerIn(t *testing.T) {
	h := newHome(t)
	h.start("--password", "hunter22")
	for i := range 10 {
		h.fetch(401, "/metrics", "guess", "", "X-Forwarded-For", "192.0.2."+strconv.Itoa(i))
	}
	h.fetch(429, "/metrics", "hunter22", "", "X-Forwarded-For", "127.0.0.1")
	h.fetch(200, "/metrics", "hunter22", "")
	wantLacks(t, h.run("dashboard"), "hunter22")
	h.json("gateway", "call", "agents.list").want(object{"defaultId": "main"})
}

func TestBadFramesAreRefused(t *testing.T) {
	h := newServedHome(t)
	h.start()
	for frame, status := range map[string]websocket.StatusCode{
		"{": websocket.StatusPolicyViolation, strings.Repeat(" ", 65<<10): websocket.StatusMessageTooBig,
		`{"type":"req","id":"1","method":"sessions.list"}`: websocket.StatusPolicyViolation,
	} {
		c := h.dialSocket()
		must(t, c.socket.Write(t.Context(), websocket.MessageText, []byte(frame)))
		c.wantClosed(status)
	}
	c := h.openSocket("operator.read")
	wantContains(t, c.call("teleport", nil), "unknown method: teleport")
	wantContains(t, c.call("chat.send", object{"message": "hi", "idempotencyKey": "1"}), "missing scope: operator.write")
	wantContains(t, c.call("chat.history", object{"limit": "many"}), "limit cannot be this string")
	wantContains(t, c.call("chat.history", object{"sessionKey": "agent:nobody:main"}), "there is no agent")
	wantContains(t, c.call("health", nil), `"running":true`)
}

func TestNewSecretEndsOldConnections(t *testing.T) {
	h := newServedHome(t)
	gw := h.start()
	c := h.openSocket()
	gw.reload(object{"agents.defaults.model": "test/large"})
	wantContains(t, c.call("agents.list", nil), "test/large")

	gw.reload(object{"gateway.auth.token": "the-next-token", "gateway.bind": "custom", "gateway.customBindHost": "localhost"})
	c.wantClosed(websocket.StatusPolicyViolation)
	gw.waitLog("needs a restart")
	h.fetch(401, "/metrics", gatewayToken, "")
	wantEqual(t, "link", h.run("dashboard"), h.portURL()+"/#token=the-next-token\n")
}

func TestTakenPortIsAClearError(t *testing.T) {
	h := newHome(t)
	port := freePort(t)
	taken, err := net.Listen("tcp", loopback(port))
	must(t, err)
	defer taken.Close()
	h.try("gateway", "--port", strconv.Itoa(port)).wantError(strconv.Itoa(port), "gateway.port")
	h.env = append(h.env, "OPENCLAW_GATEWAY_PORT="+strconv.Itoa(port))
	h.try("gateway", "run").wantError(strconv.Itoa(port))
	h.start("--port", strconv.Itoa(freePort(t)))
}

func TestWebChatSharesTheMainSessionAndKeepsItsRoute(t *testing.T) {
	h := newServedHome(t)
	h.allowImages()
	bot := h.addTelegram()
	h.start()
	c := h.openSocket()
	bot.ask(ada, "apples")
	c.await("sessions.changed", "agent:main:main")
	c.await(`"final"`, "about apples")
	route := h.json("sessions", "show", "main").at("lastRoute").String()
	wantContains(t, route, "telegram")
	wantRouteKept := func(after string) {
		wantEqual(t, "the route after "+after, h.json("sessions", "show", "main").at("lastRoute").String(), route)
	}

	h.model.On("pears?", modeltest.Call("session_status", "{}"))
	h.model.On("", modeltest.Reply{Text: "about pears"})
	send := object{"sessionKey": "main", "message": "pears?", "idempotencyKey": "run-1", "attachments": list{object{"fileName": "pear.png", "content": tinyImage(t)}}}
	wantContains(t, c.call("chat.send", send), `"started"`)
	c.await("run-1", `"phase":"start"`, "session_status")
	c.await("run-1", `"final"`, "about pears")
	wantContains(t, c.call("chat.send", send), `"status":"ok"`)
	request := h.model.Await("pears?")
	wantEqual(t, "images", len(request.Messages[len(request.Messages)-1].Images), 1)
	wantOnceInOrder(t, c.call("chat.history", object{"sessionKey": "main"}), "apples?", "about apples", "pears?", `"toolCall"`, `"toolResult"`, "about pears")
	wantRouteKept("a WebChat turn")

	bot.ask(bob, "plums") // had the answer about pears been posted, it would come first
	wantRouteKept("another session's message")
	h.try("message", "send", "--channel", "irc", "--target", "#nowhere", "--message", "hi").wantStatus(1)
	wantRouteKept("a failed send")
	h.json("gateway", "call", "sessions.list", "--params", `{"search": "PLUMS"}`).want(object{"count": 1})

	metrics := h.fetch(200, "/metrics", gatewayToken, "")
	wantContains(t, metrics, `pincer_sessions{agent="main"} 2`, `pincer_tool_calls_total{outcome="done"} 1`, `pincer_account_connected{channel="telegram",account="default"} 1`)
	h.fetch(200, "/readyz", "", "")
}

func TestWebChatTurnStreamsAndStops(t *testing.T) {
	h := newServedHome(t)
	h.start()
	c := h.openSocket()
	h.model.On("story?", modeltest.Reply{Text: "Once upon a time", End: modeltest.Hang})
	send := object{"message": "story?", "idempotencyKey": "run-1"}
	c.call("chat.send", send)
	c.await(`"delta"`, "Once upon a")
	wantContains(t, c.call("chat.send", send), "in_flight")
	wantContains(t, c.call("chat.history", nil), `"messages":[]`, `"waiting":[{"runId":"run-1"`)
	wantContains(t, c.call("chat.abort", nil), `"runIds":["run-1"]`)
	c.await("run-1", `"state":"aborted"`)

	h.model.On("broken?", modeltest.Reply{Status: 401, Text: "no such thing"})
	c.call("chat.send", object{"message": "broken?", "idempotencyKey": "run-2"})
	c.await("run-2", `"state":"error"`, "no such thing")
}

func TestClientThatReadsNothingHoldsUpNoTurn(t *testing.T) {
	h := newServedHome(t)
	h.model.Respond(func(modeltest.Request) modeltest.Reply { return modeltest.Reply{Text: strings.Repeat("z", 512<<10)} })
	gw := h.start()
	h.run("agent", "-m", "fill")
	stalled := h.openSocket()
	for i := range 24 { // more than the sockets' buffers hold
		must(t, wsjson.Write(t.Context(), stalled.socket, object{"type": "req", "id": strconv.Itoa(i), "method": "chat.history"}))
	}
	wantContains(t, h.run("agent", "--session-id", "other", "--model", "echo/echo", "-m", "still there"), "still there")
	gw.stop()
}

func TestReadinessNamesTheAccountOnlyToTheOperator(t *testing.T) {
	h := newServedHome(t)
	h.set(object{"channels.telegram.botToken": "${UNSET}"})
	h.start()
	h.fetch(200, "/healthz", "", "")
	wantLacks(t, h.fetch(503, "/readyz", "", ""), "telegram")
	wantContains(t, h.fetch(503, "/readyz", gatewayToken, ""), "telegram", "UNSET")
}

func TestChatCompletions(t *testing.T) {
	h := newServedHome(t)
	h.allowImages()
	h.start()
	complete := func(status int, body object, headers ...string) string {
		t.Helper()
		return h.fetch(status, "/v1/chat/completions", gatewayToken, toJSON(body), headers...)
	}
	says := func(role string, content any) object { return object{"role": role, "content": content} }
	wantContains(t, h.fetch(200, "/v1/models", gatewayToken, ""), `"openclaw/main"`)

	parts := list{object{"type": "text", "text": "pears?"}, object{"type": "image_url", "image_url": object{"url": "data:image/png;base64," + tinyImage(t)}}}
	history := list{says("system", "Be brief."), says("user", "I grow quinces"), says("assistant", "Good for you"), says("user", parts)}
	wantContains(t, complete(200, object{"model": "openclaw", "messages": history}, "x-openclaw-model", "test/small"), `"content":"about pears"`)
	request := h.model.Await("pears?")
	wantOnceInOrder(t, request.Text(), "Be brief.", "I grow quinces", "Good for you", "pears?")
	wantEqual(t, "images", len(request.Messages[len(request.Messages)-1].Images), 1)

	complete(200, object{"user": "ada", "messages": list{says("user", "apples?")}})
	complete(200, object{"user": "Ada", "messages": list{says("user", "figs?")}})
	stream := complete(200, object{"user": "ada", "stream": true, "messages": list{says("user", "apples?"), says("user", "plums?")}})
	wantOnceInOrder(t, h.model.Await("plums?").Text(), "apples?", "about apples", "plums?")
	wantLacks(t, h.model.Await("figs?").Text(), "apples", "pears")
	events, done := strings.CutSuffix(stream, "data: [DONE]\n\n")
	var streamed strings.Builder
	for event := range strings.SplitSeq(strings.TrimSpace(events), "\n\n") {
		var chunk struct {
			Choices []struct{ Delta struct{ Content string } }
		}
		must(t, json.Unmarshal([]byte(strings.TrimPrefix(event, "data: ")), &chunk))
		streamed.WriteString(chunk.Choices[0].Delta.Content)
	}
	wantEqual(t, "the stream", fmt.Sprint(streamed.String(), done), fmt.Sprint("about plums", true))

	hello := list{says("user", "hello")}
	wantContains(t, complete(400, object{"messages": hello, "tools": list{object{}}}), "its own tools")
	wantContains(t, complete(400, object{"messages": make([]struct{}, 1<<19)}), "JSON values")
	wantContains(t, complete(400, object{"messages": hello, "model": "gpt-4"}), "openclaw/")
	wantContains(t, complete(400, object{"messages": list{says("user", " ")}, "stream": true}), "empty")
	h.model.On("hello", modeltest.Reply{Status: 401, Text: "bad key " + modelKey})
	wantLacks(t, complete(502, object{"messages": hello, "stream": true}), modelKey)
}
