package config_test

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pincer/internal/config"
	"pincer/internal/config/configtest"
	"pincer/internal/support/secret"
)

func TestEveryCredentialIsKnownAndNothingHarmless(t *testing.T) {
	site := configtest.New(t)
	site.Env["OFF"] = "canary-referenced"
	site.Environ = func() []string { return []string{"GITHUB_TOKEN=canary-process", "SSH_AUTH_SOCK=/run/user/agent.sock"} }
	site.Write(".env", "STRIPE_KEY=canary-dotenv\nTZ=America/New_York\nSSH_KEY=/home/ann/.ssh/id\nODD=9f8e7d6c5b4a39281706f5e4")
	site.Write("../work/.env", "OPENAI_API_KEY=canary-untrusted\nDATABASE_URL=postgres://app:canary-database@db.example/app")
	site.Write("off-token", "canary-token-file\n")
	site.Write("pincer/gateway-token", "canary-gateway\n")
	site.Write("pincer.json", `{gateway: {auth: {password: "canary-overriding"}}}`)
	site.Write("agents/gone/agent/auth-profiles.json", `{"profiles": {"a": {"type": "oauth", "access": "canary-access", "refresh": "canary-refresh"}}}`)
	site.Write("agents/main/agent/auth-profiles.json", `{"profiles": {"b": {"type": "api_key", "provider": "unused", "key": "canary-profile"}}}`)
	cfg := site.With(`{
		gateway: {auth: {password: "canary-overridden"}},
		skills: {entries: {a: {apiKey: "canary-skill-key", env: {A_TOKEN: "canary-skill-env", MODEL: "claude-sonnet-4-5-20250929"}}}},
		env: {vars: {DB_PASS: "canary-variable", SITE: "https://example.com/docs/start", PORT: 8080}},
		agents: {defaults: {sandbox: {docker: {env: {NPM_TOKEN: "canary-docker", LANG: "en_GB.UTF-8"}}}}},
		session: {mainKey: "the-main-session"},
		channels: {
			telegram: {enabled: false, botToken: "canary-telegram", tokenFile: "~/state/off-token"},
			nosuch: {appSecret: {source: "env", id: "OFF"}, hook: "https://a.example/in?token=canary-in-query"},
		},
		mcp: {servers: {
			off: {enabled: false, args: ["--api-key", "canary-argument", "--token=canary-assigned"], headers: {Authorization: "Bearer canary-bearer"}},
			local: {command: "a", env: {NOTES: "/home/ann/notes", USER: "ann@example.com"}},
			plain: {url: "https://mcp.example.com/sse"}, keyed: {url: "https://mcp.example.com/s/a1b2c3d4e5f6a7b8c9d0/sse"},
		}},
	}`)
	var redactor secret.Redactor
	redactor.Add(cfg.Secrets...)
	for name := range strings.FieldsSeq(`referenced process dotenv untrusted database token-file gateway overriding overridden access refresh
		profile skill-key skill-env variable docker telegram in-query argument assigned bearer`) {
		equal(t, name, redactor.RedactProse("canary-"+name), "[redacted]")
	}
	equal(t, "by shape", redactor.RedactProse("9f8e7d6c5b4a39281706f5e4 a1b2c3d4e5f6a7b8c9d0"), "[redacted] [redacted]")
	const harmless = `/run/user/agent.sock America/New_York /home/ann/.ssh/id db.example claude-sonnet-4-5-20250929 https://example.com/docs/start
		8080 en_GB.UTF-8 the-main-session /home/ann/notes ann@example.com https://mcp.example.com/sse ~/state/off-token`
	equal(t, "harmless", redactor.Redact(harmless), harmless)
}

func TestADotEnvThatATurnCouldWriteIsNotRead(t *testing.T) {
	for work, agents := range map[string]string{
		"state/workspace": `{}`, "state/workspace-gone/sub": `{}`, "shared/sub": `{defaults: {workspace: "~/shared"}}`,
		"own": `{list: [{id: "a"}, {id: "b", workspace: "${PLACE}"}]}`,
	} {
		site := configtest.New(t)
		site.Paths.Work = filepath.Join(site.Paths.Home, work)
		site.Write(".env", "PLACE=~/own\nNAME=owner")
		site.Write("../"+work+"/.env", "PLACE=~/elsewhere\nNAME=guest")
		cfg := site.With(`{agents: ` + agents + `, channels: {telegram: {responsePrefix: "${NAME}"}}}`)
		equal(t, work, telegramAccount(cfg).ResponsePrefix, "owner")
		wantProblem(t, cfg.Warnings, config.Warning, "", "is not read")
	}
}

func TestNoServerStartsWhereATurnCanWrite(t *testing.T) {
	site := configtest.New(t)
	site.Paths.Work = filepath.Join(site.Paths.State, "workspace")
	cfg := site.With(`{mcp: {servers: {here: {command: "npx"}, named: {command: "npx", cwd: "tools"}, away: {command: "npx", cwd: "~"}}}}`)
	wantProblem(t, cfg.Warnings, config.Warning, "mcp.servers.here", "is off")
	wantProblem(t, cfg.Warnings, config.Warning, "mcp.servers.named", "is off")
	equal(t, "servers", len(cfg.MCP.Servers), 1)
}

func TestAnAgentsFoldersAreRememberedAfterItLeaves(t *testing.T) {
	site := configtest.New(t)
	dir := filepath.Dir(site.Write("../work/bob/MEMORY.md", ""))
	if err := site.With(`{agents: {list: [{id: "main"}, {id: "bob", workspace: "~/work/bob"}]}}`).RecordFolders(); err != nil {
		t.Fatal(err)
	}
	equal(t, "departed", site.With(`{}`).Departed, []string{dir})
	if err := os.RemoveAll(dir); err != nil {
		t.Fatal(err)
	}
	equal(t, "once it is gone", len(site.With(`{}`).Departed), 0)
}

func TestRoutingIsMergedFromEveryLevel(t *testing.T) {
	cfg := configtest.Load(t, `{
		models: {providers: {openrouter: {apiKey: "k", params: {provider: {zdr: true, sort: "price"}}, models: [{id: "a/b", params: {provider: {max_price: {prompt: 1.5}}}}]}}},
		agents: {
			defaults: {params: {provider: {data_collection: "deny"}}, models: {"openrouter/a/b": {params: {provider: {sort: "latency"}}}}},
			list: [{id: "main", params: {provider: {only: ["a"]}}}],
		},
	}`)
	routing := func(models config.Models, ref string) string {
		m, err := models.Find(ref)
		if err != nil {
			t.Fatal(err)
		}
		return string(m.Routing)
	}
	equal(t, "model", routing(cfg.Models, "openrouter/a/b"), `{"data_collection":"deny","max_price":{"prompt":1.5},"sort":"latency","zdr":true}`)
	equal(t, "agent", routing(cfg.Models.For(cfg.Agents.Default), "openrouter/c"), `{"data_collection":"deny","only":["a"],"sort":"price","zdr":true}`)
	equal(t, "another provider", routing(cfg.Models, "ollama/c"), "")
	equal(t, "warnings", len(cfg.Warnings), 0)
}

func TestAModelWhoseTermsCannotBeMetIsOff(t *testing.T) {
	const cli = `agentRuntime: {id: "claude-cli"}`
	for _, c := range []struct{ provider, defaults, agent, key string }{
		{provider: cli, key: "models.providers.anthropic.agentRuntime"},
		{provider: `models: [{id: "m", ` + cli + `}]`, key: "models[0].agentRuntime"},
		{defaults: `models: {"anthropic/m": {` + cli + `}}`, key: "agentRuntime"},
		{defaults: `models: {"anthropic/*": {agentRuntime: "codex"}}`, key: "agentRuntime"},
		{defaults: cli, key: "agents.defaults.agentRuntime"},
		{agent: `models: {"anthropic/m": {` + cli + `}}`, key: "agentRuntime"},
		{provider: `auth: "oauth"`, key: "auth"},
		{provider: `request: {proxy: {mode: "explicit-proxy", url: "http://proxy.invalid"}}`, key: "request.proxy"},
		{provider: `params: {provider: {zdr: true}}`, key: "params.provider"},
		{provider: `params: {provder: {zdr: true}}`, key: "params.provder"},
		{defaults: `models: {"anthropic/m": {params: {extra_body: {inference_geo: "us"}}}}`, key: "inference_geo"},
		{provider: cli, defaults: `models: {"anthropic/m": {agentRuntime: {id: "openclaw"}}}`},
		{defaults: `models: {"anthropic/other": {` + cli + `}, "anthropic/m": {params: {serviceTier: "auto"}}}`},
	} {
		site := configtest.New(t)
		site.Env["ANTHROPIC_API_KEY"] = "metered"
		cfg := site.With(`{models: {providers: {anthropic: {` + c.provider + `}}},
			agents: {defaults: {model: "anthropic/m", ` + c.defaults + `}, list: [{id: "main", ` + c.agent + `}]}}`)
		_, err := cfg.Models.For(cfg.Agents.Default).Find("anthropic/m")
		if (err == nil) != (c.key == "") || err != nil && !strings.Contains(err.Error(), c.key+" cannot be honoured") {
			t.Errorf("%+v: %v", c, err)
		}
		warned := false
		for _, p := range cfg.Warnings {
			warned = warned || p.Severity == config.Warning && strings.Contains(p.Message, "is off")
		}
		equal(t, "warned of "+c.key, warned, c.key != "")
	}
}
