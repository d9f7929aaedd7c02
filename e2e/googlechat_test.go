package e2e

import (
	"encoding/json"
	"path/filepath"
	"strings"
	"testing"

	google "pincer/internal/channel/googlechat/googlechattest"
	"pincer/internal/model/modeltest"
)

// addGoogleChat sets up an add-on that Ada may write to, directly or in the club.
func (h *home) addGoogleChat() *google.Server {
	server := google.NewServer(h.t, h.portURL()+"/googlechat", google.AddOn)
	keyFile := filepath.Join(h.state, "googlechat-key.json")
	h.write(keyFile, "\ufeff"+google.KeyFile()+"\r\n")
	audienceType, audience := google.AddOn.Audience()
	h.set(object{"channels.googlechat": object{
		"serviceAccountFile": keyFile, "audienceType": audienceType, "audience": audience, "appPrincipal": google.Principal, "apiRoot": server.URL,
		"dmPolicy": "allowlist", "allowFrom": list{google.Ada}, "groups": object{google.Club: object{"enabled": true}},
	}})
	return server
}

func TestGoogleChatAnswersInTheAskingThreadFromOneSession(t *testing.T) {
	h := newHome(t)
	server := h.addGoogleChat()
	h.model.On("story?", modeltest.Reply{Text: strings.Repeat("Once more, <users/all>. ", 400)})
	h.start()

	thread := server.Post(google.Message{In: google.Club, Text: "apples?", Mention: true})
	wantEqual(t, "thread", server.NextSent().Thread, thread)
	thread = server.Post(google.Message{In: google.Club, Text: "story?", Mention: true})
	for range 3 {
		sent := server.NextSent()
		wantEqual(t, "thread", sent.Thread, thread)
		wantLacks(t, sent.Text, "<users/")
	}
	h.json("sessions").want(object{"count": 1, "sessions.0.key": "agent:main:googlechat:group:spaces/aaaaclub"})

	server.Post(google.Message{In: google.AdaDM, Text: "pears?"})
	sent := server.NextSent()
	wantEqual(t, "message", sent, google.Sent{Name: sent.Name, Space: google.AdaDM, Text: "about pears"})
}

func TestGoogleChatKeyWrittenAsAnObjectWorksAndIsMasked(t *testing.T) {
	h := newHome(t)
	server := h.addGoogleChat()
	var account object
	must(t, json.Unmarshal([]byte(google.KeyFile()), &account))
	key := account["private_key"].(string)
	h.set(object{"channels.googlechat.serviceAccountFile": nil, "channels.googlechat.serviceAccount": account})
	wantLacks(t, h.stateFile("openclaw.json"), "googlechat-key.json")
	h.model.On("key?", modeltest.Reply{Text: "Here: " + key + google.KeyFile()})
	h.start()

	server.Post(google.Message{In: google.AdaDM, Text: "key?"})
	answer, settings := server.NextSent().Text, h.run("config", "get", "channels.googlechat")
	wantContains(t, answer, "Here: ")
	wantContains(t, settings, "private_key")
	wantLacks(t, answer+settings, strings.Split(key, "\n")[1][:32])
}
