// Package policytest makes callers, each with a home directory of its own, for the tests of tools.
package policytest

import (
	"os"
	"path/filepath"
	"testing"

	"pincer/internal/agent/tool"
	"pincer/internal/channel/catalog"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/support/disk"
)

// Caller loads a config and returns a turn of its default agent. A guest is
// Telegram user 7 in group -100, and an owner is user 1 in a direct chat.
func Caller(t testing.TB, trust chat.Trust, settings string, toolNames ...string) *tool.Caller {
	t.Helper()
	home := disk.Resolve(t.TempDir())
	state := filepath.Join(home, ".openclaw")
	paths := config.Paths{Home: home, Work: home, State: state, Config: filepath.Join(state, "openclaw.json")}
	Write(t, paths.Config, settings)
	cfg, err := config.Source{Paths: paths, Catalog: catalog.All(), ToolNames: func() []string { return toolNames }, LookupEnv: func(string) (string, bool) { return "", false }}.Load()
	if err != nil {
		t.Fatal(err)
	}
	msg, key := &chat.Inbound{Origin: chat.Address{Channel: "telegram", Account: config.DefaultAccount}}, "main"
	switch trust {
	case chat.Guest:
		msg.Peer, msg.Sender.ID, key = chat.Peer{Kind: chat.Group, ID: "-100"}, "7", "telegram:group:-100"
	case chat.Owner:
		msg.Peer, msg.Sender.ID, key = chat.Peer{Kind: chat.Direct, ID: "1"}, "1", "telegram:default:direct:1"
	case chat.Local:
		msg.Origin = chat.Address{}
	}
	agent := cfg.Agents.Default
	return &tool.Caller{
		Config: cfg, Agent: agent, Trust: trust, Messages: []*chat.Inbound{msg},
		Models: []string{"openai/big", "ollama/small"}, RuntimeKey: chat.NewSessionKey(agent.ID, key),
	}
}

// Write makes a file and its directories.
func Write(t testing.TB, path, text string) {
	t.Helper()
	if err := os.MkdirAll(filepath.Dir(path), 0o700); err != nil {
		t.Fatal(err)
	}
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
}
