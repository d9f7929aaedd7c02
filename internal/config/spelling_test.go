package config_test

import (
	"testing"
	"time"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/config/configtest"
)

func TestSpellings(t *testing.T) {
	account := func(cfg *config.Config, channel string) *config.Account { return cfg.Account(channel, "default") }
	for _, c := range []struct {
		older, newer string
		holds        func(*config.Config) bool
	}{
		{`agents: {list: [{id: "a"}, {id: "B", default: true}]}`, `agents: {entries: {a: {}, B: {default: true}}}`,
			func(cfg *config.Config) bool { return cfg.Agents.Default.ID == "b" }},
		{`routing: {allowFrom: ["+15550100"]}`, `channels: {whatsapp: {allowFrom: ["+15550100"]}}`,
			func(cfg *config.Config) bool { return account(cfg, "whatsapp").AllowFrom.Sole() == "+15550100" }},
		{`routing: {groupChat: {historyLimit: 3, mentionPatterns: ["x"]}}`, `messages: {groupChat: {historyLimit: 3, mentionPatterns: ["x"]}}`,
			func(cfg *config.Config) bool {
				return cfg.Messages.HistoryLimit == 3 && len(cfg.Agents.Default.Patterns) == 1
			}},
		{`routing: {groupChat: {requireMention: false}}`, `channels: {whatsapp: {requireMention: false}}`,
			func(cfg *config.Config) bool { return account(cfg, "whatsapp").AlwaysOn != "" }},
		{`routing: {bindings: [{agentId: "a", match: {channel: "irc", peer: {kind: "dm", id: "x"}}}]}`,
			`bindings: [{agentId: "a", match: {channel: "irc", peer: {kind: "direct", id: "x"}}}]`,
			func(cfg *config.Config) bool { return cfg.Bindings[0].Peer.Kind == chat.Direct }},
		{`channels: {discord: {dmPolicy: null, dm: {policy: "allowlist", allowFrom: [1234567890123456789]}}}`,
			`channels: {discord: {dmPolicy: "allowlist", allowFrom: ["1234567890123456789"]}}`,
			func(cfg *config.Config) bool {
				a := account(cfg, "discord")
				return a.DMPolicy == config.Allowlist && a.AllowFrom.Sole() == "1234567890123456789"
			}},
		{`channels: {slack: {channels: {C1: {allow: false, users: ["U1"]}}}}`, `channels: {slack: {channels: {C1: {enabled: false, users: ["U1"]}}}}`,
			func(cfg *config.Config) bool {
				room := account(cfg, "slack").Groups["C1"]
				return room.Disabled && room.AllowFrom.Sole() == "u1"
			}},
		{`channels: {googlechat: {groups: {"spaces/A": {allow: false}}}}`, `channels: {googlechat: {groups: {"spaces/A": {enabled: false}}}}`,
			func(cfg *config.Config) bool { return account(cfg, "googlechat").Groups["spaces/A"].Disabled }},
		{`session: {typingMode: "never"}`, `agents: {defaults: {typingMode: "never"}}`,
			func(cfg *config.Config) bool { return cfg.Agents.Default.Typing == config.TypingNever }},
		{`messages: {queue: {debounceMs: 1000}}`, `messages: {queue: {debounceMsByChannel: {irc: 1000}}}`,
			func(cfg *config.Config) bool { return cfg.Messages.Queue("irc").Quiet == time.Second }},
		{`channels: {whatsapp: {debounceMs: 1000}}`, `channels: {whatsapp: {}}, messages: {inbound: {byChannel: {whatsapp: 1000}}}`,
			func(cfg *config.Config) bool {
				return cfg.Messages.Queue("whatsapp").Debounce == time.Second && cfg.Messages.Queue("irc").Debounce == 0 && account(cfg, "whatsapp") != nil
			}},
		{`messages: {queue: {mode: "collect", byChannel: {irc: "steer-backlog"}}}`, `messages: {queue: {mode: "collect", byChannel: {irc: "steer"}}}`,
			func(cfg *config.Config) bool {
				return cfg.Messages.Queue("irc").Mode == config.Steer && cfg.Messages.Queue("telegram").Mode == config.Collect
			}},
		{`broadcast: {"1@g.us": ["a", "b"]}`, `broadcast: {"whatsapp:1@g.us": {agents: ["a", "b"]}}`,
			func(cfg *config.Config) bool { return len(cfg.Broadcast.Agents("whatsapp", "1@g.us")) == 2 }},
		{`agents: {defaults: {models: {"echo/echo": {}}}}`, `agents: {defaults: {models: {"echo/echo": {alias: "e"}, "x/dear": {}}, modelPolicy: {allow: ["e"]}}}`,
			func(cfg *config.Config) bool {
				return len(cfg.Models.Choices()) == 1 && cfg.Models.Choices()[0] == "echo/echo"
			}},
	} {
		for _, text := range []string{c.older, c.newer} {
			cfg := configtest.Load(t, "{"+text+"}")
			if !c.holds(cfg) {
				t.Errorf("%s is misread", text)
			}
			for _, p := range cfg.Warnings {
				if p.Severity == config.Unused || p.Suggestion != "" {
					t.Errorf("%s: %v", text, p)
				}
			}
		}
	}
}

func TestNewerSpellingWins(t *testing.T) {
	cfg := configtest.Load(t, bot(`dmPolicy: "pairing", dm: {policy: "open"}`))
	equal(t, "policy", telegramAccount(cfg).DMPolicy, config.Pairing)
	wantProblem(t, cfg.Warnings, config.Unused, "channels.telegram.dm.policy", "")
}

func TestOldMentionSettingAdmitsNoGroup(t *testing.T) {
	cfg := configtest.Load(t, `{routing: {groupChat: {requireMention: true}}, channels: {whatsapp: {groups: {"1@g.us": {}}}}}`)
	equal(t, "groups", len(cfg.Account("whatsapp", "default").Groups), 1)
}

func TestKeysOfEarlierVersionsAreNamedAndNotFatal(t *testing.T) {
	cfg := configtest.Load(t, `{$schema: "x", web: {}, gateway: {canvasHost: {}}, meta: {lastTouchedAt: ""},
		channels: {telegram: {botToken: "1:a"}}, commands: {ownerDisplay: "raw"}}`)
	for _, path := range []string{"web", "gateway.canvasHost", "meta", "commands.ownerDisplay"} {
		wantProblem(t, cfg.Warnings, config.Unused, path, "")
	}
	equal(t, "problems", len(cfg.Warnings), 4)
}
