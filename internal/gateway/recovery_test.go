package gateway_test

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/deliver"
	"pincer/internal/model"
)

func (r *rig) deliveries() []deliver.Undelivered {
	listed, err := r.Deliveries(r.Context(), struct{}{})
	r.must(err)
	return listed
}

func TestAMessageThatCrashesItsTurnFailsAlone(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(failing(func(_ int, req model.Request) error {
			if strings.HasSuffix(question(req), "poison") {
				panic("a bug")
			}
			return nil
		}))
		r.receive(dm("ann", "poison"))
		r.restart()
		r.receive(dm("ann", "hello"))
		r.wantSent("ann: "+apology, "ann: A2")
		r.contains(r.log.String(), "a bug")
	})
}

func TestAReplyThatCrashesItsAdapterFailsAlone(t *testing.T) {
	run(t, "", func(r *rig) {
		r.platform.refusing(func(msg chat.Outbound) error {
			if msg.Text == "A1" {
				panic("a bug")
			}
			return nil
		})
		r.receive(dm("ann", "one"))
		r.receive(dm("ann", "two"))
		r.wantSent("ann: A2")
		r.equal(r.deliveries()[0].State, deliver.Failed)
	})
}

func TestAMessageWithAnImpossibleDateDoesNotBlockItsAccount(t *testing.T) {
	run(t, "", func(r *rig) {
		msg := dm("ann", "hello")
		msg.Time = time.Unix(time.Now().UnixMilli(), 0)
		r.receive(msg)
		r.wantSent("ann: A1")
	})
}

func TestUnsentRepliesOfSeveralAgentsKeepTheirOrderThroughARestart(t *testing.T) {
	run(t, `{ `+twoAgents+`, broadcast: { strategy: "sequential", "fake:ann": ["second", "main"] } }`, func(r *rig) {
		r.model.follow(slow(time.Second))
		r.platform.refusing(refusePart("A", &channel.Error{Kind: channel.Offline}))
		for range 2 {
			r.receive(dm("ann", "hello"))
			r.pass(time.Minute)
		}
		r.platform.refusing(nil)
		r.restart()
		r.wantSent("ann: A1", "ann: A2", "ann: A3", "ann: A4")
	})
}

func TestADatabaseWithTwoNamesSendsItsRepliesOnce(t *testing.T) {
	run(t, "", func(r *rig) {
		r.platform.refusing(refusePart("A", &channel.Error{Kind: channel.Offline}))
		r.receive(dm("ann", "hello"))
		r.must(r.Close())
		alias := filepath.Join(r.source.Paths.State, "alias")
		if err := os.Symlink(r.Config().Agents.Find("main").Dir, alias); err != nil {
			r.Skip(err)
		}
		r.platform.refusing(nil)
		r.start(fmt.Sprintf(`{ agents: { list: [{ id: "main", agentDir: %q }] } }`, alias))
		r.wantSent("ann: A1")
	})
}

func TestAFileWaitsForItsAccountToConnectAfterARestart(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(slow(time.Minute))
		r.receive(with(dm("ann", "sum this up"), chat.Document, "notes.txt", []byte("first line")))
		r.must(r.Close())
		r.platform.dialTime, r.platform.connectedAt = 3*time.Second, time.Now().Add(time.Hour)
		r.start("")
		r.pass(3 * time.Second)
		r.equal(len(r.model.calls()), 2)
		r.contains(question(r.model.last()), "first line")
	})
}

func TestGroupContextCountsTowardsTheSizeOfAMergedTurn(t *testing.T) {
	run(t, "", func(r *rig) {
		chatter := strings.Repeat("x", 40<<10)
		r.receive(inGroup("bob", chatter), inGroup("ann", "@bot one"), inGroup("bob", chatter), inGroup("ann", "@bot two"))
		r.pass(time.Minute)
		r.wantSent("#g: A1", "#g: A2")
	})
}

func TestAFailedReplyIsDroppedAfterThirtyDaysAndAWaitingOneNever(t *testing.T) {
	run(t, `{ agents: { defaults: { heartbeat: { every: "0m" } } } }`, func(r *rig) {
		r.platform.refusing(refusePart("A1", &channel.Error{Kind: channel.Permanent}))
		r.receive(dm("ann", "hello"))
		r.platform.refusing(refusePart("A2", &channel.Error{Kind: channel.Offline}))
		r.receive(dm("bob", "hello"))
		r.pass(29 * 24 * time.Hour)
		r.equal(len(r.deliveries()), 2)
		r.pass(2 * 24 * time.Hour)
		left := r.deliveries()
		r.equal([]any{len(left), left[0].Text}, []any{1, "A2"})
		r.contains(r.log.String(), "failed replies were dropped")
	})
}

func TestABacklogOfManySessionsBeginsAFewHundredTurnsAtATime(t *testing.T) {
	run(t, `{ agents: { defaults: { maxConcurrent: 4 } } }`, func(r *rig) {
		r.model.follow(slow(time.Second))
		backlog := make([]chat.Inbound, 270)
		for i := range backlog {
			backlog[i] = dm(fmt.Sprint("guest", i), "hello")
		}
		r.receive(backlog...)
		r.equal(r.platform.takeTyping(), 260)
		r.pass(2 * time.Minute)
		r.equal(len(r.sent()), len(backlog))
	})
}

func TestAModelThatNeverStopsIsCutOff(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(func(ctx context.Context, _ int, _ model.Request, stream func(model.Delta)) (model.Response, error) {
			for ctx.Err() == nil {
				stream(model.Delta{Text: strings.Repeat("again ", 100_000)})
			}
			return model.Response{}, ctx.Err()
		})
		r.receive(dm("ann", "hello"))
		r.wantSent("ann: " + apology)
		r.contains(r.log.String(), "over 4 MiB")
	})
}
