package doctor_test

import (
	"encoding/json"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"testing"

	"pincer/internal/agent/sandbox"
	"pincer/internal/config/configtest"
	"pincer/internal/importer"
	"pincer/internal/operator/doctor"
	"pincer/internal/store"
)

func TestSoundSiteGivesEmptyLists(t *testing.T) {
	text, err := json.Marshal(newSite(t, "").examine(doctor.Options{}))
	must(t, err)
	if want := `{"findings":[],"fixed":[],"owners":[]}`; string(text) != want {
		t.Errorf("got %s, want %s", text, want)
	}
}

func TestMissingInstallationLacksAModelAndIsNotCreated(t *testing.T) {
	s := configtest.New(t)
	report := doctor.Examine(t.Context(), s.Source, doctor.Options{})
	if !slices.ContainsFunc(report.Findings, func(f doctor.Finding) bool { return f.Check == "model" && f.Severity == doctor.Error }) {
		t.Errorf("got %+v, want an error about the model", report.Findings)
	}
	if _, err := os.Stat(s.Paths.State); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("the state directory was created: %v", err)
	}
}

func TestFindingsComeWorstFirstAndAreCounted(t *testing.T) {
	s := newSite(t, `canvasHost: {enabled: false}, gateway: {bind: "lan", controlUi: {allowedOrigins: ["*"]}}`)
	s.Write("pincer/pincer-gateway.sqlite", "these words are not a database")
	report := s.examine(doctor.Options{})
	wantFindings(t, report, "error database", "warning public-bind gateway.bind", "warning public-bind gateway.controlUi.allowedOrigins",
		"info unused-key canvasHost...openclaw.json:2")
	for severity, want := range map[doctor.Severity]int{doctor.Error: 1, doctor.Warning: 2, doctor.Info: 1} {
		if got := report.Count(severity); got != want {
			t.Errorf("counted %d of %s, want %d", got, severity, want)
		}
	}
}

func TestConfigFindings(t *testing.T) {
	const owner = `commands: {ownerAllowFrom: ["telegram:1"]}, `
	telegram := func(keys string) string { return owner + `channels: {telegram: {botToken: "1:a", ` + keys + `}}` }
	twoAccounts := func(keys, shopKeys string) string {
		return owner + `channels: {telegram: {` + keys + ` accounts: {home: {botToken: "1:a"}, shop: {botToken: "2:b", ` + shopKeys + `}}}}`
	}
	workspaces := func(a, b string) string {
		return `agents: {list: [{id: "main", default: true, workspace: "` + a + `"}, {id: "work", workspace: "` + b + `"}]}`
	}
	nested := "warning workspace agent main...in that of agent work"
	if sandbox.Nests() {
		nested = ""
	}
	for name, c := range map[string]struct{ sections, want string }{
		"broken syntax":        {`session: {`, "error config ...-> edit ...openclaw.json:2"},
		"unknown value":        {`session: {dmScope: "per-pear"}`, "error config session.dmScope...-> edit ...openclaw.json:2"},
		"wrong type":           {`gateway: {port: []}`, "error config gateway.port"},
		"loopback":             {`gateway: {bind: "loopback"}`, ""},
		"tailnet":              {`gateway: {bind: "tailnet"}`, ""},
		"custom loopback":      {`gateway: {bind: "custom", customBindHost: "::1"}`, ""},
		"custom localhost":     {`gateway: {bind: "custom", customBindHost: "localhost"}`, ""},
		"custom address":       {`gateway: {bind: "custom", customBindHost: "192.0.2.1"}`, "warning public-bind gateway.bind"},
		"custom name":          {`gateway: {bind: "custom", customBindHost: "chat.example"}`, "warning public-bind gateway.bind"},
		"listed origin":        {`gateway: {controlUi: {allowedOrigins: ["https://chat.example"]}}`, ""},
		"no owner":             {`channels: {telegram: {botToken: "1:a"}}`, `warning owner telegram/default..."telegram:<your id>"`},
		"sole sender":          {`channels: {telegram: {botToken: "1:a", allowFrom: [1]}}`, ""},
		"listening only":       {`channels: {telegram: {botToken: "1:a", listenOnly: true}}`, ""},
		"no default account":   {twoAccounts("", ""), "warning default-account channels.telegram...home, shop"},
		"default account":      {twoAccounts(`defaultAccount: "shop",`, ""), ""},
		"one enabled account":  {twoAccounts("", "enabled: false"), ""},
		"guests may read":      {`tools: {trust: {guest: {alsoAllow: ["read"]}}}`, "warning guest-tools agent main...has: read ->"},
		"grant that is denied": {`tools: {trust: {guest: {alsoAllow: ["exec"]}}}`, ""},
		"grant to any sender":  {telegram(`groups: {"-5": {toolsBySender: {"*": {alsoAllow: ["read"]}}}}`), "warning guest-tools channels.telegram.groups...has: read"},
		"grant to one sender":  {telegram(`groups: {"-5": {toolsBySender: {"id:2": {alsoAllow: ["read"]}}}}`), ""},
		"grant in a topic":     {telegram(`groups: {"-5": {topics: {"7": {tools: {alsoAllow: ["write"]}}}}}`), "warning guest-tools ...topics...has: write"},
		"grant in a guild":     {`commands: {ownerAllowFrom: "discord:1"}, channels: {discord: {token: "made-up", guilds: {"5": {channels: {"7": {tools: {alsoAllow: ["write"]}}}}}}}`, "warning guest-tools ...channels.7...has: write"},
		"nested workspace":     {workspaces("~/a/b", "~/a"), nested},
		"shared workspace":     {workspaces("~/a", "~/a"), "warning workspace agent work...not kept apart"},
		"similar workspaces":   {workspaces("~/a", "~/ab"), ""},
	} {
		t.Run(name, func(t *testing.T) {
			report := newSite(t, c.sections).examine(doctor.Options{})
			if c.want == "" {
				wantFindings(t, report)
			} else {
				wantFindings(t, report, c.want)
			}
		})
	}
}

func TestAgentNeedsOneUsableModel(t *testing.T) {
	s := newSite(t, `agents: {list: [
		{id: "main", default: true, model: {primary: "nowhere/x", fallbacks: ["test/small"]}},
		{id: "work", model: {primary: "nowhere/x", fallbacks: []}},
	]}`)
	report := s.examine(doctor.Options{})
	report.Findings = slices.DeleteFunc(report.Findings, func(f doctor.Finding) bool { return f.Check == "config" })
	wantFindings(t, report, "error model agent work")
}

func TestOnlyAnApprovedOwnerGivesAnAccountOne(t *testing.T) {
	s := newSite(t, `channels: {telegram: {defaultAccount: "home", accounts: {home: {botToken: "1:a"}, shop: {botToken: "2:b"}}}}`)
	s.fill(s.gatewayDB(), store.GatewayDB, func(tx *store.Tx) error {
		return errors.Join(
			tx.AddOwner(store.Owner{AccountSender: store.AccountSender{Channel: "telegram", Account: "home", Sender: "1"}}),
			tx.Pair(store.AccountSender{Channel: "telegram", Account: "shop", Sender: "2"}),
		)
	})
	wantFindings(t, s.examine(doctor.Options{}), "warning owner telegram/shop")
}

func TestUnusableDatabaseIsNamedAndLeftAlone(t *testing.T) {
	for name, c := range map[string]struct {
		damage func(s *site, path string)
		want   string
	}{
		"not SQLite": {func(s *site, path string) {
			must(s.t, os.WriteFile(path, []byte(strings.Repeat("text ", 100)), 0o600))
		}, "pincer restore"},
		"cut short":         {func(s *site, path string) { must(s.t, os.Truncate(path, 8192)) }, "pincer restore"},
		"newer format":      {func(s *site, path string) { s.runSQL(path, "PRAGMA user_version = 9999") }, "newer pincer...use the pincer that wrote it"},
		"another program's": {func(s *site, path string) { s.runSQL(path, "PRAGMA application_id = 1") }, "not a pincer database"},
	} {
		t.Run(name, func(t *testing.T) {
			s := newSite(t, "")
			path := s.agentDB("retired")
			s.fill(path, store.AgentDB, nothing)
			c.damage(s, path)
			before, err := os.ReadFile(path)
			must(t, err)

			report := s.examine(doctor.Options{Fix: true, Import: func() (importer.Report, error) {
				t.Error("an import began")
				return importer.Report{}, nil
			}})
			wantFindings(t, report, "error database "+path+"..."+c.want)
			after, err := os.ReadFile(path)
			must(t, err)
			if !slices.Equal(before, after) {
				t.Error("the file was changed")
			}
		})
	}
}

func TestAdaptersDatabaseIsCheckedOnlyForDamage(t *testing.T) {
	s := newSite(t, "")
	path := s.Paths.Own("channels", "whatsapp", "default", "whatsapp.sqlite")
	s.runSQL(path, "CREATE TABLE keys (key BLOB); PRAGMA user_version = 9999")
	wantFindings(t, s.examine(doctor.Options{}))
	must(t, os.Truncate(path, 4096))
	wantFindings(t, s.examine(doctor.Options{}), "error database "+path)
}

func TestOnlyADeepExaminationChecksIndexes(t *testing.T) {
	s := newSite(t, "")
	s.fill(s.gatewayDB(), store.GatewayDB, nothing)
	// The index is made of one column, and then said to be of the other.
	s.runSQL(s.gatewayDB(), `CREATE TABLE pairs (a, b); INSERT INTO pairs VALUES (1, 2); CREATE INDEX pairs_by ON pairs (a);
		PRAGMA writable_schema = ON; UPDATE sqlite_schema SET sql = 'CREATE INDEX pairs_by ON pairs (b)' WHERE name = 'pairs_by'`)
	wantFindings(t, s.examine(doctor.Options{}))
	wantFindings(t, s.examine(doctor.Options{Deep: true}), "error database "+s.gatewayDB()+"...damaged...pairs_by")
}

func TestFixMakesOnlyPincersOwnFilesPrivate(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	s := newSite(t, "")
	s.fill(s.agentDB("main"), store.AgentDB, nothing)
	program, included, target := s.Write("pincer/run", ""), filepath.Join(s.Paths.State, "base.json"), s.Write("elsewhere", "")
	link := s.Paths.Own("it's a link")
	must(t, os.Symlink(target, link))
	for path, mode := range map[string]fs.FileMode{program: 0o750, s.agentDB("main"): 0o604, included: 0o640, target: 0o644} {
		must(t, os.Chmod(path, mode))
	}
	linkFinding := "warning permissions " + link + `...chmod 600 '...it'\''s a link'`
	includedFinding := "warning permissions " + included + "...mode 640...chmod 600"
	wantFindings(t, s.examine(doctor.Options{}), "warning permissions "+s.agentDB("main")+"...doctor --fix",
		linkFinding, "warning permissions "+program+"...doctor --fix", includedFinding)

	report := s.examine(doctor.Options{Fix: true})
	wantFindings(t, report, linkFinding, includedFinding)
	if want := "made " + program + " private"; !slices.Contains(report.Fixed, want) {
		t.Errorf("want %q among %q", want, report.Fixed)
	}
	for path, want := range map[string]fs.FileMode{program: 0o700, s.agentDB("main"): 0o600, included: 0o640, target: 0o644} {
		info, err := os.Stat(path)
		must(t, err)
		if got := info.Mode().Perm(); got != want {
			t.Errorf("%s has the mode %o, want %o", path, got, want)
		}
	}
}

func TestOnlyWhatOthersCanReachIsReportedAsOpen(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("Windows has no such modes")
	}
	s := newSite(t, "")
	s.fill(s.gatewayDB(), store.GatewayDB, nothing)
	program, home := s.Write("pincer/plugins/reef/run", ""), filepath.Dir(s.Write("pincer/cache/commands/home/main/.profile", ""))
	must(t, os.Chmod(program, 0o755))
	must(t, os.Chmod(filepath.Dir(program), 0o755))
	must(t, os.Symlink(program, filepath.Join(home, "python")))
	wantFindings(t, s.examine(doctor.Options{}))

	must(t, os.Chmod(s.gatewayDB(), 0o644))
	must(t, os.Chmod(s.Paths.Own("cache"), 0o755))
	wantFindings(t, s.examine(doctor.Options{}), "warning permissions "+s.Paths.Own("cache"), "warning permissions "+s.gatewayDB())
}

func TestFixReportsWhatTheImportDid(t *testing.T) {
	s := newSite(t, "")
	skipped := importer.Note{Subject: "job 7", Problem: "it has no message", Fix: "add it again"}
	options := doctor.Options{Import: func() (importer.Report, error) {
		return importer.Report{
			Agents: []*importer.AgentReport{{ID: "main", Imported: 2}, {ID: "idle"}}, Approvals: 3, Jobs: 4, Skipped: []importer.Note{skipped, skipped},
		}, errors.New("the disk refused " + modelKey)
	}}
	wantFindings(t, s.examine(options))

	options.Fix = true
	report := s.examine(options)
	wantFindings(t, report, "error openclaw import: the disk refused", "warning openclaw job 7: it has no message -> add it again")
	if want := []string{"imported 2 sessions of agent main", "imported 3 changes to pairing approvals and 4 cron jobs"}; !slices.Equal(report.Fixed, want) {
		t.Errorf("fixed %q, want %q", report.Fixed, want)
	}
	if message := report.Findings[0].Message; strings.Contains(message, modelKey) {
		t.Errorf("the key is in %q", message)
	}
}

func TestUnreadableOpenClawStoreIsAnError(t *testing.T) {
	s := newSite(t, "")
	s.Write("agents/main/sessions/sessions.json", `{"main": `)
	report := s.examine(doctor.Options{})
	report.Findings = slices.DeleteFunc(report.Findings, func(f doctor.Finding) bool { return f.Severity != doctor.Error })
	wantFindings(t, report, "error openclaw ...sessions.json")
}

func TestSecretsProgramRunsOnlyForDeepOrFix(t *testing.T) {
	if runtime.GOOS == "windows" {
		t.Skip("the program is a shell script")
	}
	for name, c := range map[string]struct {
		options doctor.Options
		runs    bool
	}{"plain": {}, "deep": {doctor.Options{Deep: true}, true}, "fix": {doctor.Options{Fix: true}, true}} {
		t.Run(name, func(t *testing.T) {
			mark := filepath.Join(t.TempDir(), "ran")
			s := newSite(t, `secrets: {providers: {vault: {source: "exec", command: "/bin/sh", args: ["-c", ": > '`+mark+`'; echo a-long-enough-token"], jsonOnly: false}}},
				gateway: {auth: {token: {source: "exec", provider: "vault", id: "token"}}}`)
			s.examine(c.options)
			if _, err := os.Stat(mark); (err == nil) != c.runs {
				t.Errorf("the program ran: %t, want %t", err == nil, c.runs)
			}
		})
	}
}
