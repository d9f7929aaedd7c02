package gateway_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"
	"time"

	"pincer/internal/chat"
	"pincer/internal/model"
)

func TestPendingContextIsInjectedOnceAndSurvivesARestart(t *testing.T) {
	run(t, "", func(r *rig) {
		r.receive(inGroup("ann", "my name is X"), inGroup("cat", "two\nlines"))
		session, _ := r.session("fake:group:#g")
		r.equal(session.Exists(), false)
		r.restart()

		trigger := inGroup("bob", "@bot what is my name?")
		trigger.Quote = &chat.Quote{ID: "1", Sender: chat.Person{ID: "ann", Name: "ANN"}, Text: "my name is X"}
		r.receive(trigger, inGroup("ann", "said after the trigger"))
		r.equal(question(r.model.last()), `[Chat messages since your last reply - for context]
[Fake Sat 2000-01-01 00:00 UTC] ANN (ann): my name is X
[Fake Sat 2000-01-01 00:00 UTC] CAT (cat): two
  lines

[Current message - respond to this]
[Fake Sat 2000-01-01 00:00 UTC] BOB (bob): @bot what is my name?

[Replying to ANN (ann) id:1]
my name is X
[/Replying]
[from: BOB (bob)]`)

		r.receive(inGroup("bob", "@bot again"))
		r.contains(question(r.model.last()), "said after the trigger")
		r.lacks(question(r.model.last()), "my name is X")
		r.receive(inGroup("bob", "@bot once more"))
		r.lacks(question(r.model.last()), "[Chat messages", "[Current message")
		r.wantSent("#g: A1", "#g: A2", "#g: A3")
	})
}

func TestTheHistoryLimitKeepsTheNewest(t *testing.T) {
	for overlay, want := range map[string]int{
		`{}`: 50,
		`{ messages: { groupChat: { historyLimit: 0 } } }`:                                                                     0,
		`{ messages: { groupChat: { historyLimit: 9 } }, agents: { list: [{ id: "main", groupChat: { historyLimit: 3 } }] } }`: 3,
	} {
		t.Run(fmt.Sprint(want), func(t *testing.T) {
			run(t, overlay, func(r *rig) {
				var batch []chat.Inbound
				for i := range 60 {
					batch = append(batch, inGroup("ann", fmt.Sprintf("chatter %d.", i)))
				}
				r.receive(batch[:30]...)
				r.receive(append(batch[30:], inGroup("bob", "@bot hi"))...)
				r.equal(strings.Count(question(r.model.last()), "chatter"), want)
				r.lacks(question(r.model.last()), fmt.Sprintf("chatter %d.", 59-want))
			})
		})
	}
}

func TestARefusedMemberLeavesNoContextAndOneLogLine(t *testing.T) {
	run(t, `{ channels: { fake: { groupPolicy: "allowlist", groupAllowFrom: ["ann"] } } }`, func(r *rig) {
		r.receive(inGroup("eve", "@bot private words"), inGroup("eve", "private words"), inGroup("eve", "/reset"), inGroup("ann", "@bot hi"))
		r.wantSent("#g: A1")
		notes, err := r.Trail.Recent()
		r.must(err)
		r.lacks(everything(r.model.last())+r.log.String()+fmt.Sprint(notes), "private words")
		r.equal(strings.Count(r.log.String(), "message refused"), 1)
		r.contains(r.log.String(), `chat=#g sender=eve reason="the sender is not allowed in this group" key=channels.fake.groupAllowFrom`)
		var stages []string
		for _, step := range notes[3].Steps {
			stages = append(stages, step.Stage)
		}
		r.equal(stages, []string{"admission", "route", "mention", "model", "delivery"})
	})
}

func TestOnlyAnOwnerChangesActivation(t *testing.T) {
	run(t, "", func(r *rig) {
		r.receive(inGroup("ann", "/activation always"), inGroup("ann", "anyone?"))
		r.wantSent()
		r.receive(inGroup("own", "/activation always"), inGroup("ann", "now?"))
		r.wantSent("#g: ⚙️ Group activation set to always.", "#g: A1")
		r.contains(r.model.last().System, "always-on", "NO_REPLY")
		r.receive(inGroup("own", "@bot /Activation MENTION"), inGroup("ann", "and now?"), inGroup("ann", "/status@BOT"), inGroup("ann", "/status@other"))
		sent := r.sent()
		r.equal(len(sent), 2)
		r.contains(sent[1], "Activation: mention")
	})
}

func TestActivationMentionOverridesTheConfig(t *testing.T) {
	run(t, `{ channels: { fake: { groups: { "#g": { requireMention: false, systemPrompt: "Keep the list." } } } } }`, func(r *rig) {
		r.receive(inGroup("ann", "one"))
		r.contains(r.model.last().System, "Keep the list.")
		r.receive(inGroup("own", "/activation mention"), inGroup("ann", "two"))
		r.wantSent("#g: A1", "#g: ⚙️ Group activation set to mention.")
	})
}

func TestAnUnaddressedTurnFailsInSilence(t *testing.T) {
	run(t, `{ channels: { fake: { groups: { "*": { requireMention: false } } } } }`, func(r *rig) {
		r.model.follow(failing(func(int, model.Request) error { return errOutage }))
		r.receive(inGroup("ann", "just chatting"))
		r.pass(7 * time.Hour)
		r.equal(r.sentTo("#g"), []string(nil))
	})
}

func TestAnAgentThatIsAlwaysOnMayKeepQuietEvenWhenNamed(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(saying("NO_REPLY"))
		r.receive(inGroup("ann", "@bot thanks"))
		r.wantSent("#g: " + noAnswer)

		r.receive(inGroup("own", "/activation always"), inGroup("ann", "@bot thanks for example.org/?page=2"))
		r.wantSent("#g: ⚙️ Group activation set to always.")
		r.equal(len(r.model.calls()), 4) // it is asked once more in either mode

		r.receive(inGroup("ann", "@bot are you there?"))
		r.wantSent("#g: " + noAnswer)
		for _, nothing := range []string{"", "[[reply_to_current]]", "HEARTBEAT_OK"} {
			r.model.follow(saying(nothing))
			r.pass(time.Hour)
			r.receive(inGroup("ann", "@bot say something "+nothing))
			r.wantSent("#g: " + noAnswer)
		}
	})
}

func TestTheGroupIsIntroducedOnceAndAgainWhenActivationChanges(t *testing.T) {
	run(t, "", func(r *rig) {
		r.platform.members = []chat.Person{{ID: "+44", Name: "Alice"}, {ID: "+43", Name: "Bob"}}
		r.receive(inGroup("ann", "@bot one"))
		r.receive(inGroup("ann", "@bot two"))
		r.contains(r.model.last().System, `inside the Fake group "Family". Group members: Alice (+44), Bob (+43).`, "trigger-only", "Address the specific sender")
		r.equal(r.platform.lookups, 1)

		r.platform.members = nil
		unnamed := inGroup("ann", "three")
		unnamed.Subject = ""
		r.receive(inGroup("own", "/activation always"), unnamed)
		r.contains(r.model.last().System, "inside a Fake group chat", "always-on")
	})
}

func TestAnEditIsContextForTheNextTurn(t *testing.T) {
	run(t, "", func(r *rig) {
		r.receive(dm("ann", "at 5"))
		edit := dm("ann", "at 6")
		edit.Edited = true
		r.receive(edit)
		r.wantSent("ann: A1")
		r.receive(dm("ann", "when?"))
		r.contains(question(r.model.last()), "edited an earlier message to read: at 6")
	})
}

func TestARenumberedGroupKeepsItsSettingsAndHistory(t *testing.T) {
	run(t, `{ channels: { fake: { groups: { "#g": {} } } } }`, func(r *rig) {
		r.receive(inGroup("ann", "@bot before"))
		r.must(r.platform.hosts["fake/default"].ChatMoved(r.Context(), "#g", "#super"))
		r.contains(r.log.String(), "old_id=#g new_id=#super")
		r.restart()
		moved := inGroup("ann", "@bot after")
		moved.Origin.Chat, moved.Peer.ID = "#super", "#super"
		r.receive(moved)
		r.reload(`{ channels: { fake: { groups: { "#super": {} } } } }`)
		r.receive(moved)
		r.wantSent("#g: A1", "#super: A2", "#super: A3")
		r.contains(everything(r.model.last()), "before")
	})
}

const twoAgents = `agents: { list: [
	{ id: "main", model: "test/main", groupChat: { mentionPatterns: ["alfred"] } },
	{ id: "second", model: "test/second", groupChat: { mentionPatterns: [] } },
] }`

func TestBroadcastAgentsKeepTheirOwnSessionsAndContext(t *testing.T) {
	run(t, `{ `+twoAgents+`, broadcast: { "fake:#g": ["main", "second"] } }`, func(r *rig) {
		r.receive(inGroup("ann", "chatter"), inGroup("ann", "alfred wakes both"))
		r.equal(len(r.sent()), 2)
		for _, req := range r.model.calls() {
			r.contains(question(req), "chatter")
		}
		r.receive(inGroup("ann", "@bot again"))
		for _, req := range r.model.calls()[2:] {
			r.equal(len(req.Messages), 3)
			r.lacks(question(req), "chatter")
		}
	})
}

func TestSequentialBroadcastKeepsItsOrderThroughARestart(t *testing.T) {
	run(t, `{ `+twoAgents+`, broadcast: { strategy: "sequential", "fake:ann": ["second", "main"] } }`, func(r *rig) {
		r.model.follow(slow(time.Minute))
		r.receive(dm("ann", "hello"))
		r.restart()
		r.pass(2 * time.Minute)
		var order []string
		for _, req := range r.model.calls() {
			order = append(order, req.Model.ID)
		}
		r.equal(order, []string{"second", "second", "main"})
		r.wantSent("ann: A2", "ann: A3")
	})
}

func TestOneAgentsFailureDoesNotStopTheBroadcast(t *testing.T) {
	run(t, `{ `+twoAgents+`, broadcast: { strategy: "sequential", "fake:ann": ["second", "main"] } }`, func(r *rig) {
		r.model.follow(failing(func(_ int, req model.Request) error {
			if req.Model.ID == "second" {
				return fmt.Errorf("no quota")
			}
			return nil
		}))
		r.receive(dm("ann", "hello"))
		r.wantSent("ann: "+apology, "ann: A2")
	})
}

func TestOneAgentsOutageDoesNotHoldUpTheBroadcast(t *testing.T) {
	run(t, `{ `+twoAgents+`, broadcast: { strategy: "sequential", "fake:ann": ["second", "main"] } }`, func(r *rig) {
		r.model.follow(failing(func(_ int, req model.Request) error {
			if req.Model.ID == "second" {
				return &model.Error{Err: errOutage.Err, Fault: model.BadKey}
			}
			return nil
		}))
		for _, text := range []string{"hello", "and now?"} {
			r.receive(dm("ann", text))
			r.pass(time.Minute)
			answers := slices.DeleteFunc(r.sentTo("ann"), func(sent string) bool { return sent == waiting })
			r.equal(len(answers), 1)
		}
	})
}

func TestAMachineThatAnswersEveryReplyIsCutOff(t *testing.T) {
	for name, c := range map[string]struct {
		bot     bool
		repeats bool
		pause   time.Duration
		want    int
	}{
		"a bot":                        {bot: true, pause: 20 * time.Second, want: 5},
		"an auto-responder":            {repeats: true, want: 6}, // the last says why
		"a person who writes quickly":  {want: 20},
		"a person who keeps saying go": {repeats: true, pause: 3 * time.Second, want: 20},
		"a bot that reports hourly":    {bot: true, pause: time.Hour, want: 20},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, "", func(r *rig) {
				answers := 0
				for i := 0; i < 20 && answers == i; i++ {
					msg := dm("ann", "go")
					if msg.Sender.Bot = c.bot; !c.repeats {
						msg.Text = fmt.Sprint("message ", i)
					}
					r.receive(msg)
					answers += len(r.sent())
					r.pass(c.pause)
				}
				r.equal(answers, c.want)
				r.equal(strings.Contains(r.log.String(), "like a machine"), c.want < 20)
			})
		})
	}
}

func TestAListenOnlyAccountRecordsAndSendsNothing(t *testing.T) {
	run(t, `{ channels: { fake: { listenOnly: true, dmPolicy: "pairing", allowFrom: ["own"] } } }`, func(r *rig) {
		r.receive(dm("stranger", "hello"), dm("own", "/status"), inGroup("ann", "@bot hello"), inGroup("bob", "chatter"))
		r.pass(time.Hour)
		r.wantSent()
		r.equal(r.platform.takeGestures(), []string{})
		_, transcript := r.session("fake:group:#g")
		r.equal(transcript, []string{"@bot hello", "chatter"})
	})
}

func TestATurnUnderWaySendsNothingOnceItsAccountOnlyListens(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(slow(time.Minute))
		r.receive(dm("ann", "hello"))
		r.platform.takeGestures()
		r.reload(`{ channels: { fake: { listenOnly: true } } }`)
		r.pass(time.Hour)
		r.wantSent()
		r.equal(r.platform.takeGestures(), []string{})
	})
}

func TestReactionsAndReceiptsFollowTheirScope(t *testing.T) {
	for overlay, want := range map[string][]string{
		`{}`: {"read", "read", "👀"},
		`{ messages: { ackReactionScope: "off" }, channels: { fake: { sendReadReceipts: false } } }`: {},
		`{ messages: { ackReaction: "✅", ackReactionScope: "all" } }`:                                {"read", "✅", "read", "✅"},
		`{ channels: { fake: { ackReaction: { emoji: "👍", group: "never" } } } }`:                    {"read", "👍", "read"},
	} {
		t.Run(overlay, func(t *testing.T) {
			run(t, overlay, func(r *rig) {
				r.receive(dm("ann", "hello"))
				r.receive(inGroup("ann", "chatter"))
				r.receive(inGroup("ann", "@bot hello"))
				r.equal(slices.DeleteFunc(r.platform.takeGestures(), func(g string) bool { return g == "typing" }), want)
			})
		})
	}
}
