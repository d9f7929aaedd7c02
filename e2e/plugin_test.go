package e2e

import (
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"

	"github.com/fsnotify/fsnotify"
)

// A maildrop is an account of the example plugin, which admits ada.
type maildrop struct {
	h   *home
	dir string
}

func (h *home) installMaildrop() {
	h.t.Helper()
	example, err := filepath.Abs("../examples/maildrop")
	must(h.t, err)
	_, err = os.Stat(filepath.Join(example, "maildrop.py")) // so that "go test" notices a change
	must(h.t, err)
	h.run("plugins", "install", example)
}

func (h *home) configureMaildrop() maildrop {
	if _, err := exec.LookPath("python3"); err != nil {
		h.t.Skip("the example plugin needs python3")
	}
	m := maildrop{h, filepath.Join(h.dir, "drop")}
	h.env = append(h.env, "PATH="+os.Getenv("PATH"), "DROP_DIR="+m.dir)
	h.set(object{"channels.maildrop": object{"dmPolicy": "allowlist", "allowFrom": list{"drop:Ada"}, "settings": object{"dir": "${DROP_DIR}"}}})
	return m
}

func (h *home) addMaildrop() maildrop {
	h.installMaildrop()
	return h.configureMaildrop()
}

func (m maildrop) say(sender, text string) {
	m.h.write(filepath.Join(m.dir, "in", sender, strings.Trim(text, "?")), text)
}

// wantSent waits for the oldest answer to someone, and takes it.
func (m maildrop) wantSent(to, text string) {
	t, dir := m.h.t, filepath.Join(m.dir, "out", to)
	t.Helper()
	watcher, err := fsnotify.NewWatcher()
	must(t, err)
	defer watcher.Close()
	must(t, os.MkdirAll(dir, 0o700))
	must(t, watcher.Add(dir))
	for ; ; <-watcher.Events {
		if answers, _ := filepath.Glob(filepath.Join(dir, "[0-9]*")); len(answers) > 0 {
			data, err := os.ReadFile(answers[0])
			must(t, err)
			must(t, os.Remove(answers[0]))
			wantEqual(t, "the answer to "+to, string(data), text+"\n")
			return
		}
	}
}

func TestPluginInstalledBesideARunningGatewayAnswersUntilItIsRemoved(t *testing.T) {
	h := newHome(t)
	drop := h.configureMaildrop()
	drop.say("ada", "apples?")
	gw := h.start()
	h.installMaildrop()
	drop.wantSent("ada", "about apples")
	drop.say("cyd", "plums?")
	gw.waitLog("message refused", "cyd")
	h.run("message", "send", "--target", "drop:bob", "--message", "**hello**")
	drop.wantSent("bob", "hello")
	h.json("status").want(object{"accounts.0.channel": "maildrop", "accounts.0.state": "connected"})

	gw.waitLog("config reloaded")
	h.run("plugins", "remove", "maildrop")
	gw.waitLog("config reloaded")
	wantLacks(t, h.json("status").at("accounts").String(), "maildrop")
}

func TestPluginIsKnownWithoutAGateway(t *testing.T) {
	h := newHome(t)
	drop := h.addMaildrop()
	h.json("plugins", "list").want(object{"plugins.#": 1, "plugins.0.prefixes": list{"maildrop", "drop"}})
	wantLacks(t, h.run("config", "validate"), "maildrop")
	wantContains(t, h.run("route", "--channel", "maildrop", "--peer", "direct:ada"), "agent:main:main")
	h.run("pairing", "list", "maildrop")
	h.try("message", "send", "--channel", "irc", "--target", "drop:ada", "--message", "no").wantError("maildrop")
	_, err := os.Stat(drop.dir)
	wantEqual(t, "the plugin has not run", os.IsNotExist(err), true)

	drop.say("ada", "apples?")
	h.run("message", "send", "--target", "maildrop:ada", "--message", "on my own")
	drop.wantSent("ada", "on my own")
	h.start()
	drop.wantSent("ada", "about apples")
}

func TestPluginThatCrashesShowsInStatusWhileOtherChannelsCarryOn(t *testing.T) {
	const key = "made-up-plugin-key"
	h := newHome(t)
	bot := h.addTelegram()
	h.env = append(h.env, "PATH="+os.Getenv("PATH"))
	h.write(filepath.Join(h.dir, "reef", "pincer-plugin.json"), toJSON(object{
		"protocol": 1, "id": "reef", "senderId": "[a-z]+", "textLimit": 100, "settings": object{"pass": object{"secret": true}},
		"command": list{"sh", "-c", `read r; echo '{"id":0,"result":{"protocol":1}}'; read r; echo "$r" >&2; exit 3`},
	}))
	h.run("plugins", "install", "reef")
	h.set(object{"channels.reef.settings.pass": key})
	gw := h.start("--verbose")
	gw.waitLog("account disconnected", "reef")
	bot.ask(ada, "apples")
	status := h.try("status").stdout
	wantContains(t, status, "exit status 3", "pincer plugins install --force")
	wantLacks(t, status+gw.log()+h.run("config", "get", "channels.reef"), key)
}

func TestAPluginsAccountStaysOutOfOpenClawsFileAndOfBareOwnerIDs(t *testing.T) {
	h := newHome(t)
	h.installMaildrop()
	h.set(object{"commands.ownerAllowFrom": list{"ada"}})
	h.run("channels", "add", "--channel", "maildrop", "--set", "settings.dir="+h.dir, "--set", `allowFrom=["ada"]`)
	config, err := os.ReadFile(h.configPath())
	must(t, err)
	wantLacks(t, string(config), "maildrop")
	h.json("route", "--channel", "maildrop", "--peer", "direct:ada", "--sender", "ada").want(object{"admitted": true, "owner": false})
}
