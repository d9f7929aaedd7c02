package gateway_test

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pincer/internal/agent"
	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/intake"
	"pincer/internal/model"
	"pincer/internal/operator/view"
	"pincer/internal/queue/schedule"
	"pincer/internal/store"
)

// entry returns the only cron entry.
func (r *rig) entry() schedule.Entry {
	entries, err := r.Scheduler.Entries()
	r.must(err)
	r.equal(len(entries), 1)
	return entries[0]
}

// inAgent runs write on the database of the agent "main", while no gateway has it open.
func (r *rig) inAgent(write func(*store.Tx) error) {
	db, err := store.Open(store.AgentDB.In(r.Config().Agents.Find("main").Dir), store.AgentDB)
	r.must(err)
	r.must(errors.Join(db.Write(write), db.Close()))
}

func (r *rig) addHourlyEntry() schedule.Entry {
	entry, err := r.Scheduler.Add(schedule.Draft{Entry: schedule.Entry{Enabled: true, Isolated: true, Message: "report"}, Timing: schedule.Timing{Every: "1h"}})
	r.must(err)
	return entry
}

func TestACronRunThatARestartCutsShortIsRecordedAndNotOverlapped(t *testing.T) {
	run(t, `{ agents: { defaults: { timeoutSeconds: 36000 } } }`, func(r *rig) {
		r.addHourlyEntry()
		r.model.follow(slow(90 * time.Minute))
		r.pass(time.Hour)
		began := time.Now()
		r.pass(time.Minute)
		r.restart()
		r.pass(time.Hour + time.Minute)
		r.contains(r.log.String(), "its last run has not ended")
		r.equal(r.entry().LastRun.IsZero(), true)

		r.pass(30 * time.Minute)
		r.restart()
		r.equal([]any{r.entry().LastRun.Equal(began), r.entry().LastError, len(r.model.calls())}, []any{true, "", 2})
	})
}

func TestAResultThatACrashKeptFromTheSchedulerReachesItAtTheNextStart(t *testing.T) {
	run(t, "", func(r *rig) {
		entry := r.addHourlyEntry()
		r.must(r.Close())
		r.inAgent(func(tx *store.Tx) error {
			return tx.AddResult(store.Result{Event: "cut short", Source: store.FromCron, Schedule: entry.ID, Began: time.Now(), Error: "no quota"})
		})
		r.start("")
		r.equal(r.entry().LastError, "no quota")
		r.pass(time.Hour + time.Minute)
		r.equal([]any{r.entry().LastError, len(r.model.calls())}, []any{"", 1})
	})
}

func TestCallsThatAreCutShortCountTowardsUsageAndBudgets(t *testing.T) {
	run(t, `{ messages: { queue: { mode: "interrupt" } } }`, func(r *rig) {
		r.model.follow(slow(10 * time.Second))
		for i := range 5 {
			r.receive(dm("ann", fmt.Sprint("question ", i)))
			r.pass(time.Second)
		}
		r.pass(time.Minute)
		r.wantSent("ann: A5")
		rows, err := view.SumUsage(r.Config().Agents.All, 1, nil)
		r.must(err)
		r.equal(rows[0].Calls, 5)

		// The one call that ended took 110 tokens.
		r.reload(`{ agents: { defaults: { limits: { guestDailyTokens: 120 } } } }`)
		r.receive(dm("ann", "one more"))
		r.contains(r.sent()[0], "usage limit")
	})
}

func TestACallThatIsRefusedCostsNothing(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(failing(func(int, model.Request) error { return errOutage }))
		r.receive(dm("ann", "hello"))
		r.pass(time.Hour)
		rows, err := view.SumUsage(r.Config().Agents.All, 1, nil)
		r.must(err)
		r.equal(len(rows), 0)
	})
}

// rebindings each give the chat of "ann" another session.
var rebindings = map[string]string{
	"another agent":     `{ ` + twoAgents + `, bindings: [{ agentId: "second", match: { channel: "fake" } }] }`,
	"another session":   `{ session: { dmScope: "per-peer" } }`,
	"the agent is gone": `{ agents: { list: [{ id: "second" }] } }`,
}

func TestAChatsAnswersKeepTheirOrderWhenItsBindingChanges(t *testing.T) {
	for name, overlay := range rebindings {
		t.Run(name, func(t *testing.T) {
			run(t, "", func(r *rig) {
				r.model.follow(slow(time.Minute))
				r.receive(dm("ann", "old"))
				r.reload(overlay)
				r.model.follow(nil)
				r.receive(dm("ann", "new"), dm("bob", "meanwhile"))
				r.wantSent("bob: A2")
				r.pass(time.Hour)
				r.wantSent("ann: A1", "ann: A3")
			})
		})
	}
}

func TestAChatsOrderAcrossSessionsSurvivesARestart(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(slow(time.Minute))
		r.receive(dm("ann", "old"))
		r.reload(rebindings["another agent"])
		r.receive(dm("ann", "new"))
		r.restart()
		r.model.follow(nil)
		r.pass(time.Hour)
		r.wantSent("ann: A2", "ann: A3")
		r.contains(question(r.model.last()), "new")
	})
}

func TestStopFindsAChatsTurnAfterItsBindingChanges(t *testing.T) {
	for name, overlay := range rebindings {
		t.Run(name, func(t *testing.T) {
			run(t, "", func(r *rig) {
				r.model.follow(slow(time.Minute))
				r.receive(dm("ann", "old"))
				r.reload(overlay)
				r.model.follow(nil)
				r.receive(dm("ann", "/stop"))
				r.receive(dm("ann", "new"))
				r.wantSent("ann: ⚙️ Agent was aborted.", "ann: A2")
				r.pass(time.Hour)
				r.wantSent()
			})
		})
	}
}

func TestNothingIsWrittenToADatabaseThatHasBeenRemoved(t *testing.T) {
	for name, whileRemoved := range map[string]string{"the agent leaves and returns": `{ agents: { list: [{ id: "other" }] } }`, "the agent stays": `{}`} {
		t.Run(name, func(t *testing.T) {
			run(t, "", func(r *rig) {
				r.receive(dm("ann", "erased"))
				home := filepath.Dir(r.Config().Agents.Find("main").Dir)
				r.reload(whileRemoved)
				r.must(os.RemoveAll(home))
				r.pass(2 * time.Hour)
				if _, err := os.Stat(home); err == nil {
					r.Fatal("the folder came back with nothing to store")
				}
				r.reload(`{}`)
				r.receive(dm("ann", "kept"))
				r.lacks(everything(r.model.last()), "erased")
				r.restart()
				_, transcript := r.session("fake:direct:ann")
				r.equal(transcript, []string{"kept", "A2"})
			})
		})
	}
}

func TestAQueuedCommandThatNothingClaimsLeavesTheSessionAlone(t *testing.T) {
	run(t, "", func(r *rig) {
		r.receive(dm("ann", "earlier"))
		r.must(r.Close())
		msg := dm("ann", "")
		r.inAgent(func(tx *store.Tx) error {
			return tx.Enqueue(&store.Job{
				Event: "e", SessionKey: "agent:main:fake:direct:ann", Source: store.FromChat, Command: "archive", Message: msg,
				Audience: chat.Audience{To: msg.Origin},
			})
		})
		r.start("")
		r.contains(r.sent()[1], "no command /archive")
		_, transcript := r.session("fake:direct:ann")
		r.equal(transcript, []string{"earlier", "A1"})
	})
}

func TestAReloadThatFailsChangesNothing(t *testing.T) {
	run(t, "", func(r *rig) {
		adopted := 0
		r.OnReload(func(*config.Config) { adopted++ })
		before := r.Config()
		r.write("elsewhere/pincer-agent.sqlite", "This is not a database, and it is long enough to be read as one.")
		err := r.Reload(r.load(`{
			agents: { list: [{ id: "main", model: "test/new" }, { id: "broken", agentDir: "~/elsewhere" }] },
			channels: { fake: { server: "elsewhere" } },
		}`))
		r.contains(fmt.Sprint(err), "pincer-agent.sqlite")
		r.receive(dm("ann", "hello"))
		r.equal([]any{r.Config() == before, adopted, r.platform.runs, r.model.last().Model.ID}, []any{true, 0, 1, "one"})
	})
}

func TestMessagesThatWaitedForAnotherSessionShareATurn(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(slow(time.Minute))
		r.receive(dm("ann", "old"))
		r.reload(rebindings["another agent"])
		r.receive(dm("ann", "one"), dm("ann", "two"), dm("ann", "three"))
		r.pass(time.Hour)
		r.wantSent("ann: A1", "ann: A2")
	})
}

func TestAResetDoesNotOvertakeAMessageThatWaitsForAPause(t *testing.T) {
	run(t, `{ messages: { inbound: { debounceMs: 2000 } } }`, func(r *rig) {
		r.receive(dm("own", "earlier"))
		_, err := r.Ask(r.Context(), intake.Question{Text: "/new"})
		r.must(err)
		r.pass(time.Minute)
		_, transcript := r.session("main")
		r.equal([]int{len(r.sent()), len(transcript)}, []int{1, 0})
	})
}

func TestTheJobsOfARemovedAgentHoldUpNoChatAndCanBeStopped(t *testing.T) {
	const bound = `{ messages: { queue: { mode: "followup" } }, ` + twoAgents + `, bindings: [{ agentId: "second", match: { channel: "fake" } }] }`
	for _, ending := range []string{"/stop", "its folder is removed"} {
		t.Run(ending, func(t *testing.T) {
			run(t, bound, func(r *rig) {
				home := r.Config().Agents.Find("second").Dir
				r.model.follow(slow(time.Minute))
				r.receive(dm("ann", "running"), dm("ann", "left behind"))
				r.reload(`{}`)
				r.model.follow(nil)
				r.receive(dm("ann", "new"))
				r.pass(time.Hour)
				r.wantSent("ann: A1", "ann: A2")
				if ending == "/stop" {
					r.receive(dm("ann", "/stop"))
					r.wantSent("ann: ⚙️ Agent was aborted.")
				} else {
					r.must(os.RemoveAll(home))
				}
				r.reload(`{ ` + twoAgents + ` }`)
				r.receive(dm("ann", "last"))
				r.pass(time.Hour)
				r.wantSent("ann: A3")
			})
		})
	}
}

func TestAReplyInADatabaseThatIsReplacedByItsCopyIsSentOnce(t *testing.T) {
	run(t, "", func(r *rig) {
		r.platform.refusing(refusePart("A1", &channel.Error{RetryAfter: time.Hour}))
		r.receive(dm("ann", "hello"))
		home := r.Config().Agents.Find("main").Dir
		r.must(os.Mkdir(home+"-copy", 0o700))
		r.must(store.Snapshot(store.AgentDB.In(home), store.AgentDB.In(home+"-copy")))
		r.must(errors.Join(os.RemoveAll(home), os.Rename(home+"-copy", home)))
		r.platform.refusing(nil)
		r.pass(2 * time.Hour)
		r.restart()
		r.wantSent("ann: A1")
	})
}

func TestTheOperatorIsNotLeftWaitingForAJobWhoseDatabaseIsRemoved(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(failing(func(int, model.Request) error { return os.RemoveAll(r.Config().Agents.Find("main").Dir) }))
		_, err := r.Ask(r.Context(), intake.Question{Text: "hello"})
		r.equal(errors.Is(err, agent.ErrStopped), true)
	})
}
