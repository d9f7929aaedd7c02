package gateway_test

import (
	"fmt"
	"slices"
	"testing"
	"time"

	"pincer/internal/intake"
	"pincer/internal/operator"
	"pincer/internal/queue/schedule"
	"pincer/internal/route"
)

func TestMutingWithholdsTheRunningTurnsAnswerAndSkipsTheWaitingOne(t *testing.T) {
	run(t, `{ messages: { queue: { mode: "followup" } } }`, func(r *rig) {
		r.model.follow(slow(time.Minute))
		r.receive(dm("own", "running"))
		r.receive(dm("own", "waiting"))
		r.receive(dm("own", "/send off"))
		r.platform.takeGestures()
		r.pass(time.Hour)
		r.wantSent("own: ⚙️ Send policy set to off.")
		r.equal([]int{len(r.model.calls()), r.platform.takeTyping(), len(r.deliveries())}, []int{1, 0, 0})
		_, transcript := r.session("main")
		r.equal(transcript, []string{"running", "A1", "waiting"})
		notes, err := r.Trail.Recent()
		r.must(err)
		r.contains(fmt.Sprint(notes[0].Steps), "withheld", "/send")
	})
}

func TestNoSenderGetsPastAMutedChat(t *testing.T) {
	const otherAgent = twoAgents + `, bindings: [{ agentId: "second", match: { channel: "fake", peer: { kind: "group", id: "#g" } } }]`
	for name, c := range map[string]struct{ overlay, command, key string }{
		"sendPolicy":                     {`session: { sendPolicy: { rules: [{ action: "deny", match: { chatType: "group" } }] } }`, "", "session.sendPolicy"},
		"/send":                          {``, "/send off", "/send"},
		"/send in another agent's store": {otherAgent, "/send off", "/send"},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, "{"+c.overlay+"}", func(r *rig) {
				if c.command != "" {
					r.receive(inGroup("own", c.command))
					r.sent()
				}
				group := route.Destination{Target: "fake:#g"}
				r.model.follow(calling(`message {"target": "#g", "message": "psst"}`))
				r.receive(dm("own", "tell the group"))
				r.contains(toolResults(r.model.last())[0], "Error: ", c.key)
				r.model.follow(nil)

				for _, dryRun := range []bool{true, false} {
					_, err := r.Send(r.Context(), operator.Sending{To: group, Text: "psst", DryRun: dryRun})
					r.contains(fmt.Sprint(err), c.key)
				}
				_, err := r.Ask(r.Context(), intake.Question{Text: "say hi", DeliverTo: &group})
				r.contains(fmt.Sprint(err), c.key)

				_, err = r.Scheduler.Add(schedule.Draft{Entry: schedule.Entry{Enabled: true, Message: "greet", Delivery: &group}, Timing: schedule.Timing{Every: "1h"}})
				r.must(err)
				r.pass(61 * time.Minute)
				r.contains(r.entry().LastError, c.key)
				r.wantSent("own: A2")
			})
		})
	}
}

func TestAPairingCodeObeysTheSendPolicy(t *testing.T) {
	run(t, `{ session: { sendPolicy: { default: "deny" } }, channels: { fake: { dmPolicy: "pairing", allowFrom: ["own"] } } }`, func(r *rig) {
		r.receive(dm("stranger", "hello"))
		r.wantSent()
		requests, err := r.Owners.Pairing.Waiting()
		r.must(err)
		r.equal(len(requests), 1)
	})
}

func TestEverySenderIsMasked(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(calling(`message {"message": "tool the-model-key"}`))
		r.receive(dm("own", "go"))
		_, err := r.Send(r.Context(), operator.Sending{To: route.Destination{Target: "fake:bob"}, Text: "operator the-model-key"})
		r.must(err)
		r.wantSent("own: tool [redacted]", "own: A2", "bob: operator [redacted]")
	})
}

func TestMutingHoldsForATurnWhoseSessionTheChatHasLeft(t *testing.T) {
	for name, overlay := range rebindings {
		for _, muteFirst := range []bool{true, false} {
			t.Run(fmt.Sprint(name, muteFirst), func(t *testing.T) {
				run(t, `{ commands: { ownerAllowFrom: ["fake:ann"] } }`, func(r *rig) {
					r.model.follow(slow(time.Minute))
					r.receive(dm("ann", "running"))
					steps := []func(){
						func() { r.receive(dm("ann", "/send off")) },
						func() { r.reload(`{ commands: { ownerAllowFrom: ["fake:ann"] }, ` + overlay[1:]) },
					}
					if !muteFirst {
						slices.Reverse(steps)
					}
					for _, step := range steps {
						step()
					}
					r.pass(time.Hour)
					r.wantSent("ann: ⚙️ Send policy set to off.")
				})
			})
		}
	}
}

func TestAReminderForAMutedChatIsKeptForTheOperator(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(calling(`cron {"action": "add", "at": "20m", "message": "take the bread out"}`))
		r.receive(dm("own", "remind me"))
		r.model.follow(saying("The bread!"))
		r.receive(dm("own", "/send off"))
		r.pass(time.Hour)
		r.restart()
		r.receive(dm("own", "/send on"))
		r.lacks(fmt.Sprint(r.sent()), "bread")
		_, err := r.Outbox.Retry(r.Context(), r.deliveries()[0].ID)
		r.must(err)
		r.wantSent("own: The bread!")
	})
}
