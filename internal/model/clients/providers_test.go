package clients_test

import (
	"fmt"
	"strings"
	"testing"

	"pincer/internal/model/clients"
	"pincer/internal/model/modeltest"
)

func TestAKeyVariableIsEnough(t *testing.T) {
	for _, c := range []struct{ variable, ref, want string }{
		{"ANTHROPIC_API_KEY", "anthropic/claude-sonnet-4-6", "anthropic-messages 200000 true"},
		{"OPENAI_API_KEY", "openai/gpt-5.5", "openai-responses 272000 true"},
		{"OPENROUTER_API_KEY", "openrouter/google/gemini-3-pro", "openai-completions 1000000 true"},
		{"GEMINI_API_KEY", "google/gemini-2.5-flash", "openai-completions 1000000 true"},
		{"GROQ_API_KEY", "groq/never-heard-of", "openai-completions 128000 false"},
		{"DEEPSEEK_API_KEY", "deepseek/deepseek-chat", "openai-completions 128000 false"},
		{"MISTRAL_API_KEY", "mistral/mistral-medium-latest", "openai-completions 128000 true"},
		{"XAI_API_KEY", "xai/grok-4", "openai-completions 256000 true"},
	} {
		m, err := modeltest.Config(t, "{}", map[string]string{c.variable: "the-key"}).Models.Find(c.ref)
		if err != nil || m.Provider.Key != "the-key" || clients.New()[m.Provider.API] == nil || fmt.Sprint(m.Provider.API, " ", m.ContextWindow, m.Images) != c.want {
			t.Errorf("%s: got %+v, %v", c.ref, m, err)
		}
		if _, err := modeltest.Config(t, "{}", nil).Models.Find(c.ref); err == nil || !strings.Contains(err.Error(), c.variable) {
			t.Errorf("%s without a key: %v", c.ref, err)
		}
	}
}

func TestProvidersAsOpenClawWritesThem(t *testing.T) {
	cfg := modeltest.Config(t, `{models: {providers: {
		ollama: {baseUrl: "http://box.test/v1", apiKey: "OLLAMA_API_KEY"},
		openai: {baseUrl: "http://proxy.test/v1", models: [{id: "new", api: "openai-responses"}]},
		gem: {baseUrl: "https://generativelanguage.googleapis.com", api: "google-generative-ai", apiKey: "g"},
		ds: {baseUrl: "https://api.deepseek.com"},
		aws: {baseUrl: "https://aws.test", api: "bedrock-converse-stream"},
	}}}`, map[string]string{"DEEPSEEK_API_KEY": "for the built-in provider only"})
	for ref, want := range map[string]string{
		"ollama/m":   "openai-completions http://box.test/v1 ollama ",
		"openai/m":   "openai-completions http://proxy.test/v1 openai ",
		"openai/new": "openai-responses http://proxy.test/v1 openai ",
		"gem/m":      "openai-completions https://generativelanguage.googleapis.com/v1beta/openai google g",
		"ds/m":       "openai-completions https://api.deepseek.com deepseek ",
	} {
		m, err := cfg.Models.Find(ref)
		if p := m.Provider; err != nil || strings.Join([]string{p.API, p.BaseURL, p.Vendor, string(p.Key)}, " ") != want {
			t.Errorf("%s: got %+v, %v", ref, p, err)
		}
	}
	if _, err := cfg.Models.Find("aws/m"); err == nil || !strings.Contains(err.Error(), "does not speak") {
		t.Errorf("got %v", err)
	}
}
