package e2e

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/google/jsonschema-go/jsonschema"
)

func (h *home) stateFile(name string) string {
	text, _ := os.ReadFile(filepath.Join(h.state, name))
	return string(text)
}

func TestConfigSetKeepsCommentsReferencesAndLongIDs(t *testing.T) {
	h := newEmptyHome(t)
	h.env = append(h.env, "BOT_TOKEN=1:hushhush")
	before := "\uFEFF{ // mine\r\n  session: { mainKey: 'a' },\r\n  talk: { apiKey: 'quiet' },\r\n" +
		"  channels: { telegram: { botToken: '${BOT_TOKEN}', dmPolicy: 'allowlist', allowFrom: [1234567890123456789] } },\r\n}"
	h.write(h.configPath(), before)
	h.run("config", "set", "session.mainKey", "c", "--dry-run")
	h.run("config", "set", "session.mainKey", "b")
	wantEqual(t, "the config", h.stateFile("openclaw.json"), strings.Replace(before, "'a'", `"b"`, 1))
	wantEqual(t, "the backup", h.stateFile("openclaw.json.bak"), before)
	wantContains(t, h.run("config", "get", "channels.telegram"), "${BOT_TOKEN}", "1234567890123456789")
	wantEqual(t, "a secret", h.run("config", "get", "talk.apiKey"), "__OPENCLAW_REDACTED__\n")

	h.try("config", "set", "talk", h.run("config", "get", "talk")).wantError("stands in for a secret")
	h.try("config", "set", "session.mainKey", "b", "--strict-json").wantError("put")
	h.try("config", "get", "gateway.port").wantError("is not set")
	wantContains(t, h.try("config", "set", "talk", "{voiceId: 'v'}", "--merge").wantStatus(0).stderr, "does not act on")
	wantContains(t, h.stateFile("openclaw.json"), `apiKey: 'quiet', voiceId: "v"`)
}

func TestConfigSchemaTellsGoodConfigsFromBad(t *testing.T) {
	var schema jsonschema.Schema
	must(t, json.Unmarshal([]byte(newEmptyHome(t).run("config", "schema")), &schema))
	resolved, err := schema.Resolve(nil)
	must(t, err)
	for text, valid := range map[string]bool{
		`{"gateway": {"port": "${PORT}"}, "other": 1, "agents": {"list": [{"id": "a", "model": {"primary": "echo/echo"}}]}}`: true,
		`{"channels": {"telegram": {"botToken": {"source": "env", "id": "T"}, "allowFrom": [1, "2"], "groups": {"*": {}}}}}`: true,
		`{"gateway": {"port": true}}`:                                   false,
		`{"channels": {"irc": {"accounts": {"w": {"dmPolicy": "x"}}}}}`: false,
		`{"bindings": [{"match": {"peer": {"kind": "x"}}}]}`:            false,
	} {
		var value any
		must(t, json.Unmarshal([]byte(text), &value))
		if err := resolved.Validate(value); (err == nil) != valid {
			t.Errorf("%s: got %v", text, err)
		}
	}
}

func TestAgentsAreAddedBoundAndDeleted(t *testing.T) {
	h := newEmptyHome(t)
	h.write(h.configPath(), `{routing: {bindings: [{agentId: "old", match: {channel: "irc"}}]}}`)
	h.json("agents", "add", "Help Desk", "--bind", "telegram:*", "--model", "echo/echo").want(object{"agentId": "help-desk"})
	h.json("agents", "list").want(object{"#": 3, "0.id": "main", "0.isDefault": true, "1.bindings": 1, "2.name": "Help Desk", "2.model": "echo/echo"})
	h.try("agents", "add", "help-desk").wantError("already")
	h.try("agents", "bind", "--agent", "help-desk", "--bind", "irc").wantError("another agent")
	h.json("agents", "unbind", "--agent", "old", "--bind", "irc", "--bind", "slack").want(object{"removed.#": 1, "missing.#": 1})
	h.run("agents", "bind", "--agent", "help-desk", "--bind", "irc")
	h.json("agents", "bindings").want(object{"#": 2, "1.agentId": "help-desk", "1.match.channel": "irc"})

	h.write(filepath.Join(h.state, "workspace-help-desk", "MEMORY.md"), "kept")
	h.write(filepath.Join(h.state, "workspace-old", "MEMORY.md"), "gone")
	h.try("agents", "delete", "main").wantError("default agent")
	h.json("agents", "delete", "help-desk", "--force").want(object{"removedBindings": 2})
	h.run("agents", "delete", "old", "--delete-data")
	wantEqual(t, "the memories", h.stateFile("workspace-help-desk/MEMORY.md")+h.stateFile("workspace-old/MEMORY.md"), "kept")
	h.json("agents", "list").want(object{"#": 1, "0.bindings": 0})
}

func TestChannelsAreAddedAndRemovedWithoutTouchingOtherAccounts(t *testing.T) {
	h := newEmptyHome(t)
	h.try("channels", "add", "--channel", "telegram", "--use-env").wantError("TELEGRAM_BOT_TOKEN")
	h.run("channels", "add", "--channel", "telegram", "--token", "1:first-secret", "--set", "listenOnly=true")
	h.try("channels", "add", "--channel", "telegram", "--account", "work").wantError("its own")
	h.run("channels", "add", "--channel", "telegram", "--account", "work", "--token", "2:second-secret")
	wantContains(t, h.run("channels", "add", "whatsapp"), "pincer channels login")
	h.run("channels", "add", "whatsapp", "--account", "shop")
	h.json("channels", "list").want(object{"chat.telegram.accounts": list{"work", "default"}, "chat.whatsapp.accounts.#": 2})
	wantLacks(t, h.stateFile("openclaw.json"), "secret", "listenOnly")

	h.try("channels", "remove", "--channel", "telegram").wantError("work, default")
	h.run("channels", "remove", "--channel", "telegram", "--account", "default")
	wantContains(t, strings.Join(strings.Fields(h.run("channels", "list")), " "), "telegram work on", "telegram default off")
	h.run("channels", "remove", "--channel", "telegram", "--account", "work", "--delete")
	h.json("channels", "list").want(object{"chat.telegram.accounts": list{"default"}})
}

func TestConfigSetWritesWhatOpenClawAccepts(t *testing.T) {
	h := newEmptyHome(t)
	for _, c := range [][3]string{
		{"gateway.port", "4321", "4321"},
		{"tools.deny", "exec", `["exec"]`}, {"tools.deny[1]", "read", `["exec","read"]`}, {"tools.deny.0", "edit", `["edit","read"]`},
		{"agents.entries.main.skills", "one", `["one"]`}, {"agents.defaults.model", "echo/echo", `"echo/echo"`},
		{"agents.entries.main.model.primary", "echo/echo", `"echo/echo"`}, {"commands.ownerAllowFrom", "telegram:1", `["telegram:1"]`},
		{"agents.defaults.heartbeat.activeHours.timezone", "UTC", `"UTC"`},
		{"channels.telegram.groupAllowFrom", "-100123", "[-100123]"},
	} {
		h.run("config", "set", c[0], c[1], "--merge")
		wantEqual(t, c[0], strings.Join(strings.Fields(h.run("config", "get", strings.TrimRight(c[0], "[].01"), "--json")), ""), c[2])
	}
	h.run("config", "set", "gateway.auth.token", "12345678")
	h.run("config", "set", "env.vars.PIN", "5678")
	wantContains(t, h.stateFile("openclaw.json"), `"12345678"`, `"5678"`)
	h.run("config", "set", "notes.mine", "ghp_abcdefabcdefabcdef")
	wantLacks(t, h.stateFile("openclaw.json"), "notes")
	wantContains(t, h.stateFile("pincer.json"), "ghp_")
	wantLacks(t, h.run("config", "get", "notes"), "ghp_")
}
