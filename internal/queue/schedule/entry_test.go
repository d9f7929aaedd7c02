package schedule

import (
	"errors"
	"strings"
	"testing"
	"time"

	"pincer/internal/chat"
	"pincer/internal/route"
	"pincer/internal/store"
)

const noHeartbeat = `{agents: {defaults: {heartbeat: {every: "0m"}}}}`

func TestOneOffSurvivesARestartAndIsRemovedOnceQueued(t *testing.T) {
	inRig(t, "", func(r *rig) {
		job := r.add(Timing{At: "20m"}, Entry{Isolated: true, Trust: chat.Local, Thinking: "LOW", Delivery: &route.Destination{Target: "tg:222"}})
		r.restartAfter(time.Minute)
		r.pass(time.Hour)
		run := r.wantRuns("20m")[0]
		want(r.t, "session", run.Session, "cron:"+job.ID)
		want(r.t, "fresh", run.Fresh, true)
		want(r.t, "trust", run.Trust, chat.Local)
		want(r.t, "thinking", run.Thinking, "low")
		want(r.t, "chat", run.To.Chat, "222")
		want(r.t, "message", strings.HasSuffix(run.Text, "\n\nwater the plants"), true)
		r.restartAfter(0)
		want(r.t, "jobs", len(r.list()), 0)
	})
}

func TestFiringsMissedWhileDownRunOnce(t *testing.T) {
	for _, timing := range []Timing{{Every: "1h"}, {Cron: "0 * * * *"}} {
		inRig(t, "", func(r *rig) {
			r.add(timing, Entry{})
			r.restartAfter(10*time.Hour + 30*time.Minute)
			r.pass(100 * time.Minute)
			r.wantRuns("10h30m", "11h", "12h")
		})
	}
}

func TestCrashAfterQueueingRepeatsTheSameEvent(t *testing.T) {
	inRig(t, "", func(r *rig) {
		before := r.add(Timing{Every: "1h"}, Entry{})
		r.pass(time.Hour)
		must(r.t, r.db.Write(before.put))
		r.restartAfter(time.Minute)
		r.pass(time.Hour)
		runs := r.wantRuns("1h", "1h1m", "2h")
		want(r.t, "the repeat's event", runs[1].Event, runs[0].Event)
		want(r.t, "the next event is new", runs[2].Event != runs[0].Event, true)
	})
}

func TestWakingFromSleepFiresWithinAMinute(t *testing.T) {
	inRig(t, "", func(r *rig) {
		r.add(Timing{Cron: "0 9 * * *"}, Entry{})
		r.pass(time.Second)
		r.skew.Store(int64(3*day + 10*time.Hour))
		r.pass(time.Hour)
		r.wantRuns("1m")
	})
}

func TestClockSetBack(t *testing.T) {
	for name, c := range map[string]struct {
		timing Timing
		by     time.Duration
		runs   []string
	}{
		"a time of day is not repeated": {Timing{Cron: "0 1 * * *"}, time.Hour, nil},
		"an interval carries on":        {Timing{Every: "1h"}, 2 * time.Hour, []string{"2h", "3h"}},
		"a wrong date stalls nothing":   {Timing{Cron: "0 1,3 * * *"}, 365 * day, []string{"3h"}},
	} {
		t.Run(name, func(t *testing.T) {
			inRig(t, "", func(r *rig) {
				r.add(c.timing, Entry{})
				r.pass(70 * time.Minute)
				r.wantRuns("1h")
				r.skew.Store(-int64(c.by))
				r.pass(2 * time.Hour)
				r.wantRuns(c.runs...)
			})
		})
	}
}

func TestDateCorrectedAfterBootFiresNothingEarly(t *testing.T) {
	inRig(t, "", func(r *rig) {
		r.add(Timing{Cron: "0 9 * * *"}, Entry{})
		r.skew.Store(-int64(365 * day))
		r.restartAfter(0)
		r.pass(5 * time.Minute)
		r.skew.Store(0)
		r.pass(10 * time.Hour)
		r.wantRuns("9h")
	})
}

func TestSlowJobDoesNotPileUpAndItsErrorIsKept(t *testing.T) {
	inRig(t, "", func(r *rig) {
		r.set(func(w *world) { w.takes, w.failure = 25*time.Minute, errors.New("no quota") })
		r.add(Timing{Every: "10m"}, Entry{})
		r.pass(45 * time.Minute)
		r.wantRuns("10m", "40m")
		r.set(func(w *world) { w.takes, w.failure = 0, nil })
		r.restartAfter(0)
		want(r.t, "error", r.list()[0].LastError, "no quota")
		want(r.t, "last run", r.list()[0].LastRun.Sub(r.began), 10*time.Minute)
		r.pass(5 * time.Minute)
		want(r.t, "error after a good run", r.list()[0].LastError, "")
	})
}

func TestJobWaitsForItsOwnChannel(t *testing.T) {
	inRig(t, "", func(r *rig) {
		r.add(Timing{At: "10m"}, Entry{Delivery: &route.Destination{Channel: "telegram", Target: "5550100123"}})
		r.configure(`{channels: {telegram: {enabled: false}}}`)
		r.pass(time.Hour)
		r.wantRuns()
		wantError(r.t, errors.New(r.list()[0].LastError), "telegram")
		r.configure("")
		want(r.t, "chat", r.wantRuns("1h")[0].To.Chat, "5550100123")
	})
}

func TestOneOffThatCannotBeQueuedIsTriedAgain(t *testing.T) {
	inRig(t, "", func(r *rig) {
		r.set(func(w *world) { w.refusal = errors.New("disk full") })
		r.add(Timing{At: "10m"}, Entry{})
		r.pass(14 * time.Minute)
		r.set(func(w *world) { w.refusal = nil })
		r.pass(time.Hour)
		r.wantRuns("17m")
	})
}

func TestSwitchedOffJobsDoNotFire(t *testing.T) {
	inRig(t, `{cron: {enabled: false}}`, func(r *rig) {
		id := r.add(Timing{Every: "1h"}, Entry{}).ID
		r.pass(2 * time.Hour)
		_, err := r.Enable(id, false)
		must(r.t, err)
		r.configure("")
		r.restartAfter(30 * time.Minute)
		_, err = r.RunNow(r.t.Context(), id)
		must(r.t, err)
		r.wantRuns("2h30m")
		_, err = r.Enable(id, true)
		must(r.t, err)
		r.pass(time.Hour)
		_, err = r.Remove(id)
		must(r.t, err)
		r.restartAfter(day)
		r.wantRuns("3h")
	})
}

func TestNothingToScheduleMeansNoWakeUps(t *testing.T) {
	inRig(t, noHeartbeat, func(r *rig) {
		r.add(Timing{At: "1m"}, Entry{})
		r.pass(time.Hour)
		looks := r.looks.Load()
		r.pass(30 * day)
		want(r.t, "readings of the clock", r.looks.Load(), looks)
	})
}

func TestImportedJobComesOnlyOnce(t *testing.T) {
	inRig(t, "", func(r *rig) {
		job := Entry{ID: "ABC-1", Enabled: true, Message: "hello", When: When{At: r.began.Add(time.Minute)}}
		for _, first := range []bool{true, false, false} {
			added, err := r.Import(job)
			must(r.t, err)
			want(r.t, "added", added, first)
			r.pass(40 * time.Second)
			r.restartAfter(0)
		}
		r.wantRuns("1m")
	})
}

func TestBadJobsAreRefusedWithTheReason(t *testing.T) {
	soon, hello := Timing{At: "5m"}, Entry{Message: "hello"}
	inRig(t, "", func(r *rig) {
		for _, c := range []struct {
			draft  Draft
			reason string
		}{
			{Draft{hello, Timing{}}, "exactly one"},
			{Draft{hello, Timing{At: "5m", Cron: "* * * * *"}}, "exactly one"},
			{Draft{hello, Timing{Every: "5m", Cron: "* * * * *"}}, "exactly one"},
			{Draft{hello, Timing{At: "tomorrow"}}, "is not a time"},
			{Draft{hello, Timing{At: "1999-12-31 09:00"}}, "has passed"},
			{Draft{hello, Timing{Every: "59s"}}, "once a minute"},
			{Draft{hello, Timing{Cron: "*/5 * * * * *"}}, "once a minute"},
			{Draft{hello, Timing{Cron: "@every 1s"}}, "only the fields"},
			{Draft{hello, Timing{Cron: "TZ=UTC 0 9 * * *"}}, "only the fields"},
			{Draft{hello, Timing{Cron: "0 25 * * *"}}, "not a cron expression"},
			{Draft{hello, Timing{Cron: "0 0 30 2 *", Zone: "Europe/Warsaw"}}, "matches no date"},
			{Draft{hello, Timing{Cron: "0 9 * * *", Zone: "Mars/Base"}}, "not a time zone"},
			{Draft{Entry{Message: " "}, soon}, "empty"},
			{Draft{Entry{Message: strings.Repeat("x", maxMessage+1)}, soon}, "limit"},
			{Draft{Entry{Message: "hello", Agent: "ghost"}, soon}, "no agent"},
			{Draft{Entry{Message: "hello", Model: "nobody/none"}, soon}, "no provider"},
			{Draft{Entry{Message: "hello", Thinking: "hard"}, soon}, "thinking level"},
			{Draft{Entry{Message: "hello", Delivery: &route.Destination{Target: "5550100123"}}, soon}, "no channel"},
			{Draft{Entry{Message: "hello", Delivery: &route.Destination{Channel: "slack"}}, soon}, "not set up"},
		} {
			_, err := r.Add(c.draft)
			wantError(r.t, err, c.reason)
		}
		stored, err := store.Get(r.db, entryRecords.All)
		must(r.t, err)
		want(r.t, "jobs stored", len(stored), 0)
	})
}
