package e2e

import (
	"path/filepath"
	"strings"
	"testing"

	"pincer/internal/model/modeltest"
)

func TestModelsAreShownAndChosenByCommand(t *testing.T) {
	h := newHome(t)
	h.env = append(h.env, "ZAI_API_KEY=a-key-for-glm")
	h.set(object{
		"agents.defaults.model":  object{"primary": "test/small", "fallbacks": list{"moonshot/kimi-k2.6"}},
		"agents.defaults.models": object{"z-ai/glm-5.2": object{"alias": "glm"}},
	})
	status := h.run("models")
	wantContains(t, status, "models.providers.test.apiKey", "fallback", "MOONSHOT_API_KEY is not set")
	wantLacks(t, status, modelKey)
	h.try("models", "status", "--check").wantStatus(1)
	h.try("models", "status", "--agent", "nobody").wantError("no agent")

	h.try("models", "set", "nowhere/m").wantError("nowhere/m")
	h.json("models", "set", "glm").want(object{"defaultModel": "zai/glm-5.2"})
	h.json("models", "status").want(object{"agents.0.models.0.keySource": "ZAI_API_KEY", "agents.0.models.1.available": false})
	h.json("models", "list").want(object{"count": 2, "models.0.images": true, "models.1.key": "zai/glm-5.2", "models.1.available": true})
	together := h.run("models", "list", "--provider", "together")
	wantContains(t, together, "Kimi-K2.6", "262144", "1.2 / 4.5")
	wantLacks(t, together, "zai/")
	wantContains(t, h.try("models", "set", "anthropic/opus").wantStatus(0).stderr, "ANTHROPIC_API_KEY is not set")
}

func TestAModelsParametersAndTheProxyReachATurn(t *testing.T) {
	h := newHome(t)
	direct := modeltest.NewServer(t)
	h.write(filepath.Join(h.state, ".env"), "HTTP_PROXY="+h.model.URL)
	h.set(object{
		// Go never uses a proxy for 127.0.0.1 or "localhost", but does for this spelling.
		"models.providers.test.baseUrl":   strings.Replace(direct.URL, "127.0.0.1", "LOCALHOST", 1),
		"agents.defaults.thinkingDefault": "high",
		"agents.defaults.params":          object{"extra_body": object{"top_k": 20}},
		"agents.defaults.models":          object{"test/small": object{"params": object{"thinking": "low"}}},
	})
	bot := h.addTelegram()
	h.start()
	bot.ask(ada, "apples")
	wantContains(t, string(h.model.Await("apples").Body), `"top_k":20`, `"reasoning_effort":"low"`)
	wantEqual(t, "calls that passed the proxy by", len(direct.Requests("apples")), 0)
}
