package clients_test

import (
	"strings"
	"testing"
)

func TestDialectsAndParameters(t *testing.T) {
	listed := func(id, keys string) string { return `models: [{id: "` + id + `", ` + keys + `}]` }
	m := func(keys string) string { return listed("m", keys) }
	for _, c := range []struct{ ref, keys, level, want, not string }{
		{"zai/glm-5-turbo", "", "off", `"thinking":{"type":"disabled"}`, "effort"},
		{"zai/glm-5.2", "", "max", `"reasoning_effort":"max","thinking":{"type":"enabled"}`, ""},
		{"zai/glm-5.3", "", "off", `"reasoning_effort":"low"`, "thinking"},
		{"moonshot/kimi-k2.6", "", "low", `"thinking":{"type":"enabled"}`, "effort"},
		{"moonshot/kimi-k2.7-code", "params: {temperature: 0.2}", "off", `"stream_options":{"include_usage":true}}`, "temperature"},
		{"qwen/qwen3.5-plus", "", "off", `"enable_thinking":false`, "effort"},
		{"together/zai-org/GLM-5.2", "", "high", `"reasoning":{"enabled":true}`, "effort"},
		{"minimax/MiniMax-M3", `api: "anthropic-messages"`, "off", `"max_tokens":32768`, "thinking"},
		{"kimi/k3", `api: "anthropic-messages"`, "max", `"thinking":{"type":"adaptive"},"output_config":{"effort":"max"}`, ""},
		{"azure/m", m("maxTokens: 900"), "", `"max_completion_tokens":900`, `"max_tokens"`},
		{"vllm/m", m(`compat: {thinkingFormat: "qwen-chat-template", supportsReasoningEffort: false}`), "off", `"chat_template_kwargs":{"enable_thinking":false}`, "effort"},
		{"vllm/m", m(`compat: {thinkingFormat: "qwen-chat-template"}, params: {chat_template_kwargs: {a: 1}, extra_body: {chat_template_kwargs: {b: 2}}}`), "low", `{"a":1,"b":2,"enable_thinking":true}`, ""},
		{"local/m", m(`maxTokens: 900, compat: {maxTokensField: "max_completion_tokens"}`), "", `"max_completion_tokens":900`, ""},
		{"openai/m", m(`maxTokens: 900, params: {maxTokens: 5000}, compat: {maxTokensField: "max_tokens"}`), "", `"max_tokens":900`, ""},
		{"local/m", m("maxTokens: 8000, contextWindow: 8000"), "", `"max_tokens":4000`, ""},
		{"local/m", m("compat: {supportsUsageInStreaming: false}"), "", "", "stream_options"},
		{"local/m", `params: {temperature: 0.5, extra_body: {temperature: 1, tool_choice: "required"}}`, "", `"temperature":1`, "tool_choice"},
		{"anthropic/m", `params: {extra_body: {top_k: 1}, cacheRetention: "none"}`, "", `"text":"hi"}`, "cache_control"},
		{"anthropic/m", `params: {cacheRetention: "long"}`, "", `"ttl":"1h"`, `{"type":"ephemeral"}`},
		{"openrouter/anthropic/m", `params: {cacheRetention: "long"}`, "", `"ttl":"1h"`, ""},
		{"openai/gpt-5.5", `params: {cacheRetention: "long"}`, "", "", "prompt_cache"}, // a proxy may not know the parameter
	} {
		p := serve(t, c.ref, c.keys)
		p.model.Thinking = c.level
		if body := p.sent(hi); body == "" || !strings.Contains(body, c.want) || c.not != "" && strings.Contains(body, c.not) {
			t.Errorf("%+v sent %s", c, body)
		}
	}
}

func TestAModelsLevelOutranksOnlyTheDefault(t *testing.T) {
	for isDefault, want := range map[bool]string{true: "low", false: "high"} {
		p := serve(t, "local/m", `params: {thinking: "low"}`)
		p.model.Thinking, p.model.ThinkingIsDefault = "high", isDefault
		if body := p.sent(hi); !strings.Contains(body, `"reasoning_effort":"`+want) {
			t.Errorf("want %s in %s", want, body)
		}
	}
}
