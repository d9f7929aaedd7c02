package e2e

import (
	"net/http"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pincer/internal/model/modeltest"
)

// withAndWithoutGateway runs a test of commands that must act the same either way.
func withAndWithoutGateway(t *testing.T, test func(*testing.T, *home, telegramBot)) {
	t.Parallel()
	for name, running := range map[string]bool{"through the gateway": true, "on its own": false} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			bot := h.addTelegram()
			if running {
				h.start()
			}
			test(t, h, bot)
		})
	}
}

func TestVersionNeedsNoHome(t *testing.T) {
	h := newEmptyHome(t)
	text := h.run("--version")
	h.env = append(h.env, "HOME=")
	wantEqual(t, "output", h.run("version"), text)
	wantContains(t, text, "pincer "+h.json("version").at("version").String())
}

func TestAgentWorksOnAFreshMachineWithEcho(t *testing.T) {
	h := newEmptyHome(t)
	h.try("agent", "-m", "hello").wantError("agents.defaults.model", "echo/echo")
	wantContains(t, h.run("agent", "--model", "echo/echo", "-m", "Is this wired up?"), "wiring check", "Is this wired up?")
}

func TestAMessageFileIsDecodedOrRefused(t *testing.T) {
	h := newEmptyHome(t)
	file := filepath.Join(h.dir, "question.txt")
	h.write(file, "\xff\xfec\x00a\x00f\x00\xe9\x00")
	wantContains(t, h.run("agent", "--model", "echo/echo", "--message-file", file), "café")
	h.write(file, "caf\xe9")
	h.try("agent", "--model", "echo/echo", "--message-file", file).wantError("question.txt", "save it as UTF-8")
}

func TestAgentAnswersAndKeepsItsSessions(t *testing.T) {
	withAndWithoutGateway(t, func(t *testing.T, h *home, bot telegramBot) {
		wantEqual(t, "output", h.run("agent", "-m", "apples?"), "about apples\n")
		payloads := list{object{"text": "about pears", "mediaUrl": nil}}
		id := h.json("agent", "-m", "pears?").want(object{
			"payloads": payloads, "result.payloads": payloads,
			"meta.agentMeta.sessionKey": "agent:main:main", "meta.agentMeta.usage.input": modeltest.InputTokens,
		}).at("meta.agentMeta.sessionId").String()
		h.json("sessions", "show", "agent:main:main").want(object{"key": "agent:main:main", "sessionId": id, "lastRoute": nil, "messages": list{
			object{"role": "user", "text": "apples?"}, object{"role": "assistant", "text": "about apples"},
			object{"role": "user", "text": "pears?"}, object{"role": "assistant", "text": "about pears"},
		}})

		h.run("agent", "--session-id", id, "-m", "quinces?")
		wantContains(t, h.model.Await("quinces?").Text(), "apples")

		file := filepath.Join(h.dir, "question.txt")
		h.write(file, "plums?")
		h.run("agent", "--session-key", "side", "--message-file", file)
		wantLacks(t, h.model.Await("plums?").Text(), "apples")

		bot.Join(bob.DM())
		h.run("agent", "-m", "figs?", "--to", "telegram:222", "--deliver")
		bot.wantSent(bob.DM(), "about figs")
	})
}

func TestAgentReportsAModelThatFailsOrHangs(t *testing.T) {
	withAndWithoutGateway(t, func(t *testing.T, h *home, _ telegramBot) {
		h.model.On("apples?", modeltest.Reply{Status: http.StatusUnauthorized, Text: "bad key " + modelKey})
		wantLacks(t, h.try("agent", "-m", "apples?").wantError("test/small", "401").stderr, modelKey)

		release := h.model.Hold("pears?")
		h.try("agent", "-m", "pears?", "--timeout", "1").wantError("--timeout")
		h.model.WaitIdle()
		release()
		wantEqual(t, "output", h.run("agent", "-m", "plums?"), "about plums\n")
	})
}

func TestMessageSendDeliversMarkdownAndTouchesNoSession(t *testing.T) {
	withAndWithoutGateway(t, func(t *testing.T, h *home, bot telegramBot) {
		bot.Join(ada.DM())
		h.json("message", "send", "--target", "tg:111", "--message", "never", "--dry-run").
			want(object{"channel": "telegram", "to": "111", "dryRun": true})
		h.json("message", "send", "--channel", "telegram", "--target", "111", "--message", "**six** sharp", "--silent").
			want(object{"action": "send", "channel": "telegram", "accountId": "default", "to": "111", "dryRun": false, "state": "sent"})
		sent := bot.wantSent(ada.DM())
		wantEqual(t, "HTML", sent.HTML, "<b>six</b> sharp")
		wantEqual(t, "silent", sent.Silent, true)
		h.json("sessions").want(object{"count": 0})
	})
}

func TestMessageSendLeavesWaitingUpdatesToTheGateway(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	bot.DM(ada, "apples?")
	h.run("message", "send", "-t", "telegram:111", "-m", "one moment")
	bot.wantSent(ada.DM(), "one moment")
	wantEqual(t, "polls", len(bot.Calls("getUpdates")), 0)
}

func TestMessageSendNeverGuessesAnAccount(t *testing.T) {
	h := newHome(t)
	sales, support := newTelegramBot(t, "sales_bot"), newTelegramBot(t, "support_bot")
	h.set(object{"channels.telegram.accounts": object{"sales": sales.account(), "support": support.account()}})
	h.try("message", "send", "-t", "telegram:111", "-m", "hello").wantError("sales", "support", "defaultAccount")
	support.Join(ada.DM())
	h.run("message", "send", "-t", "telegram:111", "-m", "hello", "--account", "support")
	support.wantSent(ada.DM(), "hello")
}

func TestSessionsAreListedNewestFirstAndShownSinceTheirReset(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.json("sessions").want(object{"count": 0, "sessions": list{}})
	gw := h.start()
	bot.ask(ada, "apples")
	bot.DM(ada, "/new pears?")
	bot.wantSent(ada.DM(), "about pears")
	bot.askIn(club, bob, "plums")
	gw.stop()

	sessions := h.json("sessions").want(object{"count": 2, "totalCount": 2, "hasMore": false, "limitApplied": nil, "activeMinutes": nil})
	newest := sessions.at("sessions.0").want(object{
		"key": "agent:main:telegram:group:-100500", "kind": "group", "agentId": "main", "model": "small", "modelProvider": "test",
		"totalTokens": modeltest.InputTokens + modeltest.OutputTokens, "lastRoute.to": "telegram:-100500",
	})
	for _, field := range []string{"sessionId", "updatedAt", "ageMs", "contextTokens"} {
		newest.at(field)
	}
	h.json("sessions", "--limit", "1", "--active", "60").want(object{"count": 1, "totalCount": 2, "hasMore": true, "limitApplied": 1, "activeMinutes": 60})
	wantOnceInOrder(t, h.run("sessions"), "agent:main:telegram:group:-100500", "agent:main:main")

	shown := h.run("sessions", "show", "agent:main:main")
	wantOnceInOrder(t, shown, "pears?", "about pears")
	wantLacks(t, shown, "apples")
}

func TestRouteNeedsNoConfigAndWritesNothing(t *testing.T) {
	h := newEmptyHome(t)
	h.json("route", "--channel", "telegram", "--peer", "group:-100600", "--thread", "42").want(object{
		"agentId": "main", "accountId": "default", "matchedBy": "default",
		"sessionKey": "agent:main:telegram:group:-100600:topic:42", "mainSessionKey": "agent:main:main",
	})
	if _, err := os.Stat(h.state); err == nil {
		t.Error("the state directory was created")
	}
}

func TestRouteExplainsBindingsAndAdmission(t *testing.T) {
	h := newHome(t)
	h.addTelegram()
	h.set(object{
		"agents.list": list{object{"id": "home"}, object{"id": "mods"}, object{"id": "help"}, object{"id": "work"}},
		"bindings": list{
			object{"agentId": "mods", "match": object{"channel": "discord", "guildId": "7", "roles": list{"9"}}},
			object{"agentId": "help", "match": object{"channel": "discord", "peer": object{"kind": "channel", "id": "50"}}},
			object{"agentId": "work", "match": object{"channel": "slack", "accountId": "corp", "teamId": "T1"}},
			object{"agentId": "work", "match": object{"channel": "telegram", "accountId": "gone"}},
		},
	})
	for flags, want := range map[string]object{
		"--channel discord --peer channel:60 --guild 7 --role 8 --role 9": {"agentId": "mods", "matchedBy": "binding.guild+roles"},
		"--channel discord --peer channel:51 --parent channel:50":         {"agentId": "help", "matchedBy": "binding.peer.parent"},
		"--channel slack --account corp --peer channel:C1 --team T1":      {"agentId": "work", "accountId": "corp", "matchedBy": "binding.team"},
		"--channel telegram --peer direct:222":                            {"sessionKey": "agent:home:main", "deadBindings.0.path": "bindings[3]"},
		"--channel telegram --peer direct:222 --sender 222":               {"sessionKey": "agent:home:telegram:direct:222", "admitted": true, "owner": false},
		"--channel telegram --peer direct:333 --sender 333":               {"admitted": false, "steps.0.key": "channels.telegram.allowFrom"},
	} {
		h.json(strings.Fields("route " + flags)...).want(want)
	}
	wantContains(t, h.run("route", "--channel", "telegram", "--peer", "group:-100500", "--sender", "111", "--text", "hello"),
		"admitted as an owner", "agent home", "kept as context", "bindings[3] can never match")
}

func TestConfigValidatePointsAtTheProblem(t *testing.T) {
	h := newEmptyHome(t)
	h.json("config", "validate").want(object{"valid": true, "path": h.configPath()})

	h.write(h.configPath(), "{\n  // a slip\n  session: { dmScop: 'per-peer' },\n}")
	h.json("config", "validate").want(object{
		"valid": true, "warnings.0.path": "session.dmScop", "warnings.0.line": 3, "warnings.0.suggestion": "dmScope",
	})

	h.write(h.configPath(), "{\n  session: {\n    dmScope: 'per-pear',\n  },\n}")
	h.try("config", "validate", "--json").wantStatus(1).json().want(object{
		"valid": false, "issues.0.file": h.configPath(), "issues.0.line": 3, "issues.0.path": "session.dmScope",
	})
	wantContains(t, h.try("config", "validate").wantStatus(1).stdout, "openclaw.json:3", "per-peer")
	for _, command := range []string{"gateway", "sessions", "status", "agent -m hello"} {
		h.try(strings.Fields(command)...).wantError("openclaw.json:3", "session.dmScope")
	}
}

func TestStatusKnowsThatAKilledGatewayIsGone(t *testing.T) {
	h := newHome(t)
	h.addTelegram()
	gw := h.start()
	gw.waitLog("account connected")
	h.json("status").want(object{"running": true, "accounts.0.channel": "telegram", "accounts.0.accountId": "default", "accounts.0.state": "connected"})
	gw.kill()
	h.json("status").want(object{"running": false, "accounts.0.state": "stopped"})
	wantContains(t, h.run("status"), "not running", "pincer gateway")
}

func TestWhyGivesEachDecisionAndKeepsNoRefusedText(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	gw := h.start()
	bot.DM(cyd, "my private words")
	bot.Say(club, bob, "just chatting")
	bot.ask(ada, "apples")
	h.json("why", "--sender", "333").want(object{"#": 1, "0.steps.0.key": "channels.telegram.allowFrom"})
	gw.stop()

	wantOnceInOrder(t, h.run("why", "--chat", "111"), "admitted as an owner", "agent:main:main", "test/small answered", "delivery")
	wantContains(t, h.run("why", "--chat", "-100500"), "kept as context", "channels.telegram.groups")
	h.json("why", "--limit", "2").want(object{"#": 2})
	wantLacks(t, h.run("why", "--json")+gw.log(), "private words")
}

func TestBadInputGetsACauseAndARemedy(t *testing.T) {
	t.Parallel()
	for command, parts := range map[string][]string{
		"gatewya":                                    {"unknown command", "gateway"},
		"gateway --frobnicate":                       {"--frobnicate", "pincer gateway --help"},
		"message post":                               {`"post"`, "pincer message --help"},
		"agent":                                      {"message", "pincer agent --help"},
		"agent hello":                                {`"hello"`, "pincer agent --help"},
		"agent --message=":                           {"empty"},
		"agent --message-file absent.txt":            {"absent.txt"},
		"agent -m hi --agent nobody":                 {`"nobody"`, "main"},
		"agent -m hi --model nowhere/x":              {"models.providers.nowhere"},
		"agent -m hi --thinking hard":                {`"hard"`, "medium"},
		"agent -m hi --timeout -1":                   {"--timeout", "pincer agent --help"},
		"message send -m hi -t 111":                  {"no channel", "telegram:"},
		"message send -t telegram:111":               {"empty"},
		"message send -m hi --channel telegram":      {"name a target"},
		"message send -m hi --channel irc -t tg:111": {"telegram", "irc"},
		"message send -m hi --channel irc -t ada":    {"not set up", "openclaw.json"},
		"message send -m hi --channel webchat -t x":  {"internal"},
		"sessions --limit 0":                         {"--limit", "all"},
		"sessions --active -5":                       {"--active", "pincer sessions --help"},
		"sessions --agent main --all-agents":         {"all-agents", "pincer sessions --help"},
		"sessions show":                              {"pincer sessions show KEY"},
		"sessions show agent:main:absent":            {"no session", "pincer sessions"},
		"route --peer direct:1":                      {"channel", "pincer route --help"},
		"route --channel telegram --peer 111":        {"--peer", "direct:ID"},
		"pairing list telegrm":                       {`"telegrm"`, "telegram"},
		"pairing approve":                            {"pincer pairing approve [CHANNEL] CODE"},
		"pairing approve telegram NOSUCH":            {"NOSUCH", "pincer pairing list"},
		"pairing revoke telegram 111":                {"not approved", "allowFrom"},
		"why --limit -1":                             {"--limit", "pincer why --help"},
		"deliveries discard absent":                  {`"absent"`, "pincer deliveries"},
	} {
		t.Run(command, func(t *testing.T) {
			h := newHome(t)
			h.addTelegram()
			wantEqual(t, "standard output", h.try(strings.Fields(command)...).wantError(parts...).stdout, "")
		})
	}
}

func TestOpenClawsFlagsWorkOrSayWhatToDoInstead(t *testing.T) {
	h := newHome(t)
	h.addTelegram()
	h.try("gateway", "probe").wantStatus(1)
	h.run("doctor", "--generate-gateway-token")
	h.run("config", "get", "gateway.auth.token")
	h.run("agents", "set-identity", "--name", "Ada")
	h.run("agents", "set-identity", "--emoji", "🦀")
	h.json("agents", "list", "--no-color").want(object{"0.identityName": "Ada", "0.identityEmoji": "🦀"})

	h.start("--force", "--log-level", "debug")
	h.json("gateway", "call", "health", "--timeout", "60000").want(object{"running": true})
	h.json("channels", "status", "--channel", "telegram", "--timeout", "60000").want(object{"accounts.#": 1})
	h.json("channels", "status", "--channel", "irc").want(object{"accounts.#": 0})
	wantContains(t, h.run("channels", "logs", "--lines", "50"), "gateway started")
	wantLacks(t, h.run("channels", "logs", "--channel", "irc"), "gateway started")

	h.try("sessions", "--store", "sessions.json").wantError("--session-sqlite-store")
	h.try("agents", "set-identity", "--from-identity").wantError("--name")
	h.try("onboard", "--gateway-auth", "password", "--no-install-daemon").wantError("config set gateway.auth")
	h.try("--log-level", "loud", "health").wantError("debug")
	wantContains(t, h.run("--dev", "config", "file"), ".openclaw-dev")
}
