package clients_test

import (
	"fmt"
	"net/http"
	"regexp"
	"strings"
	"testing"

	"pincer/internal/model"
	"pincer/internal/model/clients"
)

const ollamaDone = `{"message":{"content":"Hello"},"done":true}`

var photo = model.Message{Role: model.User, Text: "look", Images: []model.Image{{MIME: "image/png", Data: []byte("png")}}}

func TestOllamasWindowGrowsOnlyAsNeeded(t *testing.T) {
	p, client := serve(t, "ollama/m", `models: [{id: "m", contextWindow: 200000}]`), clients.New()["ollama"]
	var windows []string
	p.reply = func(w http.ResponseWriter) {
		windows = append(windows, regexp.MustCompile(`"num_ctx":(\d+)`).FindStringSubmatch(p.body)[1])
		if strings.Contains(p.body, "endless") {
			http.Error(w, `{"error":"the input length exceeds the context length"}`, http.StatusBadRequest)
			return
		}
		fmt.Fprintln(w, ollamaDone)
	}
	for _, c := range []struct{ text, want string }{
		{"hi", "[32768]"}, {strings.Repeat("word ", 20_000), "[65536]"}, {"endless", "[65536 131072 200000]"}, {"hi", "[65536]"},
	} {
		windows, p.model.Messages = nil, []model.Message{{Role: model.User, Text: c.text}}
		_, err := client.Complete(t.Context(), p.model, func(model.Delta) {})
		if fmt.Sprint(windows) != c.want || (verdict(err) == "overflow") != (c.text == "endless") {
			t.Errorf("%.10s: asked for %v, and got %v", c.text, windows, err)
		}
	}
}

func TestOllamaSaysWhichModelsSeeImages(t *testing.T) {
	for can, want := range map[string]string{"vision": `"images":["cG5n"]`, "tools": "cannot see images"} {
		p := serve(t, "ollama/unlisted", "")
		p.reply = func(w http.ResponseWriter) { fmt.Fprintf(w, `{"capabilities":[%q],"done":true}`, can) }
		if body := p.sent(photo); !strings.Contains(body, want) || !p.model.Model.Images {
			t.Errorf("%s: sent %s", can, body)
		}
	}
}

func TestAServerThatIsOnlyCalledOllamaGetsChatCompletions(t *testing.T) {
	p := serve(t, "ollama/m", `api: "openai-completions"`)
	p.model.Model.Provider.BaseURL += "/v1"
	p.reply = func(w http.ResponseWriter) { w.WriteHeader(http.StatusNotFound) }
	if p.sent(hi); p.path != "/v1/chat/completions" {
		t.Errorf("asked %s", p.path)
	}
}
