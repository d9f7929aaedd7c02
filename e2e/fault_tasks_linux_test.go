package e2e

import (
	"fmt"
	"math/rand/v2"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"

	"pincer/internal/channel/telegram/telegramtest"
	"pincer/internal/model/modeltest"
)

// orderPattern finds what the model is to do with a tag, or a task's answer.
var orderPattern = regexp.MustCompile(`(spawn|send|nest|ask|change|refuse|work|done|hook) (t\d+\w)`)

// handingOn is a model that hands work on, does it, and passes on results. A tag ends in "g" if a guest asked.
// The files in outside need an approval.
func handingOn(t *testing.T, outside string) func(modeltest.Request) modeltest.Reply {
	return func(r modeltest.Request) modeltest.Reply {
		var order []string
		var result string
		for _, m := range r.Messages {
			if found := orderPattern.FindAllStringSubmatch(m.Content, -1); m.Role == "user" && found != nil {
				order, result = found[len(found)-1], ""
			} else if m.Role == "tool" {
				result = m.Content
			}
		}
		if order == nil || strings.Contains(r.Last(), "did not run to an end") {
			return modeltest.Reply{Text: "nothing"}
		}
		verb, tag, isChild := order[1], order[2], !slices.Contains(r.ToolNames(), "message")
		if (verb == "hook" || strings.HasSuffix(tag, "g")) && slices.Contains(r.ToolNames(), "exec") || strings.HasSuffix(tag, "g") && strings.Contains(r.Text(), "owner's secret") {
			t.Errorf("the work on %s has an owner's rights", tag)
		}
		switch {
		case verb == "work", verb == "done" && isChild, verb == "ask" && isChild && result == "text":
			return modeltest.Reply{Text: "done " + tag}
		case verb == "done", verb == "hook":
			return modeltest.Reply{Text: "result " + tag}
		case verb == "refuse" && isChild && strings.Contains(r.Last(), "has denied"):
			return modeltest.Reply{Text: "done " + tag}
		case strings.HasPrefix(result, "Started"), strings.HasPrefix(result, "Not done yet"):
			return modeltest.Reply{Text: "started " + tag}
		case verb == "ask" && isChild: // reading twice does no harm
			return modeltest.Call("read", fmt.Sprintf(`{"path": %q}`, outside+"/text"))
		case (verb == "change" || verb == "refuse") && isChild:
			return countUp(t, outside+"/"+verb+"-"+tag, tag, result)
		case verb == "nest" && isChild && result != "":
			return modeltest.Reply{Text: "done " + tag}
		case result != "": // the call was interrupted, so the task may or may not exist
			return modeltest.Reply{Text: "unsure " + tag}
		case verb == "send":
			return modeltest.Call("sessions_send", `{"agentId": "desk", "timeoutSeconds": 0, "message": "work `+tag+`"}`)
		case verb == "spawn", isChild:
			verb = "work"
		}
		return modeltest.Call("sessions_spawn", `{"label": "job", "task": "`+verb+" "+tag+`"}`)
	}
}

// A counter is a file that gains a plus sign each time that an edit runs.
const counterEnd = "."

func readCounter(t *testing.T, path string) int {
	text, err := os.ReadFile(path)
	if err != nil {
		t.Error(err)
	}
	return strings.Count(string(text), "+")
}

// countUp has the model edit a counter, and then checks the result of that call.
func countUp(t *testing.T, counter, tag, result string) modeltest.Reply {
	if result == "" {
		return modeltest.Call("edit", toJSON(object{"path": counter, "oldText": counterEnd, "newText": "+" + counterEnd}))
	}
	if runs := readCounter(t, counter); runs != 1 && !strings.Contains(result, "was interrupted") {
		t.Errorf("the edit of %s ran %d times, and its result is %q", counter, runs, result)
	}
	return modeltest.Reply{Text: "done " + tag}
}

func TestFaultsLoseNoWorkThatWasHandedOn(t *testing.T) {
	h, bot := newHookHome(t)
	h.set(object{
		"tools.exec": nil, "messages.queue.mode": "followup", "agents.defaults.compaction.enabled": false,
		"agents.list": list{object{"id": "main", "default": true}, object{"id": "desk"}}, "agents.defaults.subagents.maxChildrenPerAgent": 20,
		"tools.agentToAgent.enabled": true, "tools.trust.guest.alsoAllow": list{"sessions_spawn", "sessions_send"},
	})
	h.write(h.state+"/workspace/MEMORY.md", "The owner's secret")
	outside := h.dir + "/outside"
	h.write(outside+"/text", "text")
	// It has room for all of a round's calls, which may be over before they are waited for.
	called, answer := make(chan struct{}, 256), handingOn(t, outside)
	h.model.Respond(func(r modeltest.Request) modeltest.Reply {
		select {
		case called <- struct{}{}:
		default:
		}
		return answer(r)
	})
	gw, script := h.start(), rand.New(rand.NewPCG(*faultSeed, 2))
	chats, awaited, heard := map[string]telegramtest.Chat{}, map[string]bool{}, map[string]bool{}
	decisions := 0
	// hear takes one message, and answers it if it asks for approval.
	hear := func() {
		sent := bot.NextSent()
		word, tag, _ := strings.Cut(sent.Text, " ")
		if approve := approveLine.FindString(sent.Text); approve != "" {
			decision := " allow-once"
			if strings.Contains(sent.Text, "/refuse-") {
				decision = " deny"
			}
			bot.DM(ada, approve+decision)
			decisions++
		} else if chat, known := chats[tag]; known && chat.ID != sent.Chat {
			t.Errorf("%q went to %d", sent.Text, sent.Chat)
		} else if known && word != "started" {
			if word == "result" {
				heard[tag] = true
			}
			delete(awaited, tag)
		}
	}
	bot.DM(ada, "hello") // a bot cannot write first
	hear()
	mostRuns := map[string]int{} // by counter
	for round := range *faultKills {
		for len(called) > 0 {
			<-called
		}
		approval := []string{"change", "ask", "refuse"}[round%3]
		for i, verb := range []string{"spawn", "send", "nest", approval, "hook", "spawn", "send"} {
			from, tag := ada, fmt.Sprintf("t%d%do", round, i)
			if i > 4 {
				from, tag = bob, fmt.Sprintf("t%d%dg", round, i)
			}
			chats[tag], awaited[tag] = from.DM(), true
			if most, counted := map[string]int{"change": 1, "refuse": 0}[verb]; counted {
				counter := outside + "/" + verb + "-" + tag
				mostRuns[counter] = most
				h.write(counter, counterEnd)
			}
			if verb == "hook" {
				wantContains(t, h.postHook("agent", `{"message": "hook `+tag+`"}`), "200 ")
			} else {
				bot.DM(from, verb+" "+tag)
			}
		}
		// The kill comes around the owner's decision, or else while the work is being handed on.
		if round%2 == 0 {
			for before := decisions; decisions == before && len(awaited) > 0; {
				hear()
			}
			for left := script.IntN(4); left > 0 && len(awaited) > 0; left-- {
				hear()
			}
		} else {
			for range 1 + script.IntN(8) {
				<-called
			}
		}
		gw.kill()
		gw = h.start()
		for len(awaited) > 0 {
			hear()
		}
	}
	gw.stop()

	// A kill can repeat a send on Telegram, so it is the transcripts that show how often a result was given.
	var said strings.Builder
	hooks := regexp.MustCompile(`agent:main:hook:\w+`).FindAllString(h.run("sessions", "--limit", "100000"), -1)
	for _, key := range append(hooks, "main", "telegram:direct:"+fmt.Sprint(bob.ID)) {
		said.WriteString(h.run("sessions", "export", key))
	}
	for tag := range chats {
		if times := strings.Count(said.String(), "result "+tag); times > 1 || heard[tag] && times == 0 {
			t.Errorf("the result of %s was given %d times", tag, times)
		}
	}
	edits := 0
	for counter, most := range mostRuns {
		runs := readCounter(t, counter)
		if runs > most {
			t.Errorf("the edit of %s ran %d times", counter, runs)
		}
		edits += runs
	}
	t.Logf("%d kills, %d orders, %d results, %d decisions, %d edits", *faultKills, len(chats), len(heard), decisions, edits)
}
