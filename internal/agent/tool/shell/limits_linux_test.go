package shell

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"pincer/internal/agent/tool/policy/policytest"
	"pincer/internal/chat"
)

func TestAnArchiveInTheWorkspaceIsClosed(t *testing.T) {
	c := policytest.Caller(t, chat.Owner, `{}`)
	expect(t, c, `mkdir -p old/er && echo keys > pincer-backup.json && echo soup > menu &&
		tar czf old/er/a.tgz pincer-backup.json && cp old/er/a.tgz renamed && tar czf menu.tgz menu && echo made`, "made")
	for _, name := range []string{"old/er/a.tgz", "renamed"} {
		if got := expect(t, c, `tar xzOf `+name, denied, "is a backup archive"); strings.Contains(got, "keys") {
			t.Error(got)
		}
	}
	expect(t, c, `tar xzOf menu.tgz`, "soup")
}

func TestACommandCannotChangeWhatTheConfigReadsOrRuns(t *testing.T) {
	c := policytest.Caller(t, chat.Owner, `{
		mcp: {servers: {a: {command: "node", args: ["~/.openclaw/workspace/server/index.js"]}}},
		channels: {signal: {cliPath: "~/.openclaw/workspace/bin/signal-cli"}},
	}`)
	for _, name := range []string{"server/index.js", "bin/signal-cli", "notes/a"} {
		policytest.Write(t, filepath.Join(c.Agent.Workspace.Dir, name), "text")
	}
	for _, script := range []string{`echo > server/index.js`, `echo > server/library.js`, `mv server moved`, `echo > bin/signal-cli`} {
		expect(t, c, script, denied)
	}
	expect(t, c, `ls; cat server/index.js; echo > notes/b && echo wrote`, "server\n", "textwrote")

	c = policytest.Caller(t, chat.Owner, `{channels: {telegram: {tokenFile: "~/.openclaw/workspace/absent"}, irc: {passwordFile: "~/.openclaw/workspace/link/key"}}}`)
	policytest.Write(t, filepath.Join(c.Config.Paths.Home, "keys", "key"), "text")
	policytest.Write(t, filepath.Join(c.Agent.Workspace.Dir, "a"), "text")
	if err := os.Symlink(filepath.Join(c.Config.Paths.Home, "keys"), filepath.Join(c.Agent.Workspace.Dir, "link")); err != nil {
		t.Fatal(err)
	}
	expect(t, c, `echo 1:token > absent`, denied)
	expect(t, c, `rm link`, denied)
}
