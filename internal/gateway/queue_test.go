package gateway_test

import (
	"errors"
	"fmt"
	"strings"
	"testing"
	"time"

	"pincer/internal/chat"
	"pincer/internal/model"
)

var errOutage = &model.Error{Err: errors.New("500 request-id-7 the-model-key"), Temporary: true}

// askDuringTurn sends two more questions while the first takes ten seconds.
func askDuringTurn(r *rig) {
	r.model.follow(slow(10 * time.Second))
	for _, text := range []string{"first", "second", "third"} {
		r.receive(dm("ann", text))
		r.pass(time.Second)
	}
	r.pass(time.Minute)
}

func TestFollowupGivesEachMessageItsOwnTurn(t *testing.T) {
	run(t, `{ messages: { queue: { mode: "followup" } } }`, func(r *rig) {
		askDuringTurn(r)
		r.wantSent("ann: A1", "ann: A2", "ann: A3")
		_, transcript := r.session("fake:direct:ann")
		r.equal(transcript, []string{"first", "A1", "second", "A2", "third", "A3"})
	})
}

func TestWaitingMessagesShareOneLaterTurn(t *testing.T) {
	for _, mode := range []string{"collect", "steer"} {
		t.Run(mode, func(t *testing.T) {
			run(t, `{ messages: { queue: { byChannel: { fake: "`+mode+`" } } } }`, func(r *rig) {
				askDuringTurn(r)
				r.wantSent("ann: A1", "ann: A2")
				_, transcript := r.session("fake:direct:ann")
				r.equal(transcript, []string{"first", "A1", "second", "third", "A2"})
				r.contains(question(r.model.last()), "second", "third")
			})
		})
	}
}

func TestOnlySteerJoinsTheTurnBeforeItsNextModelCall(t *testing.T) {
	for mode, want := range map[string]int{"steer": 1, "collect": 2} {
		t.Run(mode, func(t *testing.T) {
			run(t, `{ messages: { queue: { mode: "`+mode+`" } } }`, func(r *rig) {
				r.model.follow(failing(func(int, model.Request) error { return errOutage }))
				r.receive(dm("ann", "first"))
				r.receive(dm("ann", "second"))
				r.model.follow(nil)
				r.pass(time.Minute)
				r.equal(len(r.sent()), want)
				r.contains(everything(r.model.last()), "first", "second")
			})
		})
	}
}

func TestInterruptRestartsTheTurnAndForgetsNothing(t *testing.T) {
	run(t, `{ messages: { queue: { mode: "interrupt" } } }`, func(r *rig) {
		askDuringTurn(r)
		r.wantSent("ann: A3")
		r.contains(question(r.model.last()), "first", "second", "third")
	})
}

func TestChatsThatShareASessionAreNeverMergedOrInterrupted(t *testing.T) {
	for _, mode := range []string{"steer", "collect", "interrupt"} {
		t.Run(mode, func(t *testing.T) {
			run(t, `{ session: { dmScope: "main" }, messages: { queue: { mode: "`+mode+`" } } }`, func(r *rig) {
				r.model.follow(slow(10 * time.Second))
				for _, sender := range []string{"ann", "bob", "cat"} {
					r.receive(dm(sender, "from "+sender))
				}
				r.pass(time.Minute)
				r.wantSent("ann: A1", "bob: A2", "cat: A3")
				r.lacks(question(r.model.calls()[1]), "from cat")
			})
		})
	}
}

func TestAnyNumberOfMessagesWaitsAndArrivesInOrder(t *testing.T) {
	run(t, `{ messages: { queue: { cap: 2, drop: "old" } } }`, func(r *rig) {
		r.model.follow(slow(time.Second))
		var batch []chat.Inbound
		var want []string
		for i := range 500 {
			want = append(want, fmt.Sprint("question ", i))
			batch = append(batch, dm("ann", want[i]))
		}
		r.receive(batch...)
		r.pass(time.Hour)
		_, transcript := r.session("fake:direct:ann")
		var got []string
		for _, text := range transcript {
			if strings.HasPrefix(text, "question") {
				got = append(got, text)
			}
		}
		r.equal(got, want)
	})
}

func TestDebounceCatchesABurst(t *testing.T) {
	run(t, `{ messages: { inbound: { debounceMs: 2000 }, queue: { mode: "followup" } } }`, func(r *rig) {
		r.receive(dm("ann", "one"))
		r.pass(1500 * time.Millisecond)
		r.receive(dm("ann", "two"))
		r.pass(1999 * time.Millisecond)
		r.wantSent()
		r.pass(time.Millisecond)
		r.wantSent("ann: A1")
		r.contains(question(r.model.last()), "one", "two")
	})
}

func TestRedeliveryIsAnsweredOnceAndEqualTextTwice(t *testing.T) {
	run(t, "", func(r *rig) {
		msg := dm("ann", "Done.")
		msg.EventID = "same"
		r.receive(msg)
		r.restart()
		r.receive(msg)
		r.wantSent("ann: A1")
		r.receive(dm("ann", "Done."))
		r.wantSent("ann: A2")
	})
}

func TestShutdownFinishesAShortTurnAndLeavesALongOneForTheNextStart(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(slow(2 * time.Second))
		r.receive(dm("ann", "short"))
		r.model.follow(slow(time.Hour))
		r.receive(dm("bob", "long"))
		r.must(r.Close())
		r.wantSent("ann: A1")
		r.model.follow(nil)
		r.start("")
		r.wantSent("bob: A3")
	})
}

func TestStopEndsAHungTurnAtOnceAndOtherChatsNeverWait(t *testing.T) {
	for _, stop := range []string{"/stop", "Stop!", "停止"} {
		t.Run(stop, func(t *testing.T) {
			run(t, "", func(r *rig) {
				r.model.follow(slow(time.Hour))
				r.receive(dm("ann", "hangs"))
				r.receive(dm("ann", "waits"))
				r.model.follow(nil)
				r.receive(dm("bob", "meanwhile"))
				r.receive(dm("ann", stop))
				r.receive(dm("ann", "next"))
				r.pass(2 * time.Hour)
				r.wantSent("bob: A2", "ann: ⚙️ Agent was aborted.", "ann: A3")
				_, transcript := r.session("fake:direct:ann")
				r.equal(transcript, []string{"hangs", "waits", "next", "A3"})
			})
		})
	}
}

func TestStopWithNothingRunning(t *testing.T) {
	run(t, "", func(r *rig) {
		r.receive(dm("ann", "/stop"))
		r.receive(dm("ann", "stop"))
		r.wantSent("ann: ⚙️ Nothing is running.", "ann: A1")
	})
}

func TestStopLeavesAnotherChatsTurnAlone(t *testing.T) {
	run(t, `{ session: { dmScope: "main" } }`, func(r *rig) {
		r.model.follow(slow(time.Minute))
		r.receive(dm("own", "mine"))
		r.receive(dm("bob", "/stop"))
		r.pass(time.Minute)
		r.wantSent("bob: ⚙️ Nothing is running.", "own: A1")
	})
}

func TestModelCallsAreLimitedAcrossChats(t *testing.T) {
	run(t, `{ agents: { defaults: { maxConcurrent: 2 } } }`, func(r *rig) {
		r.model.follow(slow(time.Second))
		r.receive(dm("a", "1"), dm("b", "2"), dm("c", "3"), dm("d", "4"), dm("e", "5"))
		for _, want := range []int{2, 4, 5} {
			r.equal(len(r.model.calls()), want)
			r.pass(time.Second)
		}
		r.equal(len(r.sent()), 5)
	})
}
