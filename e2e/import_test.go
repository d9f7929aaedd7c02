package e2e

import (
	"encoding/json"
	"io/fs"
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pincer/internal/channel/telegram/telegramtest"
)

// openClawFiles returns the contents of everything under agents that is not pincer's.
func (h *home) openClawFiles() map[string]string {
	contents := map[string]string{}
	must(h.t, filepath.WalkDir(filepath.Join(h.state, "agents"), func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), "pincer-") {
			return err
		}
		data, err := os.ReadFile(path)
		contents[path] = string(data)
		return err
	}))
	return contents
}

func (h *home) writeOpenClawSession(agent, text string) {
	dir := filepath.Join(h.state, "agents", agent, "sessions")
	h.write(filepath.Join(dir, "sessions.json"), `{"main": {"sessionId": "s", "updatedAt": 1000}}`)
	h.write(filepath.Join(dir, "s.jsonl"), toJSON(object{"type": "message", "id": "a", "message": object{"role": "user", "content": text}}))
}

func TestStateThatOpenClawWroteIsContinued(t *testing.T) {
	for _, name := range []string{"state-jsonl", "state-sqlite"} {
		t.Run(name, func(t *testing.T) {
			fixture := filepath.Join("..", "..", "shared", "fixtures", name)
			data, err := os.ReadFile(filepath.Join(fixture, "expected.json"))
			if err != nil {
				t.Skipf("the fixture %s is not beside the repository", name)
			}
			var expected struct {
				Agents map[string]struct{ Sessions map[string]object }
			}
			must(t, json.Unmarshal(data, &expected))
			h := newHome(t)
			must(t, os.CopyFS(filepath.Join(h.state, "agents"), os.DirFS(filepath.Join(fixture, "agents"))))
			bot, alice, desk := h.addTelegram(), telegramtest.User{ID: 111000111, Name: "Alice"}, telegramtest.Forum(-1001234567890, "Help Desk")
			h.set(object{
				"agents.list": list{object{"id": "main"}, object{"id": "support"}},
				"bindings":    list{object{"agentId": "support", "match": object{"channel": "telegram", "peer": object{"kind": "group", "id": "-1001234567890"}}}},

				"channels.telegram.allowFrom": list{alice.ID}, "commands.ownerAllowFrom": list{"telegram:111000111"},
			})
			before := h.openClawFiles()
			g := h.start()

			for id, agent := range expected.Agents {
				h.json("sessions", "--agent", id).want(object{"count": len(agent.Sessions)})
				for key, session := range agent.Sessions {
					for _, internal := range []string{"userCount", "assistantCount", "toolCalls", "compaction", "beforeReset"} {
						delete(session, internal)
					}
					h.json("sessions", "show", key).want(session)
				}
			}

			bot.ask(alice, "butter")
			request := string(h.model.Requests("butter?")[0].Body)
			wantOnceInOrder(t, request, "my shopping list", "shopping.txt", `milk\neggs`, "Milk, eggs and rye bread.", "Both lines arrived.", "butter?")
			wantLacks(t, request, "Miso")

			bot.Post(telegramtest.Message{Chat: desk, Topic: 42, From: alice, Text: "@crab_bot toner?"})
			bot.wantSent(desk, "about toner")
			request = string(h.model.Requests("toner?")[0].Body)
			wantOnceInOrder(t, request, "Summary of earlier conversation", "The jam is cleared.", "It was E13.", "toner?")
			wantLacks(t, request, "Open the rear tray", "opening hours")

			g.stop()
			h.run("doctor", "--session-sqlite", "validate", "--session-sqlite-all-agents")
			wantEqual(t, "OpenClaw's files are as they were", maps.Equal(h.openClawFiles(), before), true)
		})
	}
}

func TestADamagedStoreDoesNotStopTheGateway(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.set(object{"agents.list": list{object{"id": "main"}, object{"id": "broken"}}, "channels.telegram.dmPolicy": "pairing"})
	h.writeOpenClawSession("main", "my cat is Miso")
	h.write(filepath.Join(h.state, "agents", "broken", "sessions", "sessions.json"), `{"main": {`)
	h.write(filepath.Join(h.state, "credentials", "telegram-default-allowFrom.json"), `{"allowFrom": ["333"]}`)
	h.write(filepath.Join(h.state, "cron", "jobs.json"),
		`{"jobs": [{"id": "party", "schedule": {"kind": "at", "at": "2999-01-01T00:00:00Z"}, "payload": {"kind": "systemEvent", "text": "party"}}]}`)
	before := h.openClawFiles()

	g := h.start()
	wantContains(t, g.log(), filepath.Join("broken", "sessions", "sessions.json"), "damaged")
	bot.ask(cyd, "pairing")
	wantContains(t, h.run("cron", "list"), "party")
	h.json("doctor", "--session-sqlite", "import").want(object{"agents.0.current": 1, "agents.0.imported": 0})
	g.restart()
	bot.ask(ada, "name")
	wantOnceInOrder(t, string(h.model.Requests("name?")[0].Body), "my cat is Miso", "name?")
	wantEqual(t, "OpenClaw's files are as they were", maps.Equal(h.openClawFiles(), before), true)
}

func TestATurnWithoutAGatewayImportsFirst(t *testing.T) {
	h := newHome(t)
	h.writeOpenClawSession("main", "my cat is Miso")
	h.run("agent", "-m", "name?")
	wantOnceInOrder(t, string(h.model.Requests("name?")[0].Body), "my cat is Miso", "name?")
}

func TestSessionStoreModes(t *testing.T) {
	h := newHome(t)
	h.writeOpenClawSession("main", "one")
	h.writeOpenClawSession("retired", "two")
	mode := func(args ...string) []string { return append([]string{"doctor", "--session-sqlite"}, args...) }

	h.json(mode("inspect")...).want(object{"agents.#": 1, "agents.0.pending": 1})
	h.json(mode("dry-run", "--session-sqlite-all-agents")...).want(object{"agents.#": 2, "agents.1.messages": 1, "agents.1.bytes": 0})
	h.json(mode("import", "--session-sqlite-store", ".openclaw/agents/retired/sessions/sessions.json")...).want(object{"agents.#": 1, "agents.0.imported": 1})
	h.run(mode("validate", "--session-sqlite-agent", "retired")...)
	wantContains(t, h.try(mode("validate")...).wantStatus(1).stdout, "agent:main:main", "has not imported")
	h.run(mode("import")...)
	h.json(mode("compact", "--session-sqlite-all-agents")...).want(object{"agents.#": 2})
	h.json(mode("validate", "--session-sqlite-all-agents")...).want(object{"ok": true})

	h.try(mode("shred")...).wantError("inspect, dry-run")
	h.try(mode("inspect", "--session-sqlite-agent", "nobody")...).wantError("nobody")
	h.try(mode("inspect", "--session-sqlite-store", "nowhere.json")...).wantError("no session store")
}

func TestAnUnreadableStoreFailsDoctorUntilItIsMended(t *testing.T) {
	h := newHome(t)
	h.write(filepath.Join(h.state, "agents", "main", "sessions", "sessions.json"), `{"main": {`)
	for _, mode := range []string{"dry-run", "import"} {
		wantContains(t, h.try("doctor", "--session-sqlite", mode).wantStatus(1).stdout, "damaged")
	}
	wantContains(t, h.try("doctor").wantStatus(1).stdout, "error: ", "sessions.json: it is damaged")
	h.writeOpenClawSession("main", "one")
	h.run("doctor", "--fix")
}

func TestSessionsThatAwaitTheirImportAreNotPassedOverInSilence(t *testing.T) {
	h := newHome(t)
	h.writeOpenClawSession("main", "my cat is Miso")
	wantContains(t, h.try("sessions").stderr, "pincer doctor --fix")
	wantContains(t, h.run("backup", "--output", t.TempDir()), "not imported yet")

	e := h.openEditor()
	must(t, e.load("agent:main:main"))
	e.wantScreen("<my cat is Miso>")
	wantEqual(t, "the warning", h.try("sessions").stderr, "")
}

func TestABackupHoldsSharedSkillsAndTheKeysInAuthProfiles(t *testing.T) {
	h, archive := newHome(t), filepath.Join(t.TempDir(), "backup.tgz")
	h.set(object{"models.providers.test.apiKey": nil})
	h.write(filepath.Join(h.state, "skills", "s", "SKILL.md"), "a skill")
	h.write(filepath.Join(h.state, "agents", "main", "agent", "auth-profiles.json"), toJSON(object{"profiles": object{
		"test:default": object{"type": "api_key", "provider": "test", "key": "the-stored-key"},
	}}))
	for range 2 { // what was restored can be backed up again
		h.run("backup", "--output", archive)
		must(t, os.RemoveAll(h.state))
		h.run("restore", archive)
		must(t, os.Remove(archive))
	}
	wantEqual(t, "the skill", h.stateFile("skills/s/SKILL.md"), "a skill")
	h.run("agent", "-m", "apples?")
	wantContains(t, h.model.Await("apples?").Header.Get("Authorization"), "the-stored-key")
}

func TestDeletingAnAgentsDataLeavesOpenClaws(t *testing.T) {
	h := newHome(t)
	h.set(object{"agents.list": list{object{"id": "main"}, object{"id": "old"}}})
	h.writeOpenClawSession("old", "one")
	h.write(filepath.Join(h.state, "workspace-old", "MEMORY.md"), "kept")
	h.run("doctor", "--fix")
	before := h.openClawFiles()
	h.run("agents", "delete", "old", "--delete-data")
	wantEqual(t, "OpenClaw's files are as they were", maps.Equal(h.openClawFiles(), before), true)
	wantEqual(t, "what is left", h.stateFile("workspace-old/MEMORY.md")+h.stateFile("agents/old/agent/pincer-agent.sqlite"), "kept")
}
