package schedule

import (
	"errors"
	"strings"
	"testing"
	"time"

	"pincer/internal/chat"
	"pincer/internal/store"
)

func withHeartbeat(t *testing.T, keys string, test func(r *rig)) {
	inRig(t, `{agents: {defaults: {heartbeat: {`+keys+`}}}}`, func(r *rig) {
		r.set(func(w *world) { w.checks = "- check the mail" })
		test(r)
	})
}

func TestHeartbeatRunsOnlyWithAChecklist(t *testing.T) {
	inRig(t, "", func(r *rig) {
		r.pass(day)
		r.wantRuns()
		r.set(func(w *world) { w.checks = "- check the mail" })
		r.pass(time.Hour)
		runs := r.wantRuns("24h30m", "25h")
		want(r.t, "prompt", strings.Contains(runs[0].Text, "HEARTBEAT_OK") && strings.HasSuffix(runs[0].Text, "- check the mail"), true)
		want(r.t, "an owner's heartbeat in the main session", runs[0].Source == store.FromHeartbeat && runs[0].Trust == chat.Owner && runs[0].Session == "", true)
		want(r.t, "events differ", runs[0].Event != runs[1].Event, true)
	})
}

func TestWhomAHeartbeatReaches(t *testing.T) {
	const nobody, noRun = "nobody", "no run"
	for keys, reached := range map[string]string{
		``:                                     "111",
		`target: "owner"`:                      "111",
		`target: "last", to: "222"`:            "111",
		`target: "telegram"`:                   "111",
		`target: "telegram", to: 222`:          "222",
		`target: "none"`:                       nobody,
		`target: "whatsapp", to: "222"`:        nobody,
		`accountId: "sales"`:                   nobody,
		`directPolicy: "block"`:                nobody,
		`target: "telegram", to: "-100500"`:    noRun,
		`target: "telegram", to: "@crab_news"`: noRun,
	} {
		withHeartbeat(t, keys, func(r *rig) {
			r.pass(30 * time.Minute)
			if reached == noRun {
				r.wantRuns()
			} else if to := r.wantRuns("30m")[0].To; to == nil {
				want(r.t, keys, nobody, reached)
			} else {
				want(r.t, keys, to.Chat, reached)
			}
		})
	}
}

func TestIsolatedHeartbeatWithoutAnOwnerReachesNobody(t *testing.T) {
	withHeartbeat(t, `target: "last", isolatedSession: true, prompt: "Look around."`, func(r *rig) {
		r.set(func(w *world) { w.owner = nil })
		r.pass(30 * time.Minute)
		run := r.wantRuns("30m")[0]
		want(r.t, "chat", run.To, nil)
		want(r.t, "a fresh session of its own", run.Fresh && run.Session == "main:heartbeat", true)
		want(r.t, "prompt", strings.HasPrefix(run.Text, "Look around."), true)
	})
}

func TestFailingHeartbeatsBackOffAcrossRestarts(t *testing.T) {
	withHeartbeat(t, `every: "1h"`, func(r *rig) {
		r.set(func(w *world) { w.failure = errors.New("401") })
		r.pass(4 * time.Hour)
		r.restartAfter(0)
		r.pass(16 * time.Hour)
		r.set(func(w *world) { w.failure = nil })
		r.pass(6 * time.Hour)
		r.wantRuns("1h", "3h", "7h", "13h", "19h", "25h", "26h")
	})
}

func TestFrequentRestartsDoNotPutAHeartbeatOff(t *testing.T) {
	withHeartbeat(t, ``, func(r *rig) {
		for range 3 {
			r.pass(25 * time.Minute)
			r.restartAfter(0)
		}
		r.restartAfter(10 * time.Hour)
		r.wantRuns("30m", "1h", "11h15m")
	})
}

func TestHeartbeatsDoNotPileUpBehindASlowOne(t *testing.T) {
	withHeartbeat(t, ``, func(r *rig) {
		r.set(func(w *world) { w.takes = 2 * time.Hour })
		r.pass(4 * time.Hour)
		r.wantRuns("30m", "3h")
	})
}

func TestHeartbeatWaitsForItsActiveHours(t *testing.T) {
	// These are 13:00 to 17:00 UTC.
	withHeartbeat(t, `every: "3h", activeHours: {start: "22:00", end: "02:00", timezone: "Asia/Tokyo"}`, func(r *rig) {
		r.pass(38 * time.Hour)
		r.wantRuns("13h", "16h", "37h")
	})
}

func TestReloadChangesTheHeartbeatAtOnce(t *testing.T) {
	withHeartbeat(t, `every: "1d"`, func(r *rig) {
		r.pass(time.Minute)
		r.configure(`{agents: {defaults: {heartbeat: {every: 5}}}}`)
		r.pass(10 * time.Minute)
		r.configure(noHeartbeat)
		r.pass(day)
		r.wantRuns("5m", "10m")
	})
}
