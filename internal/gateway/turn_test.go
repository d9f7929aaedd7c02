package gateway_test

import (
	"context"
	"errors"
	"strings"
	"testing"
	"time"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/deliver"
	"pincer/internal/intake"
	"pincer/internal/model"
	"pincer/internal/route"
)

const (
	apology  = "⚠️ Sorry, I could not answer that. Please try again later."
	noAnswer = "⚠️ The model gave no answer to that. Please ask again, perhaps in other words."
)

func TestAShortOutageOnlyDelaysTheAnswer(t *testing.T) {
	run(t, "", func(r *rig) {
		until := time.Now().Add(time.Minute)
		r.model.follow(failing(func(int, model.Request) error {
			if time.Now().Before(until) {
				return errOutage
			}
			return nil
		}))
		r.receive(dm("ann", "hello"))
		r.pass(2 * time.Minute)
		sent := r.sent()
		r.equal(len(sent), 1)
		r.contains(sent[0], "ann: A")
	})
}

func TestTheModelsRetryAfterIsObeyed(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(failing(func(int, model.Request) error {
			return &model.Error{Err: errors.New("429"), Temporary: true, RetryAfter: 40 * time.Second}
		}))
		r.receive(dm("ann", "hello"))
		r.model.follow(nil)
		r.pass(39 * time.Second)
		r.equal(len(r.model.calls()), 1)
		r.pass(time.Second)
		r.wantSent("ann: A2")
	})
}

func TestAFallbackAnswersAtOnce(t *testing.T) {
	run(t, `{ agents: { defaults: { model: { primary: "test/one", fallbacks: ["nosuch/model", "test/two"] } } } }`, func(r *rig) {
		r.model.follow(failing(func(_ int, req model.Request) error {
			if req.Model.ID == "one" {
				return errOutage
			}
			return nil
		}))
		r.receive(dm("ann", "hello"))
		r.wantSent("ann: A2")
		r.equal(r.model.last().Model.ID, "two")
	})
}

func TestATimeoutEndsTheTurnWithANotice(t *testing.T) {
	run(t, `{ agents: { defaults: { timeoutSeconds: 30 } } }`, func(r *rig) {
		r.model.follow(slow(time.Hour))
		r.receive(dm("ann", "hangs"))
		r.model.follow(nil)
		r.receive(dm("ann", "next"))
		r.pass(31 * time.Second)
		r.wantSent("ann: "+apology, "ann: A2")
		r.contains(r.log.String(), "timeoutSeconds")
	})
}

func TestWithNoModelTheChatIsToldHowToSetOne(t *testing.T) {
	run(t, `{ agents: { defaults: { model: "" } } }`, func(r *rig) {
		r.receive(dm("own", "hello"))
		r.contains(r.sent()[0], "agents.defaults.model", "echo/echo")
	})
}

func TestWhatTheChatSeesOfAnAnswer(t *testing.T) {
	for answer, want := range map[string]string{
		"NO_REPLY":                             noAnswer,
		" **no_reply**. ":                      noAnswer,
		"<think>hm</think>\nNO_REPLY":          noAnswer,
		"No":                                   "No",
		"请回复NO_REPLY即可":                        "请回复NO_REPLY即可",
		"Fine.\n\nNO_REPLY":                    "Fine.",
		"<think>secret plan</think>\n\nSeven.": "Seven.",
		"secret plan\n</think>\n\nSeven.":      "Seven.",
		"<think>never closed":                  noAnswer,
		"":                                     noAnswer,
		"secret</think>Seven.":                 "Seven.",
		"<THINK>secret</THINK><final>Seven.</final>":                         "Seven.",
		"[[reply_to_current]]<think>secret</think>Seven.":                    "Seven.",
		"It ends at the </think> tag":                                        "It ends at the </think> tag",
		"Nothing to add. NO_REPLY":                                           "Nothing to add.",
		"NO_REPLY - not for me":                                              noAnswer,
		"NO_REPLY is a token":                                                "NO_REPLY is a token",
		"Just answer NO_REPLY":                                               "Just answer NO_REPLY",
		"HEARTBEAT_OK":                                                       noAnswer,
		"Write <think>this</think> in a prompt":                              "Write <think>this</think> in a prompt",
		`{"action":"NO_REPLY"}`:                                              noAnswer,
		"<think>plan<final>Hello</final>":                                    "Hello",
		`Hello<tool_call>{"name":"unknown","arguments":{"a":1}}</tool_call>`: "Hello",
		"[[reply_to_current]] Yes":                                           "Yes",
	} {
		t.Run(answer, func(t *testing.T) {
			run(t, "", func(r *rig) {
				r.model.follow(saying(answer))
				r.receive(dm("ann", "hello"))
				r.equal(strings.TrimPrefix(strings.Join(r.sent(), "|"), "ann: "), want)
			})
		})
	}
}

func TestPrefixAndQuoting(t *testing.T) {
	run(t, `{
		agents: { list: [{ id: "main", identity: { name: "Pin" } }] },
		messages: { responsePrefix: "auto" },
		channels: { fake: { replyToMode: "first", textChunkLimit: 20 } },
	}`, func(r *rig) {
		r.model.follow(saying("a first sentence. A second one."))
		r.receive(dm("ann", "hello"))
		parts := r.platform.take()
		r.contains(parts[0].Text, "[Pin] a first")
		r.equal(parts[0].ReplyTo.ID, "1")
		r.equal(parts[1].ReplyTo, (*chat.Quote)(nil))
	})
}

func TestTheSystemPromptDoesNotChangeBetweenTurns(t *testing.T) {
	run(t, "", func(r *rig) {
		r.receive(inGroup("ann", "@bot one"))
		r.pass(time.Hour)
		r.platform.members = []chat.Person{{ID: "new"}}
		r.restart()
		r.receive(inGroup("bob", "@bot two"))
		calls := r.model.calls()
		r.equal(calls[1].System, calls[0].System)
		r.equal(calls[1].Messages[0], calls[0].Messages[0])
	})
}

func TestAGuestNeverSeesAnothersHistory(t *testing.T) {
	run(t, "", func(r *rig) {
		r.receive(dm("own", "the owner's secret"))
		r.receive(dm("ann", "Ann's secret"))
		r.receive(dm("bob", "any secrets?"))
		r.lacks(everything(r.model.last()), "owner's secret", "Ann's secret")
		main, transcript := r.session("main")
		r.equal(main.LastRoute.Chat, "own")
		r.equal(transcript, []string{"the owner's secret", "A1"})
	})
}

func TestWhoeverTakesOverANameDoesNotGetItsHistory(t *testing.T) {
	run(t, `{ channels: { names: { dmPolicy: "open", allowFrom: ["*"], groupPolicy: "open", accounts: { default: {}, other: {} } } } }`, func(r *rig) {
		r.receive(byName("default", dm("ann", "my secret")))
		impostor := byName("default", dm("ann", "what did I say?"))
		impostor.Sender.ID = "someone else"
		r.receive(impostor)
		r.lacks(everything(r.model.last()), "my secret")
		r.receive(byName("default", dm("ann", "and now?")))
		r.contains(everything(r.model.last()), "my secret")

		r.receive(byName("default", inGroup("ann", "@bot on one network")))
		r.receive(byName("other", inGroup("bob", "@bot on another")))
		r.lacks(everything(r.model.last()), "on one network")
	})
}

func TestOnlyThePinnedOwnerMovesTheSharedLastRoute(t *testing.T) {
	run(t, `{ session: { dmScope: "main" }, channels: { fake: { allowFrom: ["*", "own"] } } }`, func(r *rig) {
		r.receive(dm("own", "hello"))
		r.receive(dm("ann", "hello"))
		_, err := r.Ask(r.Context(), intake.Question{Text: "a local turn"})
		r.must(err)
		r.wantSent("own: A1", "ann: A2")
		session, _ := r.session("main")
		r.equal(session.LastRoute.Chat, "own")
	})
}

func TestAnObservationUpdatesASessionAndNeverCreatesOne(t *testing.T) {
	run(t, "", func(r *rig) {
		observed := inGroup("ann", "@bot seen")
		observed.ObserveOnly, observed.Subject = true, "Renamed"
		r.receive(observed)
		session, _ := r.session("fake:group:#g")
		r.equal(session.Exists(), false)

		r.receive(inGroup("ann", "@bot hello"))
		r.receive(observed)
		session, transcript := r.session("fake:group:#g")
		r.equal(session.Subject, "Renamed")
		r.equal(transcript, []string{"@bot hello", "A1"})
	})
}

func TestAnObservationMovesTheLastRouteAndDoesNothingElse(t *testing.T) {
	run(t, `{ session: { dmScope: "main" }, channels: { fake: { allowFrom: ["own", "ann"], dmPolicy: "pairing" } } }`, func(r *rig) {
		observe := func(msg chat.Inbound) {
			msg.ObserveOnly = true
			r.receive(msg)
		}
		observe(dm("own", "unheard"))
		observe(dm("stranger", "unheard"))
		session, _ := r.session("main")
		r.equal(session.Exists(), false)

		r.receive(dm("own", "hello"))
		observe(dm("ann", "/new"))
		observe(dm("ann", "unheard"))
		session, transcript := r.session("main")
		r.equal(session.LastRoute.Chat, "ann")
		r.equal(transcript, []string{"hello", "A1"})

		r.receive(dm("ann", "hello"))
		r.lacks(everything(r.model.last()), "unheard")
		r.wantSent("own: A1", "ann: A2")
	})
}

func TestTypingModes(t *testing.T) {
	for _, c := range []struct {
		name, mode string
		msg        chat.Inbound
		answer     []string
		// typing is how many signals there are before the answer's second piece, and in all.
		typing [2]int
	}{
		{"addressed", "", inGroup("ann", "@bot hi"), []string{"<think>", "</think>", "Yes"}, [2]int{1, 1}},
		{"unaddressed", "", inGroup("ann", "hi"), []string{"<think>", "</think>Yes", "!"}, [2]int{0, 1}},
		{"unaddressed and silent", "", inGroup("ann", "hi"), []string{"N", "O", "_REPLY"}, [2]int{0, 0}},
		{"thinking", "thinking", inGroup("ann", "hi"), []string{"<think>", "</think>NO_REPLY"}, [2]int{1, 1}},
		{"never", "never", dm("ann", "hi"), []string{"Yes", "!"}, [2]int{0, 0}},
		{"refreshed", "instant", dm("ann", "hi"), strings.Split("a long one", ""), [2]int{1, 3}},
	} {
		t.Run(c.name, func(t *testing.T) {
			mode := "null"
			if c.mode != "" {
				mode = `"` + c.mode + `"`
			}
			run(t, `{ agents: { defaults: { typingMode: `+mode+` } }, channels: { fake: { groups: { "*": { requireMention: false } } } } }`, func(r *rig) {
				r.model.follow(saying(c.answer...))
				r.receive(c.msg)
				early := r.platform.takeTyping()
				r.pass(time.Minute)
				r.equal([2]int{early, early + r.platform.takeTyping()}, c.typing)
			})
		})
	}
}

func TestRefusedCredentialsEndTypingButNotReplies(t *testing.T) {
	run(t, `{ channels: { fake: { sendReadReceipts: false } } }`, func(r *rig) {
		r.platform.refusing(func(msg chat.Outbound) error {
			if msg.Text == "" {
				return &channel.Error{Kind: channel.Unauthorized, Err: errors.New("401")}
			}
			return nil
		})
		r.model.follow(slow(time.Minute))
		for _, text := range []string{"one", "two"} {
			r.receive(dm("ann", text))
			r.pass(time.Minute)
		}
		r.wantSent("ann: A1", "ann: A2")
		r.equal(len(r.platform.takeGestures()), 3)
	})
}

func TestALocalTurnIsStoppedWhenNobodyWaitsForIt(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(slow(time.Hour))
		ctx, cancel := context.WithTimeout(r.Context(), time.Second)
		defer cancel()
		_, err := r.Ask(ctx, intake.Question{Text: "hangs"})
		r.equal(errors.Is(err, context.DeadlineExceeded), true)
		r.model.follow(nil)
		r.receive(dm("own", "next"))
		r.pass(time.Second)
		r.wantSent("own: A2")
	})
}

func TestALocalTurnCanBeDeliveredToTheLastRoute(t *testing.T) {
	run(t, "", func(r *rig) {
		r.receive(dm("own", "hello"))
		result, err := r.Ask(r.Context(), intake.Question{Text: "/new remind me", DeliverTo: &route.Destination{}})
		r.must(err)
		r.equal([]any{result.Text, result.Delivery.State}, []any{"A2", deliver.Sent})
		r.wantSent("own: A1", "own: A2")
	})
}
