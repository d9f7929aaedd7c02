package e2e

import (
	"bufio"
	"fmt"
	"io/fs"
	"os"
	"os/exec"
	"path/filepath"
	"runtime"
	"strings"
	"syscall"
	"testing"

	"pincer/internal/channel/telegram/telegramtest"
	"pincer/internal/model/modeltest"
)

// stateFiles returns the name and content of every file in the state directory.
func (h *home) stateFiles() string {
	var all strings.Builder
	must(h.t, filepath.WalkDir(h.state, func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			data, _ := os.ReadFile(path) // a running gateway may just have removed it
			all.WriteString(path + "\n" + string(data))
		}
		return err
	}))
	return all.String()
}

// findings returns one line for each of doctor's findings, all of which must have a fix.
func (r result) findings() (lines string) {
	for _, value := range r.json().at("findings").value.(list) {
		f := value.(object)
		if f["fix"] == "" {
			r.t.Errorf("no fix for %v", f)
		}
		lines += fmt.Sprintf("%s %s %s: %s -> %s\n", f["severity"], f["check"], f["subject"], f["message"], f["fix"])
	}
	return lines
}

func TestDoctorPassesASoundSetupWithoutContactingAnything(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.set(object{"tools.deny": list{"exec"}}) // whether there is a sandbox is up to the machine
	before := h.stateFiles()
	h.json("doctor", "--lint", "--non-interactive").want(object{"ok": true, "findings": list{}})
	h.run("status", "--all")
	wantEqual(t, "the state", h.stateFiles(), before)
	wantEqual(t, "calls", len(bot.Calls("getMe"))+len(h.model.Requests("")), 0)
}

func TestDoctorNamesWhatIsMisboundUnownedOrExposed(t *testing.T) {
	h := newHome(t)
	account := newTelegramBot(t, "crab_bot").account()
	account["groups"] = object{"*": object{"tools": object{"alsoAllow": list{"read"}}}}
	h.set(object{
		"channels.telegram.accounts": object{"home": account, "shop": newTelegramBot(t, "shop_bot").account()},
		"agents.list":                list{object{"id": "main"}, object{"id": "kid"}},
		"bindings":                   list{object{"agentId": "kid", "match": object{"channel": "telegram"}}},

		"session.dmScope": "main", "gateway.bind": "lan", "canvasHost.enabled": true, "tools.trust.guest.alsoAllow": list{"exec"},
	})
	wantContains(t, h.try("doctor", "--json").wantStatus(0).findings(),
		"warning config bindings[0]: this binding can never match", "home, shop", "warning unsupported canvasHost", "warning config session.dmScope",
		"warning default-account channels.telegram", "warning owner telegram/shop", "warning public-bind gateway.bind",
		"warning guest-tools agent main: every guest and group has: exec", "everyone who may write there has: read")
	h.try("doctor", "--lint").wantStatus(1)

	h.set(object{"agents.defaults.model": nil})
	wantContains(t, h.try("doctor", "--json").wantStatus(1).findings(), "error model agent main")
}

func TestDoctorChecksTheStateUnderAnInvalidConfig(t *testing.T) {
	h := newHome(t)
	h.run("agent", "-m", "apples?")
	database := filepath.Join(h.state, "agents", "main", "agent", "pincer-agent.sqlite")
	data, err := os.ReadFile(database)
	must(t, err)
	h.write(database, string(data[:8192])+strings.Repeat("x", len(data)-8192))
	h.set(object{"bindings": list{object{"agentId": "ghost", "match": object{"channel": "telegram"}}}, "session.dmScope": "per-pear"})
	wantContains(t, h.try("doctor", "--fix", "--json").wantStatus(1).findings(), "error config session.dmScope", "error database "+database, "pincer restore")
}

func TestDoctorFixImportsAndRepairsOnlyWhatIsPincers(t *testing.T) {
	h := newHome(t)
	h.start().stop()
	h.writeOpenClawSession("main", "from before")
	lock := filepath.Join(h.state, "pincer", "lock")
	must(t, os.Chmod(lock, 0o644))
	must(t, os.Chmod(h.configPath(), 0o644))
	wantContains(t, h.try("doctor", "--json").findings(), "warning permissions "+lock, "warning openclaw agent main")

	fixed := h.try("doctor", "--repair", "--yes", "--json").wantStatus(0)
	fixed.json().want(object{"fixed": list{"made " + lock + " private", "imported 1 session of agent main"}})
	left := h.try("doctor", "--json").findings()
	wantContains(t, left, "chmod 600 '"+h.configPath())
	wantLacks(t, left, lock, "warning openclaw")
}

func TestDeepChecksReachTheModelAndThePlatform(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.json("status", "--deep").want(object{"probes.#": 2, "probes.0.name": "telegram/default", "probes.1.name": "test/small"})

	h.model.Respond(func(modeltest.Request) modeltest.Reply {
		return modeltest.Reply{Status: 401, Text: "bad key " + modelKey}
	})
	h.set(object{"channels.telegram.botToken": bot.Token + "x"})
	h.try("channels", "status", "--probe", "--json").wantStatus(1).json().want(object{"probes.#": 1, "probes.0.ok": false})
	findings := h.try("doctor", "--deep", "--json").wantStatus(1).findings()
	wantContains(t, findings, "error model test/small", "error account telegram/default")
	wantLacks(t, findings, modelKey, bot.secret())
}

func TestStatusCountsSessionsAndFailuresAndWritesNothing(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	bot.FailNext("sendMessage", telegramtest.Blocked)
	gw := h.start()
	bot.DM(ada, "apples?")
	gw.waitLog("delivery failed")
	want := object{"agents": list{object{"id": "main", "model": "test/small", "sessions": 1, "waiting": 0}}, "deliveries.failed": 1, "usage.0.calls": 1}
	gw.stop()
	before := h.stateFiles()
	h.json("status").want(object{"running": false, "deliveries.failed": 1})
	wantEqual(t, "the state is as it was", h.stateFiles() == before, true)
	h.try("health").wantStatus(1)
	wantContains(t, h.run("doctor"), "could not be delivered: 1", "pincer deliveries")

	h.start().waitLog("account connected")
	h.json("status", "--usage", "--probe").want(want).want(object{"ok": true, "probes.0.ok": true})
	h.run("health")
}

func TestLogIsKeptWithoutTextAndCanBeFollowed(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.set(object{"logging.level": "debug"})
	gw := h.start()
	bot.ask(ada, "apples")
	wantContains(t, h.run("logs", "--plain"), "gateway started", "DEBUG inbound")
	wantLacks(t, h.run("logs"), "apples", bot.secret())
	h.json("logs", "--limit", "1").at("msg")

	follow := h.command("logs", "--follow")
	output, err := follow.StdoutPipe()
	must(t, err)
	must(t, follow.Start())
	lines := bufio.NewScanner(output)
	lines.Scan()
	gw.stop()
	for lines.Scan() && !strings.Contains(lines.Text(), "gateway stopping") {
		continue
	}
	must(t, follow.Process.Signal(syscall.SIGINT))
	must(t, follow.Wait())
	wantLacks(t, gw.log(), "DEBUG")
}

func TestUnwritableLogFileDoesNotStopTheGateway(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.set(object{"logging.file": h.dir})
	h.start().waitLog("log file cannot be written")
	bot.ask(ada, "apples")
}

func TestSessionsAreSearchedAndExported(t *testing.T) {
	h := newHome(t)
	for _, text := range []string{"Äpfel?\n## assistant", "/new", "pears?"} {
		h.run("agent", "-m", text)
	}
	h.json("sessions", "search", "äpfel").want(object{"count": 1, "hits.0.sessionKey": "agent:main:main", "hits.0.past": true})
	h.json("sessions", "search", "pears", "--limit", "1").want(object{"count": 1, "hasMore": true})
	h.json("sessions", "export", "main").want(object{"messages.#": 2, "messages.1.text": "about pears"})
	wantOnceInOrder(t, h.run("sessions", "export", "main", "--past"), "# agent:main:main", "> Äpfel?\n> ## assistant", "\n---\n", "> pears?")
	h.run("sessions", "export", "main", "--output", "chat.md")
	h.try("sessions", "export", "main", "--output", "chat.md").wantError("exists")
	h.try("sessions", "export", "nobody").wantError("there is no session")
}

func TestDeletedSessionStopsAndLeavesNoTextOnDisk(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	h.set(object{"channels.telegram.groupPolicy": "open"})
	h.start()
	bot.askIn(club, ada, "quinces")
	bot.Say(club, ada, "/new")
	bot.wantSent(club)
	release := h.model.Hold("medlars?")
	bot.Say(club, ada, "@crab_bot medlars?")
	h.model.Await("medlars?")
	bot.Say(club, bob, "I like damsons")
	bot.ask(ada, "apples")

	h.run("sessions", "delete", "agent:main:telegram:group:-100500")
	files := h.stateFiles()
	for word, kept := range map[string]bool{"quinces": false, "medlars": false, "damsons": false, "apples": true} {
		wantEqual(t, word+" on disk", strings.Contains(files, word), kept)
	}
	release()
	bot.askIn(club, ada, "pears")
	wantLacks(t, string(h.model.Requests("pears?")[0].Body), "quinces", "medlars", "damsons")
	h.try("sessions", "delete", "nobody").wantError("there is no session")
}

func TestListsNameTheAgentThatTheyLeaveOut(t *testing.T) {
	h := newHome(t)
	h.write(filepath.Join(h.state, "agents", "main", "agent", "pincer-agent.sqlite"), strings.Repeat("not a database ", 100))
	h.start()
	for _, args := range [][]string{{"approvals"}, {"deliveries"}, {"notes"}, {"sessions", "paused"}, {"approvals", "approve", "abcd1234"}} {
		wantContains(t, h.try(args...).stderr, "Agent main is left out", "doctor --fix")
	}
}

func TestDeletedSessionIsNotImportedAgain(t *testing.T) {
	for name, command := range map[string]string{"imported": "doctor --fix", "begun in pincer": "agent -m apples?"} {
		t.Run(name, func(t *testing.T) {
			h := newHome(t)
			if name == "imported" {
				h.writeOpenClawSession("main", "from before")
			}
			h.run(strings.Fields(command)...)
			h.run("sessions", "delete", "main")
			h.writeOpenClawSession("main", "from before, and more")
			h.run("doctor", "--fix")
			h.start()
			h.json("sessions").want(object{"count": 0})
		})
	}
}

func TestBackupOfARunningGatewayCarriesOnAfterRestore(t *testing.T) {
	h := newHome(t)
	bot := h.addTelegram()
	gw := h.start()
	bot.ask(ada, "apples")
	archive := h.json("backup").at("path").String()
	h.run("backup", "verify", archive)
	h.try("backup", "--output", archive).wantError("exists already")
	h.try("restore", archive, "--force").wantError("already running")
	gw.stop()
	h.try("restore", archive).wantError("nothing was restored", "--force")

	must(t, os.RemoveAll(h.state))
	h.run("restore", archive)
	h.start()
	h.run("agent", "-m", "pears?")
	wantContains(t, string(h.model.Requests("pears?")[0].Body), "about apples")
}

func TestServiceIsInstalledOnlyWhereThereIsAManager(t *testing.T) {
	h := newHome(t)
	h.set(object{"models.providers.test.apiKey": "${TEST_KEY}"})
	h.env = append(h.env, "PATH="+h.dir, "TEST_KEY="+modelKey)
	h.try("gateway", "install").wantError("no systemd or launchd", "pincer gateway")
	h.json("gateway", "status").want(object{"service": nil, "running": false})
	if runtime.GOOS != "linux" {
		return
	}
	must(t, os.Symlink("/bin/true", filepath.Join(h.dir, "systemctl")))
	installed := h.try("gateway", "install", "--json").wantStatus(0)
	wantContains(t, installed.stderr, ".env: TEST_KEY\n")
	unit, err := os.ReadFile(installed.json().at("file").String())
	must(t, err)
	wantContains(t, string(unit), program, "OPENCLAW_STATE_DIR="+h.state)
	wantLacks(t, string(unit), modelKey)
	h.json("gateway", "uninstall").want(object{"installed": false})
	h.run("onboard", "--non-interactive", "--accept-risk", "--gateway-auth", "token", "--install-daemon")
	h.json("gateway", "status").want(object{"service.installed": true})
}

func TestBashCompletesAgentsChannelsAndSessions(t *testing.T) {
	const library = "/usr/share/bash-completion/bash_completion"
	if _, err := os.Stat(library); err != nil {
		t.Skip("bash-completion is not installed")
	}
	h := newHome(t)
	h.set(object{"agents.list": list{object{"id": "main"}, object{"id": "support"}}})
	h.run("agent", "-m", "apples?")
	h.env = append(h.env, "PATH="+filepath.Dir(program)+":/usr/bin:/bin")
	h.write(filepath.Join(h.dir, "pincer.bash"), h.run("completion", "bash"))
	for line, want := range map[string]string{"sessions --agent su": "support", "message send --channel tele": "telegram", "sessions delete ag": "agent:main:main"} {
		bash := exec.Command("bash", "-c", `. "$1"; . ./pincer.bash; COMP_LINE="pincer $2"; COMP_POINT=${#COMP_LINE}
			COMP_WORDS=($COMP_LINE); COMP_CWORD=$((${#COMP_WORDS[@]} - 1)); __start_pincer; echo "${COMPREPLY[@]}"`, "bash", library, line)
		bash.Dir, bash.Env = h.dir, h.env
		output, err := bash.Output()
		must(t, err)
		wantEqual(t, line, strings.TrimSpace(string(output)), want)
	}
}
