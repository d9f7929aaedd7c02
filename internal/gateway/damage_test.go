package gateway_test

import (
	"bytes"
	"database/sql"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pincer/internal/operator"
	"pincer/internal/operator/backup"
	"pincer/internal/operator/doctor"
	"pincer/internal/store"
)

// sharedAccount has two agents. Bob and the group talk to "work".
const sharedAccount = `{
	agents: { list: [{ id: "main", default: true }, { id: "work" }] },
	channels: { fake: { dmPolicy: "pairing", allowFrom: ["ann", "bob"] } },
	bindings: [
		{ agentId: "work", match: { channel: "fake", peer: { kind: "direct", id: "bob" } } },
		{ agentId: "work", match: { channel: "fake", peer: { kind: "direct", id: "stranger" } } },
		{ agentId: "work", match: { channel: "fake", peer: { kind: "group", id: "#g" } } },
	],
}`

const pageSize = 4096

// zeroRoot wipes the first page of a table or an index.
func (r *rig) zeroRoot(path, name string) {
	db, err := sql.Open("sqlite", path)
	r.must(err)
	var page int
	r.must(db.QueryRowContext(r.Context(), `SELECT rootpage FROM sqlite_schema WHERE name = ?`, name).Scan(&page))
	r.must(db.Close())
	data, err := os.ReadFile(path)
	r.must(err)
	clear(data[(page-1)*pageSize:][:pageSize])
	r.must(os.WriteFile(path, data, 0o600))
}

// wantBackup makes an archive that can be restored, and returns what it lacks.
func (r *rig) wantBackup() string {
	made, err := backup.Create(r.Context(), r.Config(), r.TempDir())
	r.must(err)
	_, err = backup.Restore(r.Context(), made.Path, r.TempDir(), false)
	r.must(err)
	return strings.Join(made.Lacks, "\n")
}

// repair restarts the gateway with a salvage in between.
func (r *rig) repair(path string, kind store.Kind) {
	r.must(r.Close())
	before, err := os.ReadFile(path)
	r.must(err)
	_, kept, err := store.Repair(path, kind)
	r.must(err)
	after, err := os.ReadFile(kept)
	r.must(err)
	r.equal(bytes.Equal(before, after), true)
	r.must(store.Check(path, true))
	r.start("")
}

func TestADamagedDatabaseHarmsOnlyItsAgentAndLosesNoMessage(t *testing.T) {
	for _, part := range []string{"the end", "seen", "inbox", "outbox", "sessions", "messages", "messages_by_session", "chats", "usage"} {
		t.Run(part, func(t *testing.T) {
			run(t, sharedAccount, func(r *rig) {
				r.receive(dm("bob", "my cat is Miso"))
				r.wantSent("bob: A1")
				path := store.AgentDB.In(r.Config().Agents.Find("work").Dir)
				r.must(r.Close())
				if part == "the end" {
					info, err := os.Stat(path)
					r.must(err)
					r.must(os.Truncate(path, info.Size()-pageSize))
				} else {
					r.zeroRoot(path, part)
				}
				r.start("")

				r.receive(dm("bob", "first question"))
				again := inGroup("bob", "@bot in the group")
				again.EventID = "redelivered"
				r.receive(dm("bob", "second question"), again, dm("stranger", "hello"), dm("ann", "hello"))
				r.receive(again)
				r.reload("")
				r.pass(time.Minute)
				// Whether the stranger gets a code depends on whether the chat's /send setting can be read.
				sent := slices.DeleteFunc(r.sent(), func(s string) bool { return strings.HasPrefix(s, "stranger:") })
				r.equal([]any{len(sent), sent[0][:4]}, []any{1, "ann:"})
				health := r.Status()
				r.equal([]any{health.OK, len(health.Damaged), r.platform.runs}, []any{false, 1, 2})
				r.contains(health.Damaged[0].Agent+health.Damaged[0].Remedy, "work", "doctor --fix")
				_, err := doctor.CountAll(r.Config())
				r.must(err)
				if lacks := r.wantBackup(); part != "messages_by_session" { // a copy may well do without an index
					r.contains(lacks, path)
				}

				r.repair(path, store.AgentDB)
				r.pass(time.Minute)
				r.equal(r.Status().OK, true)
				sent = r.sent()
				r.equal(len(slices.DeleteFunc(slices.Clone(sent), func(s string) bool { return !strings.HasPrefix(s, "#g: A") })), 1)
				r.contains(strings.Join(sent, "\n"), "bob: A")
				r.receive(dm("bob", "third question"))
				r.pass(time.Minute)
				history := everything(r.model.last())
				r.equal([]int{strings.Count(history, "first question"), strings.Count(history, "second question")}, []int{1, 1})
				r.equal(strings.Index(history, "first question") < strings.Index(history, "second question"), true)
				r.equal(strings.Contains(history, "Miso"), part != "sessions" && part != "messages")
				r.sent()
				r.restart()
				r.pass(time.Minute)
				r.wantSent()
			})
		})
	}
}

func TestHeldMessagesAreAnsweredOnceAnUnreadableDatabaseIsMovedAway(t *testing.T) {
	run(t, sharedAccount, func(r *rig) {
		for _, agent := range []string{"work", "departed"} {
			r.write(store.AgentDB.In("agents/"+agent+"/agent"), strings.Repeat("not a database ", 100))
		}
		r.restart()
		r.receive(dm("bob", "hello"), dm("ann", "hello"))
		r.wantSent("ann: A1")
		r.contains(r.wantBackup(), "work", "departed")

		r.must(os.Remove(store.AgentDB.In(r.Config().Agents.Find("work").Dir)))
		r.reload("")
		r.wantSent("bob: A2")
		r.equal(r.Status().OK, true)
	})
}

func TestADamagedTrailBreaksOnlyWhy(t *testing.T) {
	run(t, "", func(r *rig) {
		path := store.GatewayDB.In(r.Config().Paths.Own())
		r.must(r.Close())
		r.zeroRoot(path, "trail")
		r.start("")
		r.receive(dm("own", "hello"))
		_, err := r.Why(r.Context(), operator.Limit{})
		r.contains(err.Error(), "damaged", "pincer doctor")
		r.receive(dm("own", "again"))
		r.pass(time.Minute)
		r.wantSent("own: A1", "own: A2")
		r.equal(r.Status().OK, true)
		r.contains(r.wantBackup(), "missing from: trail)")

		r.repair(path, store.GatewayDB)
		r.receive(dm("own", "once more"))
		notes, err := r.Why(r.Context(), operator.Limit{})
		r.must(err)
		r.equal(len(notes), 1)
	})
}
