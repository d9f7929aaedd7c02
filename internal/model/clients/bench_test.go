package clients_test

import (
	"errors"
	"net/http"
	"strings"
	"testing"
	"time"

	"pincer/internal/config"
	"pincer/internal/model"
	"pincer/internal/model/anthropic"
	"pincer/internal/model/ollama"
	"pincer/internal/model/openai"
)

type nowhere struct{}

var errNotSent = errors.New("not sent")

func (nowhere) RoundTrip(*http.Request) (*http.Response, error) { return nil, errNotSent }

func clientsOver(transport http.RoundTripper) map[string]model.Client {
	offline := &http.Client{Transport: transport}
	return map[string]model.Client{
		"completions": openai.Completions{HTTP: offline}, "responses": openai.Responses{HTTP: offline},
		"anthropic": anthropic.Client{HTTP: offline}, "ollama": ollama.Client{HTTP: offline},
	}
}

func offlineRequest(messages ...model.Message) model.Request {
	provider := &config.Provider{BaseURL: "http://model.invalid", Silence: time.Hour}
	return model.Request{Model: config.Model{ID: "m", Provider: provider}, System: "rules", Messages: messages}
}

// BenchmarkRequest measures a call up to the network: 200 messages, 110 KB.
func BenchmarkRequest(b *testing.B) {
	req := offlineRequest()
	text := strings.Repeat("Some \"words\" in a line, 你好.\n", 16)
	for range 100 {
		req.Messages = append(req.Messages, model.Message{Role: model.User, Text: text}, model.Message{Role: model.Assistant, Text: text})
	}
	for name, client := range clientsOver(nowhere{}) {
		b.Run(name, func(b *testing.B) {
			b.ReportAllocs()
			for b.Loop() {
				if _, err := client.Complete(b.Context(), req, nil); !errors.Is(err, errNotSent) {
					b.Fatal(err)
				}
			}
		})
	}
}

// BenchmarkEvents measures the framing of a streamed answer of 1,000 events, without their JSON.
func BenchmarkEvents(b *testing.B) {
	client := &http.Client{Transport: canned(strings.Repeat("event: delta\ndata: "+strings.Repeat("x", 200)+"\n\n", 1000))}
	provider := offlineRequest().Model.Provider
	b.ReportAllocs()
	for b.Loop() {
		events := 0
		err := model.Post(b.Context(), client, provider, provider.BaseURL, http.Header{}, nil, func(call *model.Call) error {
			return call.Events(&model.Draft{}, func([]byte) (bool, error) { events++; return false, nil })
		})
		if err != nil || events != 1000 {
			b.Fatal(events, err)
		}
	}
}
