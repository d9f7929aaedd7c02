package e2e

import (
	"bufio"
	"debug/buildinfo"
	"encoding/json"
	"runtime/debug"
	"slices"
	"strings"
	"testing"

	"pincer/internal/channel"
	"pincer/internal/channel/whatsapp/whatsapptest"
)

// Only with this tag can the program be pointed at a loopback WhatsApp.
const whatsAppTag = "whatsapptest"

// A whatsApp is a number for the program to link to, and a family group with it, Ada and Bob.
type whatsApp struct {
	home            *home
	t               testing.TB
	server          *whatsapptest.Server
	phone, ada, bob *whatsapptest.Person
	family          *whatsapptest.Group
	device          *whatsapptest.Device
}

// addWhatsApp starts the server. It neither links nor configures anything.
func (h *home) addWhatsApp() *whatsApp {
	h.t.Helper()
	info, err := buildinfo.ReadFile(program)
	must(h.t, err)
	if !slices.ContainsFunc(info.Settings, func(s debug.BuildSetting) bool { return s.Key == "-tags" && strings.Contains(s.Value, whatsAppTag) }) {
		h.t.Fatal("the program was built without the tag " + whatsAppTag + ", and would dial the real WhatsApp")
	}
	server := whatsapptest.New(h.t)
	w := &whatsApp{
		home: h, t: h.t, server: server,
		phone: server.Person("Crab", "+15555550123"), ada: server.Person("Ada", "+15550100002"), bob: server.Person("Bob", "+15550100003"),
	}
	w.family = server.Group("Family", w.phone, w.ada, w.bob)
	h.env = append(h.env, server.Env())
	return w
}

// dedicatedWhatsApp links a number that Ada owns, and whose groups are open to all.
func (h *home) dedicatedWhatsApp() *whatsApp {
	w := h.addWhatsApp()
	h.set(object{"channels.whatsapp": object{"allowFrom": list{w.ada.Number()}, "groupPolicy": "open"}})
	w.device = w.login(w.phone)
	return w
}

// ownWhatsApp links the owner's own number, for an agent called Pinch.
func (h *home) ownWhatsApp() *whatsApp {
	w := h.addWhatsApp()
	h.set(object{
		"channels.whatsapp":                  object{"allowFrom": list{w.phone.Number()}, "groupPolicy": "open"},
		"messages.groupChat.mentionPatterns": list{"pinch"},
	})
	w.device = w.login(w.phone)
	return w
}

// login runs the command, and does on the phone what it asks.
func (w *whatsApp) login(phone *whatsapptest.Person, flags ...string) (device *whatsapptest.Device) {
	w.t.Helper()
	var stderr strings.Builder
	cmd := w.home.command(append([]string{"channels", "login", "--channel", "whatsapp", "--json"}, flags...)...)
	cmd.Stderr = &stderr
	output, err := cmd.StdoutPipe()
	must(w.t, err)
	must(w.t, cmd.Start())
	defer func() { _ = cmd.Process.Kill() }() // in case the test fails first
	var last string
	for lines := bufio.NewScanner(output); lines.Scan(); {
		var step channel.LoginStep
		last = lines.Text()
		must(w.t, json.Unmarshal(lines.Bytes(), &step))
		if step.QR != "" {
			device = phone.Scan(step.QR)
		} else if step.Code != "" {
			device = phone.TypeCode(step.Code)
		}
	}
	if err := cmd.Wait(); err != nil {
		w.t.Fatalf("login: %v\n%s", err, stderr.String())
	}
	wantContains(w.t, last, phone.Number())
	return device
}

// wantHeard waits for the next text that reaches a person, which must be in
// the chat and have all the parts. Reactions are passed over.
func (w *whatsApp) wantHeard(by *whatsapptest.Person, in whatsapptest.Chat, parts ...string) whatsapptest.Heard {
	w.t.Helper()
	heard := by.Next()
	for heard.Message.GetReactionMessage() != nil {
		heard = by.Next()
	}
	if heard.Chat != in.JID() || !containsAll(heard.Text(), parts) {
		w.t.Fatalf("%s got %q in %s, want %q in %s", by.Number(), heard.Text(), heard.Chat, parts, in.JID())
	}
	return heard
}

// ask writes to the number and waits for the answer, which makes it a barrier.
func (w *whatsApp) ask(from *whatsapptest.Person, topic string) whatsapptest.Heard {
	w.t.Helper()
	from.Say(w.phone, topic+"?")
	return w.wantHeard(from, w.phone, "about "+topic)
}

// askFamily is ask in the group, with a mention.
func (w *whatsApp) askFamily(from *whatsapptest.Person, topic string) whatsapptest.Heard {
	w.t.Helper()
	from.Send(w.family, whatsapptest.Mention(w.phone, topic+"?"))
	return w.wantHeard(from, w.family, "about "+topic)
}

// wantSentOnlyTo checks that the program has written to no other chat.
func (w *whatsApp) wantSentOnlyTo(in whatsapptest.Chat) {
	w.t.Helper()
	for _, message := range w.device.Sent("message") {
		if message.Attrs["to"] != in.JID() {
			w.t.Errorf("a message went to %v", message.Attrs["to"])
		}
	}
}
