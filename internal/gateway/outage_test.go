package gateway_test

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"pincer/internal/chat"
	"pincer/internal/intake"
	"pincer/internal/model"
	"pincer/internal/store"
)

const (
	waiting      = "⏳ I cannot reach my model just now. I have kept your message, and will answer as soon as I can."
	withFallback = `{ agents: { defaults: { model: { primary: "test/one", fallbacks: ["test/two"] } } } }`
)

// failingFor fails every call for a while.
func failingFor(d time.Duration, err error) script {
	until := time.Now().Add(d)
	return failing(func(int, model.Request) error {
		if time.Now().Before(until) {
			return err
		}
		return nil
	})
}

func TestAnOutageDelaysAQuestionAndIsToldOnce(t *testing.T) {
	for name, err := range map[string]error{
		"down":        errOutage,
		"retry after": &model.Error{Err: errOutage.Err, Fault: model.Throttled, Temporary: true, RetryAfter: 2 * time.Minute},
		"bad key":     &model.Error{Err: errOutage.Err, Fault: model.BadKey},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, "", func(r *rig) {
				r.model.follow(failingFor(time.Hour, err))
				r.receive(dm("ann", "first"), dm("bob", "hello"))
				r.pass(10 * time.Minute)
				r.receive(dm("ann", "second"))
				sent := r.sent()
				slices.Sort(sent)
				r.equal([]any{len(sent), sent[:2]}, []any{3, []string{"ann: " + waiting, "bob: " + waiting}})
				r.contains(sent[2], "own: ", "test/one", "request-id-7", "Remedy: ")
				r.lacks(sent[2]+r.log.String(), "the-model-key")
				r.equal([]any{r.Status().OK, r.Status().FailingModels[0].Model}, []any{false, "test/one"})

				r.restart()
				r.pass(time.Hour)
				r.equal([]any{len(r.sent()), r.Status().OK}, []any{2, true})
				_, transcript := r.session("fake:direct:ann")
				r.equal(transcript[:2], []string{"first", "second"})
				r.equal(len(transcript), 3)
			})
		})
	}
}

func TestAfterSixHoursAQuestionIsGivenUpWithOneNotice(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(failingFor(7*time.Hour, errOutage))
		r.receive(dm("own", "unanswered"))
		r.pass(8 * time.Hour)
		sent := r.sent()
		r.equal(len(sent), 2)
		r.contains(sent[1], "six hours")
		r.receive(dm("own", "again"))
		r.contains(everything(r.model.last()), "unanswered", "again")
		r.lacks(everything(r.model.last()), "six hours", "cannot reach")
	})
}

func TestAWaitingQuestionIsTriedAtOnceWhenTheModelMayBeMended(t *testing.T) {
	for name, mend := range map[string]func(*rig){
		"a reload":              func(r *rig) { r.reload("{}") },
		"a restart":             (*rig).restart,
		"another chat's answer": func(r *rig) { r.receive(dm("bob", "hello")) },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, "", func(r *rig) {
				r.model.follow(failingFor(time.Hour, &model.Error{Err: errors.New("401"), Fault: model.BadKey}))
				r.receive(dm("ann", "hello"))
				r.pass(time.Second)
				r.sent()
				r.model.follow(nil)
				mend(r)
				r.equal(len(r.sentTo("ann")), 1)
			})
		})
	}
}

func TestStopDropsAWaitingQuestionAndTheOperatorDoesNotWait(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(failingFor(time.Minute, errOutage))
		_, err := r.Ask(r.Context(), intake.Question{Text: "hello"})
		r.contains(err.Error(), "request-id-7")
		r.receive(dm("ann", "hello"))
		r.pass(12 * time.Second)
		r.receive(dm("ann", "/stop"))
		r.pass(time.Hour)
		r.wantSent("ann: ⚙️ Agent was aborted.")
	})
}

func TestAHungModelIsWaitedForOnceAndTriedAgainLater(t *testing.T) {
	run(t, withFallback, func(r *rig) {
		var hangs, steps atomic.Int32
		r.model.follow(func(_ context.Context, _ int, req model.Request, _ func(model.Delta)) (model.Response, error) {
			if req.Model.ID == "one" {
				hangs.Add(1)
				<-time.After(2 * time.Minute)
				return model.Response{}, errOutage
			} else if steps.Add(1) <= 5 {
				return model.Response{Calls: []model.ToolCall{{ID: "c", Name: "session_status", Arguments: "{}"}}}, nil
			}
			return model.Response{Text: "Done."}, nil
		})
		r.receive(dm("ann", "go"))
		r.pass(2 * time.Minute)
		r.equal([]any{r.sent(), hangs.Load(), r.Status().OK}, []any{[]string{"ann: Done."}, int32(1), true})
		r.model.follow(nil)
		r.pass(time.Minute)
		r.receive(dm("ann", "again"))
		r.equal(r.model.last().Model.ID, "one")
	})
}

func TestAFallbacksLimitsChangeNothingThatIsStored(t *testing.T) {
	run(t, withFallback, func(r *rig) {
		for _, text := range []string{"oldest", "older", "old"} {
			r.receive(dm("ann", text))
		}
		r.model.follow(failing(func(_ int, req model.Request) error {
			if req.Model.ID == "one" {
				return errOutage
			} else if len(req.Messages) > 3 {
				return errOverflow
			}
			return nil
		}))
		r.receive(dm("ann", "during"))
		r.equal(len(r.sent()), 4)
		r.model.follow(nil)
		r.pass(time.Hour)
		r.receive(dm("ann", "after"))
		r.contains(everything(r.model.last()), "oldest")
		r.wantValid()
	})
}

func TestAJobThatWaitsMidwayIsPutAgainAfterAnotherChatsTurn(t *testing.T) {
	run(t, `{ commands: { ownerAllowFrom: ["fake:own", "names:own"] }, channels: { names: { allowFrom: ["own"] } } }`, func(r *rig) {
		r.model.follow(refusing(&model.Error{Err: errors.New("401"), Fault: model.BadKey},
			func(req model.Request) bool { return len(toolResults(req)) > 0 }, calling(`session_status {}`)))
		r.receive(dm("own", "what time is it?"))
		r.model.follow(nil)
		r.receive(byName("default", dm("own", "something else")))
		r.pass(time.Minute)
		r.contains(question(r.model.last()), "was interrupted", "what time is it?")
		r.wantValid()
	})
}

func TestATurnIsToldToLeaveAnotherChatsUnansweredQuestion(t *testing.T) {
	const apart = "belongs to another chat"
	midway := refusing(&model.Error{Err: errors.New("401"), Fault: model.BadKey},
		func(req model.Request) bool { return len(toolResults(req)) > 0 }, calling(`session_status {}`))
	mute := func(context.Context, int, model.Request, func(model.Delta)) (model.Response, error) {
		return model.Response{}, nil
	}
	for name, c := range map[string]struct {
		first script
		next  chat.Inbound
		told  bool
	}{
		"it waits midway":          {midway, byName("default", dm("own", "something else")), true},
		"it has failed":            {mute, byName("default", dm("own", "something else")), true},
		"it has failed right here": {mute, dm("own", "something else"), false},
		"it is answered":           {nil, byName("default", dm("own", "something else")), false},
	} {
		t.Run(name, func(t *testing.T) {
			run(t, `{ commands: { ownerAllowFrom: ["fake:own", "names:own"] }, channels: { names: { allowFrom: ["own"] } } }`, func(r *rig) {
				r.model.follow(c.first)
				r.receive(dm("own", "what time is it?"))
				before := len(r.model.calls())
				r.model.follow(nil)
				r.receive(c.next)
				_, rest, told := strings.Cut(question(r.model.calls()[before]), apart)
				r.equal(told, c.told)
				if told {
					r.contains(rest, "something else")
					r.lacks(rest, "what time is it?")
				}
				r.wantValid()
			})
		})
	}
}

func TestOfTwoJobsThatWaitMidwayEachIsAskedItsOwnQuestion(t *testing.T) {
	run(t, `{ commands: { ownerAllowFrom: ["fake:own", "names:own"] }, channels: { names: { allowFrom: ["own"] } } }`, func(r *rig) {
		afterTool := func(req model.Request) bool { return req.Messages[len(req.Messages)-1].Role == model.ToolResult }
		r.model.follow(refusing(&model.Error{Err: errors.New("401"), Fault: model.BadKey}, afterTool,
			func(_ context.Context, n int, _ model.Request, _ func(model.Delta)) (model.Response, error) {
				return model.Response{Calls: []model.ToolCall{{ID: fmt.Sprint("call-", n), Name: "session_status", Arguments: "{}"}}}, nil
			}))
		r.receive(dm("own", "what time is it?"))
		r.receive(byName("default", dm("own", "something else")))
		before := len(r.model.calls())
		r.model.follow(nil)
		r.pass(time.Minute)
		resumed := r.model.calls()[before:]
		r.equal(len(resumed), 2)
		r.contains(question(resumed[0]), "was interrupted", "what time is it?")
		r.contains(question(resumed[1]), "was interrupted", "something else")
		r.wantValid()
	})
}

func TestADeletionDuringRetriesHoldsThroughTheWait(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(failingFor(time.Minute, errOutage))
		r.receive(numbered("b", "b", inGroup("ann", "my PIN is 4711")), inGroup("own", "@bot hello"))
		deletion := numbered("b", "deletion", inGroup("", ""))
		deletion.Deleted = true
		r.receive(deletion)
		r.pass(time.Hour)
		r.contains(question(r.model.last()), "hello")
		r.lacks(everything(r.model.last()), "4711")
	})
}

func manyChats(n int, sender func(int) string) []chat.Inbound {
	msgs := make([]chat.Inbound, n)
	for i := range msgs {
		msgs[i] = inGroup(sender(i), "@bot hello")
		msgs[i].Origin.Thread = fmt.Sprint(i)
	}
	return msgs
}

func TestByDefaultHundredsOfChatsAreAnsweredAtOnce(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(slow(time.Second))
		r.receive(manyChats(300, func(i int) string { return fmt.Sprint("guest", i) })...)
		r.equal(len(r.model.calls()), 300)
	})
}

func TestOwnersGoFirstAndSendersTakeTurns(t *testing.T) {
	run(t, `{ agents: { defaults: { maxConcurrent: 1 } } }`, func(r *rig) {
		r.model.follow(slow(time.Second))
		r.receive(manyChats(30, func(int) string { return "eve" })...)
		r.receive(dm("ann", "hello"))
		r.receive(dm("own", "hello"))
		r.pass(4 * time.Second)
		r.wantSent("#g: A1", "own: A2", "#g: A3", "ann: A4")
	})
}

func TestAProviderThatSaysToSlowDownIsObeyed(t *testing.T) {
	run(t, "", func(r *rig) {
		var inFlight, refusals atomic.Int32
		r.model.follow(func(ctx context.Context, n int, req model.Request, stream func(model.Delta)) (model.Response, error) {
			defer inFlight.Add(-1)
			if inFlight.Add(1) > 10 {
				refusals.Add(1)
				return model.Response{}, &model.Error{Err: errors.New("429"), Fault: model.Throttled, Temporary: true}
			}
			return slow(time.Second)(ctx, n, req, stream)
		})
		r.receive(manyChats(100, func(i int) string { return fmt.Sprint("guest", i) })...)
		r.pass(80 * time.Second)
		r.equal([]any{len(r.sent()), refusals.Load() < 200}, []any{100, true})
	})
}

func TestAJobThatWasRunningAtThreeDeathsIsGivenUpAlone(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(slow(time.Hour))
		r.receive(dm("ann", "deadly"))
		r.receive(dm("ann", "harmless"))
		r.must(r.Close())
		r.inAgent(func(tx *store.Tx) error {
			jobs, err := tx.Jobs(chat.NewSessionKey("main", "fake:direct:ann"), 1)
			r.must(err)
			jobs[0].Restarts = 3 // as three gateways that took it up and died have left it
			_, err = tx.UpdateJob(&jobs[0])
			return err
		})
		r.model.follow(nil)
		r.start("")
		r.pass(time.Minute)
		r.contains(strings.Join(r.sent(), "\n"), "crashed each time", "ann: A2")
		r.contains(question(r.model.last()), "harmless")
		r.lacks(everything(r.model.last()), "deadly")
	})
}

var errBadKey = &model.Error{Err: errors.New("401"), Fault: model.BadKey}

func TestWhatATurnHasDoneOutlastsAWaitOrARestart(t *testing.T) {
	long := strings.Repeat("All is well. ", 20) + "End."
	sending := model.Response{Calls: []model.ToolCall{{ID: "c", Name: "message", Arguments: `{"message": "It is noon."}`}}}
	beside := model.Response{Text: long, Calls: []model.ToolCall{{ID: "c", Name: "session_status", Arguments: "{}"}}}
	for name, c := range map[string]struct {
		first, last model.Response
		want        string
	}{
		"by a tool and in words": {sending, model.Response{Text: "It is noon."}, "It is noon."},
		"by a tool alone":        {sending, model.Response{}, "It is noon."},
		"beside a call":          {beside, model.Response{Text: "Anything else?"}, long + "\n\nAnything else?"},
	} {
		for pause, stall := range map[string]script{"a wait": failing(func(int, model.Request) error { return errBadKey }), "a restart": slow(time.Hour)} {
			t.Run(name+" before "+pause, func(t *testing.T) {
				run(t, "", func(r *rig) {
					r.model.follow(func(ctx context.Context, n int, req model.Request, stream func(model.Delta)) (model.Response, error) {
						if n == 1 {
							return c.first, nil
						}
						return stall(ctx, n, req, stream)
					})
					r.receive(dm("own", "what time is it?"))
					r.model.follow(answering(c.last))
					r.restart()
					r.pass(time.Minute)
					r.equal(slices.DeleteFunc(r.sentTo("own"), func(s string) bool { return strings.HasPrefix(s, waiting) }), []string{c.want})
				})
			})
		}
	}
}

func TestAQuestionThatJoinsAnAnsweredOneIsOwedItsOwnAnswer(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(refusing(errBadKey, func(req model.Request) bool { return len(toolResults(req)) > 0 }, calling(`message {"message": "It is noon."}`)))
		r.receive(dm("own", "what time is it?"))
		r.receive(dm("own", "and the date?"))
		r.sent()
		r.model.follow(answering(model.Response{}))
		r.pass(time.Minute)
		r.wantSent("own: " + noAnswer)
	})
}

func TestWhatWasLeftOutBeforeAWaitIsToldAfterIt(t *testing.T) {
	run(t, "", func(r *rig) {
		hasBadTool := func(req model.Request) bool { return slices.Contains(toolNames(req), "web_fetch") }
		asks := func(req model.Request) bool { return strings.Contains(question(req), "what time") }
		r.model.follow(refusing(errUnlisted, hasBadTool, refusing(errBadKey, asks, slow(0))))
		r.receive(dm("own", "what time is it?"))
		r.sent()
		r.model.follow(refusing(errUnlisted, hasBadTool, slow(0)))
		r.pass(time.Minute)
		r.equal(strings.Count(r.sent()[0], "left out the tool web_fetch"), 1)
	})
}

func TestAQuestionThatWaitsBehindAnUnaddressedRemarkIsToldSo(t *testing.T) {
	for _, mode := range []string{"collect", "followup"} {
		t.Run(mode, func(t *testing.T) {
			run(t, `{ messages: { queue: { mode: "`+mode+`" } }, channels: { fake: { groups: { "*": { requireMention: false } } } } }`, func(r *rig) {
				r.model.follow(failingFor(time.Hour, errOutage))
				r.receive(inGroup("ann", "nice weather"))
				r.pass(10 * time.Minute)
				r.equal(r.sentTo("#g"), []string{})
				r.receive(inGroup("bob", "@bot when is lunch?"))
				r.pass(10 * time.Minute)
				r.wantSent("#g: " + waiting)
			})
		})
	}
}

func TestALongRetryAfterEndsWithAnotherModelOrAReload(t *testing.T) {
	quota := &model.Error{Err: errors.New("429"), Fault: model.Throttled, Temporary: true, RetryAfter: 5 * time.Hour}
	for name, mend := range map[string]func(*rig){
		"/model":   func(r *rig) { r.receive(dm("own", "/model test/two")) },
		"a reload": func(r *rig) { r.reload(`{ models: { providers: { test: { apiKey: "another-account" } } } }`) },
	} {
		t.Run(name, func(t *testing.T) {
			run(t, "", func(r *rig) {
				r.model.follow(failingFor(time.Minute, quota))
				r.receive(dm("own", "hello"))
				r.pass(time.Minute)
				mend(r)
				r.contains(strings.Join(r.sent(), "\n"), "own: A2")
			})
		})
	}
}
