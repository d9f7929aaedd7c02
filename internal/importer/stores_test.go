package importer

import (
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/klauspost/compress/zstd"
)

const (
	agentDatabase = "agents/main/agent/openclaw-agent.sqlite"
	agentSchema   = `PRAGMA user_version = 23;
		CREATE TABLE session_nodes (session_key, current_session_id, entry_json);
		CREATE TABLE session_windows (session_id, session_key, created_at);
		CREATE TABLE transcript_events (session_id, seq, event_json, event_zstd, created_at);
		CREATE TABLE session_transcript_archives (session_id, session_key, reason, encoding, archive_blob, archive_name, created_at);
		CREATE TABLE session_transcript_cold_archives (session_id, archive_name, archive_blob);
		INSERT INTO session_nodes VALUES ('agent:main:main', 'd', '{"updatedAt":1000}');
		INSERT INTO session_windows VALUES ('d', 'agent:main:main', 1);`
	addEvent = `INSERT INTO transcript_events VALUES ('d', ?, ?, ?, 1)`
)

func compress(t *testing.T, text string) []byte {
	encoder, err := zstd.NewWriter(nil, zstd.WithEncoderConcurrency(1), zstd.WithEncoderLevel(zstd.SpeedFastest))
	must(t, err)
	return encoder.EncodeAll([]byte(text), nil)
}

func TestADatabaseIsReadWithoutATraceWhateverItsSideFiles(t *testing.T) {
	origin := newRig(t, "{}")
	exec, db := origin.database(agentDatabase, agentSchema)
	exec(addEvent, 1, message("a", "", "user", "a"), nil)
	exec(addEvent, 2, nil, []byte("not zstd"))
	exec(addEvent, 3, nil, compress(t, message("b", "a", "assistant", "b")))
	check := func(name string, suffixes ...string) {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, `{agents: {list: [{id: "main", agentDir: "~/elsewhere"}]}}`)
			for _, suffix := range suffixes {
				data, err := os.ReadFile(origin.path(agentDatabase + suffix))
				must(t, err)
				must(t, os.Chmod(r.Write(agentDatabase+suffix, string(data)), 0o400))
			}
			dir := filepath.Dir(r.path(agentDatabase))
			must(t, os.Chmod(dir, 0o500))
			t.Cleanup(func() { must(t, os.Chmod(dir, 0o700)) })
			before := files(t, dir)
			wantNotes(t, r.run().Skipped, "line 2")
			want(t, r.said(mainKey), "a b")
			want(t, files(t, dir), before)
		})
	}
	check("after a crash", "", "-wal", "-shm")
	check("from a backup", "", "-wal")
	must(t, db.Close())
	check("after a clean stop", "")
}

func TestArchivedTranscriptsAreUnpacked(t *testing.T) {
	cold := `{"kind":"header"}` + "\n" + toJSON(object{"kind": "event", "row": object{"event_json": message("a", "", "user", "a")}})
	for _, blob := range [][]byte{compress(t, cold), nil} {
		r := newRig(t, "{}")
		exec, db := r.database(agentDatabase, agentSchema)
		exec(`INSERT INTO session_transcript_cold_archives VALUES ('d', 'x.jsonl.zst', ?)`, blob)
		exec(`INSERT INTO session_transcript_archives VALUES ('old', 'agent:main:main', 'reset', 'zstd', ?, 'n', 0)`, compress(t, talk("x", "y")))
		must(t, db.Close())
		if blob == nil {
			r.Write(sessions+"cold/x.jsonl.zst", string(compress(t, cold)))
		}
		wantNotes(t, r.run().Skipped)
		want(t, []string{r.said(mainKey), r.said(mainKey, "old")}, []string{"a", "x y"})
	}
}

func TestOfTwoFormatsTheNewerCounts(t *testing.T) {
	for updated, said := range map[int]string{999: "database", 1000: "database", 1001: "file"} {
		r := newRig(t, "{}")
		exec, db := r.database(agentDatabase, agentSchema)
		exec(addEvent, 1, message("a", "", "user", "database"), nil)
		must(t, db.Close())
		r.index(object{mainKey: object{"sessionId": "s", "updatedAt": updated}})
		r.Write(sessions+"s.jsonl", talk("file"))
		r.run()
		want(t, r.said(mainKey), said)
	}
}

func TestABadStoreIsNamedAndTheRestIsImported(t *testing.T) {
	link := func(r *rig, from, to string) {
		must(r.t, os.MkdirAll(filepath.Dir(r.path(from)), 0o700))
		if err := os.Symlink(r.path(to), r.path(from)); err != nil {
			r.t.Skip(err)
		}
	}
	for note, spoil := range map[string]func(*rig){
		"it is empty":              func(r *rig) { r.Write(sessions+indexName, "") },
		"not a JSON object":        func(r *rig) { r.Write(sessions+indexName, "[]") },
		"damaged after 0 sessions": func(r *rig) { r.Write(sessions+indexName, `{"agent:main:main": {"sess`) },
		"has no sessionId":         func(r *rig) { r.index(object{mainKey: 5}) },
		"not a session of agent":   func(r *rig) { r.index(object{"agent:other:main": object{"sessionId": "s"}}) },
		"not a database":           func(r *rig) { r.Write(agentDatabase, strings.Repeat("junk", 100)) },
		"schema 24":                func(r *rig) { _, db := r.database(agentDatabase, agentSchema+"PRAGMA user_version = 24"); db.Close() },
		"behind a symbolic link":   func(r *rig) { link(r, sessions+indexName, "agents/other/sessions/sessions.json") },
		"linked/sessions":          func(r *rig) { link(r, "agents/linked/sessions", "agents/other/sessions") },
		"is missing":               func(r *rig) { r.index(object{mainKey: object{"sessionId": "../../other/sessions/o"}}) },
		"it is a symbolic link": func(r *rig) {
			r.index(object{mainKey: object{"sessionId": "s"}})
			link(r, sessions+"s.jsonl", "agents/other/sessions/o.jsonl")
		},
	} {
		t.Run(note, func(t *testing.T) {
			r := newRig(t, `{agents: {list: [{id: "main"}, {id: "other"}]}}`)
			r.Write("agents/other/sessions/sessions.json", `{"main": {"sessionId": "o"}}`)
			r.Write("agents/other/sessions/o.jsonl", talk("fine"))
			spoil(r)
			wantNotes(t, r.run().Skipped, note)
			want(t, []string{r.said("agent:other:main"), r.said(mainKey)}, []string{"fine", ""})
		})
	}
}

func TestTheSessionsBeforeTheDamageAreImported(t *testing.T) {
	r := newRig(t, "{}")
	r.Write(sessions+indexName, "\uFEFF"+`{"agent:main:main": {"sessionId": "s"}, "agent:main:x": {`)
	r.Write(sessions+"s.jsonl", talk("a"))
	wantNotes(t, r.run().Skipped, "damaged after 1")
	want(t, r.said(mainKey), "a")
}

func TestATemplateFindsAgentsThatAreOnlyOnDisk(t *testing.T) {
	r := newRig(t, `{session: {store: "~/state/custom/bot-{agentId}/index.json"}}`)
	for _, id := range []string{"main", "retired"} {
		r.Write("custom/bot-"+id+"/index.json", `{"main": {"sessionId": "s"}}`)
		r.Write("custom/bot-"+id+"/s.jsonl", talk(id))
	}
	wantNotes(t, r.run().Skipped, "agent retired")
	want(t, []string{r.said(mainKey), r.said("agent:retired:main")}, []string{"main", "retired"})
}

func TestAStoreThatAgentsShareIsDividedByKey(t *testing.T) {
	r := newRig(t, `{session: {store: "~/state/all/sessions.json"}, agents: {list: [{id: "main"}, {id: "other"}]}}`)
	r.Write("all/sessions.json", `{"main": {"sessionId": "m"}, "agent:other:main": {"sessionId": "o"}}`)
	r.Write("all/m.jsonl", talk("m"))
	r.Write("all/o.jsonl", talk("o"))
	wantNotes(t, r.run().Skipped)
	want(t, []string{r.said(mainKey), r.said("agent:other:main")}, []string{"m", "o"})
}
