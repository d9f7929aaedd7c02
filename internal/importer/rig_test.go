package importer

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/config/configtest"
	"pincer/internal/queue/schedule"
	"pincer/internal/store"
)

const (
	mainKey  = "agent:main:main"
	groupKey = "agent:main:telegram:group:-100"
	sessions = "agents/main/sessions/"
	// Ada (111) owns the bot, and Bob (222) is a guest.
	usualConfig = `{commands: {ownerAllowFrom: ["telegram:111"]},
		channels: {telegram: {allowFrom: [111, 222], accounts: {default: {botToken: "1:a"}, work: {botToken: "2:b"}}}}}`
)

type object = map[string]any

// A rig is a state directory with the gateway's side of an import.
type rig struct {
	*configtest.Site
	t    testing.TB
	cfg  *config.Config
	to   Target
	jobs []schedule.Entry
}

func newRig(t testing.TB, configText string) *rig {
	r := &rig{Site: configtest.New(t), t: t}
	r.cfg = r.With(configText)
	databases := map[string]*store.DB{}
	open := func(dir string, kind store.Kind) *store.DB {
		if databases[dir] == nil {
			db, err := store.Open(kind.In(dir), kind)
			must(t, err)
			t.Cleanup(func() { must(t, db.Close()) })
			databases[dir] = db
		}
		return databases[dir]
	}
	r.to = Target{
		Own:      open(r.Paths.Own(), store.GatewayDB),
		Open:     func(dir string) (*store.DB, error) { return open(dir, store.AgentDB), nil },
		AddJob:   func(job schedule.Entry) (bool, error) { r.jobs = append(r.jobs, job); return true, nil },
		Progress: func(Progress) {},
	}
	return r
}

func must(t testing.TB, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func want[T any](t testing.TB, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

// wantNotes expects one note for each of the parts, in which that part stands.
func wantNotes(t testing.TB, notes []Note, parts ...string) {
	t.Helper()
	for _, part := range parts {
		if !strings.Contains(fmt.Sprint(notes), part) {
			t.Errorf("no note has %q: %v", part, notes)
		}
	}
	if len(notes) != len(parts) {
		t.Errorf("got %d notes, want %d: %v", len(notes), len(parts), notes)
	}
}

func toJSON(value any) string {
	text, _ := json.Marshal(value)
	return string(text)
}

func message(id, parent, role string, content any) string {
	e := object{"type": "message", "id": id, "parentId": parent, "timestamp": "2026-05-04T10:00:00Z", "message": object{"role": role, "content": content}}
	if parent == "" {
		e["parentId"] = nil
	}
	return toJSON(e) + "\n"
}

// talk returns a transcript in which the user and the assistant take turns. Each event's id is its text.
func talk(texts ...string) string {
	lines, parent := `{"type":"session","version":3}`+"\n", ""
	for i, text := range texts {
		if i%2 == 0 {
			lines += message(text, parent, "user", text)
		} else {
			lines += message(text, parent, "assistant", []object{{"type": "text", "text": text}})
		}
		parent = text
	}
	return lines
}

func (r *rig) index(entries object) { r.Write(sessions+indexName, toJSON(entries)) }

// mainSession writes a store that has only the main session.
func (r *rig) mainSession(transcript string) {
	r.index(object{mainKey: object{"sessionId": "s", "updatedAt": len(transcript)}})
	r.Write(sessions+"s.jsonl", transcript)
}

func (r *rig) path(name string) string { return filepath.Join(r.Paths.State, name) }

// database creates one of OpenClaw's databases, which stays open with all its data in the WAL.
func (r *rig) database(name, schema string) (exec func(query string, args ...any), db *sql.DB) {
	db, err := sql.Open("sqlite", r.Write(name, "")+"?_pragma=journal_mode(WAL)&_pragma=synchronous(OFF)")
	must(r.t, err)
	r.t.Cleanup(func() { db.Close() })
	exec = func(query string, args ...any) {
		r.t.Helper()
		_, err := db.Exec(query, args...)
		must(r.t, err)
	}
	exec(schema)
	return exec, db
}

func (r *rig) run() Report {
	r.t.Helper()
	report, err := Import(r.t.Context(), r.cfg, r.to, Selection{})
	must(r.t, err)
	return report
}

func (r *rig) inAgent(key string, do func(*store.Tx, *store.Session) error) {
	r.t.Helper()
	db, _ := r.to.Open(r.cfg.Agents.OnDisk(strings.Split(key, ":")[1]).Dir)
	must(r.t, db.Write(func(tx *store.Tx) error {
		session, err := tx.Session(chat.SessionKey(key))
		if err != nil {
			return err
		}
		return do(tx, session)
	}))
}

func (r *rig) session(key string) (session *store.Session) {
	r.inAgent(key, func(_ *store.Tx, s *store.Session) error { session = s; return nil })
	return session
}

// history returns what the model would be shown.
func (r *rig) history(key string) (history []store.Message) {
	r.inAgent(key, func(tx *store.Tx, s *store.Session) (err error) {
		history, _, err = tx.History(s, "", 1<<30)
		return err
	})
	return history
}

// said returns the texts of a session's transcript or, given an id, of that one.
func (r *rig) said(key string, id ...string) string {
	var texts []string
	r.inAgent(key, func(tx *store.Tx, s *store.Session) error {
		if len(id) > 0 {
			s.ID = id[0]
		}
		transcript, err := tx.Transcript(s)
		for _, m := range transcript {
			texts = append(texts, m.Text)
		}
		return err
	})
	return strings.Join(texts, " ")
}

func (r *rig) continueInPincer(text string) {
	r.inAgent(mainKey, func(tx *store.Tx, s *store.Session) error {
		must(r.t, tx.SaveSession(s, time.Now()))
		return tx.Append(s, store.Message{Role: store.User, Text: text})
	})
}

// files returns the contents of all that is in a directory and is not pincer's.
func files(t testing.TB, dir string) map[string]string {
	contents := map[string]string{}
	must(t, filepath.WalkDir(dir, func(path string, entry fs.DirEntry, err error) error {
		if err != nil || entry.IsDir() || strings.HasPrefix(entry.Name(), "pincer-") {
			return err
		}
		data, err := os.ReadFile(path)
		contents[path] = string(data)
		return err
	}))
	return contents
}
