package importer

import (
	"context"
	"encoding/json"
	"errors"
	"os"
	"strconv"
	"strings"
	"testing"

	"pincer/internal/chat"
	"pincer/internal/store"
)

func via(channel, account, to string) object {
	return object{"channel": channel, "accountId": account, "to": to}
}

func TestSettingsRouteAndOwnersChatCarryOver(t *testing.T) {
	r := newRig(t, usualConfig)
	r.index(object{
		mainKey: object{"sessionId": "m", "deliveryContext": via("telegram", "work", "telegram:111")},
		groupKey + ":topic:7": object{
			"sessionId": "g", "updatedAt": 2000, "lastInteractionAt": 1000, "subject": "Club", "groupActivation": "always", "thinkingLevel": "high",
			"providerOverride": "echo", "modelOverride": "echo", "lastChannel": "telegram", "lastTo": "telegram:-100", "lastThreadId": 7, "verboseLevel": 5,
			"sendPolicy": "deny",
		},
	})
	r.run()
	s := r.session(groupKey + ":topic:7")
	want(t, s.Settings, store.Settings{Activation: "always", Thinking: "high", Model: "echo/echo", Send: store.SendOff})
	want(t, *s.LastRoute, chat.Address{Channel: "telegram", Account: "default", Chat: "-100", Thread: "7"})
	want(t, []any{s.Kind, s.Subject, s.UpdatedAt.UnixMilli(), s.ActiveAt.UnixMilli(), s.Model != ""}, []any{chat.Group, "Club", int64(2000), int64(1000), true})
	r.inAgent(mainKey, func(tx *store.Tx, _ *store.Session) error {
		owner, err := tx.OwnerChat()
		want(t, owner.Origin, chat.Address{Channel: "telegram", Account: "work", Chat: "111"})
		return err
	})
}

func TestAGuestIsNeitherTheOwnersChatNorTheMainSessionsRoute(t *testing.T) {
	r := newRig(t, usualConfig)
	r.index(object{mainKey: object{"sessionId": "m", "deliveryContext": via("telegram", "", "telegram:222")}})
	r.Write(sessions+"m.jsonl", talk("a"))
	wantNotes(t, r.run().Skipped, "telegram:222")
	r.inAgent(mainKey, func(tx *store.Tx, s *store.Session) error {
		owner, err := tx.OwnerChat()
		want(t, owner == nil && s.LastRoute == nil, true)
		return err
	})
}

func TestKeysAreRespelledButNeverJoined(t *testing.T) {
	const prefix = "agent:main:"
	sharedMain := strings.Replace(usualConfig, "{", `{session: {dmScope: "main"},`, 1)
	for name, c := range map[string]struct {
		config string
		keys   map[string]string
	}{
		"a Discord thread":   {"{}", map[string]string{"discord:channel:9": "discord:channel:5:thread:9", "discord:channel:5": "discord:channel:5"}},
		"a WhatsApp account": {"{}", map[string]string{"whatsapp:group:1@g.us:thread:whatsapp-account-biz": "whatsapp:group:1@g.us"}},
		"Telegram accounts":  {usualConfig, map[string]string{"telegram:work:direct:111": "main", "telegram:work:direct:222": "telegram:direct:222"}},
		"main is taken":      {usualConfig, map[string]string{"telegram:work:direct:111": "telegram:work:direct:111", "main": "main"}},
		"main is shared":     {sharedMain, map[string]string{"telegram:work:direct:222": "telegram:work:direct:222", "telegram:work:direct:111": "telegram:work:direct:111"}},
		"a main key":         {`{session: {mainKey: "home"}}`, map[string]string{"main": "home"}},
	} {
		t.Run(name, func(t *testing.T) {
			r, entries := newRig(t, c.config), object{}
			for from := range c.keys {
				id := strconv.Itoa(len(entries))
				entries[prefix+from] = object{"sessionId": id, "parentSessionKey": prefix + "discord:channel:5"}
				r.Write(sessions+id+".jsonl", talk(from))
			}
			r.index(entries)
			r.run()
			for from, to := range c.keys {
				want(t, r.said(prefix+to), from)
			}
		})
	}
}

func TestTwoKeysWithOneTranscriptGoOnApart(t *testing.T) {
	r := newRig(t, "{}")
	r.index(object{mainKey: object{"sessionId": "s"}, groupKey: object{"sessionId": "s"}})
	r.Write(sessions+"s.jsonl", talk("a"))
	r.run()
	r.continueInPincer("private")
	want(t, []string{r.said(mainKey), r.said(groupKey)}, []string{"a private", "a"})
}

func TestSwitchingBackAndForth(t *testing.T) {
	r := newRig(t, "{}")
	r.mainSession(talk("a", "b"))
	r.run()
	want(t, r.run().Agents[0].Current, 1)

	r.mainSession(talk("a", "b", "c"))
	wantNotes(t, Leftovers(r.cfg), "have not been imported")
	_, err := CatchUp(t.Context(), r.cfg, r.to)
	must(t, err)
	want(t, r.said(mainKey), "a b c")
	wantNotes(t, Leftovers(r.cfg))
	report, err := CatchUp(t.Context(), r.cfg, r.to)
	want(t, err == nil && len(report.Agents) == 0, true)

	must(t, os.Remove(r.path(sessions+"s.jsonl")))
	wantNotes(t, r.run().Skipped, "missing")
	want(t, r.said(mainKey), "a b c")

	r.mainSession(talk("a", "b", "c"))
	r.run()
	r.continueInPincer("ours")
	r.mainSession(talk("a", "b", "c") + `{"type":"custom","id":"x"}`)
	wantNotes(t, r.run().Skipped)
	r.mainSession(talk("a", "b", "c", "theirs"))
	wantNotes(t, r.run().Skipped, "pincer's history is kept")
	want(t, r.said(mainKey), "a b c ours")
}

func TestASessionThatPincerBeganIsNotOverwritten(t *testing.T) {
	r := newRig(t, "{}")
	r.continueInPincer("ours")
	r.mainSession(talk("theirs"))
	want(t, r.run().Agents[0].Kept, 1)
	want(t, r.said(mainKey), "ours")
}

func (r *rig) past() (texts []string) {
	var ids []string
	r.inAgent(mainKey, func(tx *store.Tx, _ *store.Session) (err error) { ids, err = tx.PastTranscripts(mainKey); return err })
	for _, id := range ids {
		texts = append(texts, r.said(mainKey, id))
	}
	return texts
}

func TestATranscriptThatLostMessagesErasesNothing(t *testing.T) {
	for name, c := range map[string]struct {
		transcript string
		past       []string
	}{
		"cut short":         {talk("a"), nil},
		"emptied":           {"", nil},
		"cut in the middle": {talk("a", "c"), nil},
		"cut and continued": {talk("a", "x", "y", "z"), []string{"a x y z"}},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "{}")
			r.mainSession(talk("a", "b", "c"))
			r.run()
			r.mainSession(c.transcript)
			for range 2 {
				wantNotes(t, r.run().Skipped, "pincer's copy is kept")
				want(t, r.said(mainKey), "a b c")
				want(t, r.past(), c.past)
			}
			r.mainSession(talk("a", "b", "c", "d"))
			wantNotes(t, r.run().Skipped)
			want(t, r.said(mainKey), "a b c d")
		})
	}
}

func TestAnArchiveThatLostMessagesErasesNothing(t *testing.T) {
	r := newRig(t, "{}")
	r.mainSession(talk("a", "b"))
	r.run()
	r.index(object{mainKey: object{"sessionId": "new", "usageFamilySessionIds": []string{"s"}}})
	r.Write(sessions+"s.jsonl.reset.1", talk("a"))
	r.Write(sessions+"new.jsonl", talk("c"))
	r.run()
	want(t, append(r.past(), r.said(mainKey)), []string{"a b", "c"})
}

func TestATranscriptRestoredAfterPincerWentOnBecomesAnEarlierOne(t *testing.T) {
	r := newRig(t, "{}")
	r.index(object{mainKey: object{"sessionId": "s"}})
	r.run()
	r.continueInPincer("ours")
	r.Write(sessions+"s.jsonl", talk("a", "b"))
	for _, messages := range []int{2, 0} {
		report := r.run()
		wantNotes(t, report.Skipped, "earlier transcript")
		want(t, report.Agents[0].Messages, messages)
		want(t, append(r.past(), r.said(mainKey)), []string{"a b", "ours"})
	}
}

func TestWhatWasDeletedDoesNotComeBackAsAnEarlierTranscript(t *testing.T) {
	r := newRig(t, "{}")
	r.continueInPincer("ours")
	r.mainSession(talk("a"))
	r.run()
	r.inAgent(mainKey, func(tx *store.Tx, s *store.Session) error { _, err := tx.DeleteSession(s); return err })
	r.mainSession(talk("a", "b"))
	wantNotes(t, r.run().Skipped, "deleted")
	r.continueInPincer("anew")
	wantNotes(t, r.run().Skipped, "deleted")
	want(t, append(r.past(), r.said(mainKey)), []string{"anew"})
}

func TestAFailedStoreStaysPendingAndIsTriedAtTheNextStart(t *testing.T) {
	r := newRig(t, "{}")
	r.Write(sessions+indexName, `{"agent:main:main": {"sessionId": "s"}, "agent:main:x": {`)
	r.Write(sessions+"s.jsonl", talk("a"))
	for _, imported := range []int{1, 0} {
		report, err := CatchUp(t.Context(), r.cfg, r.to)
		must(t, err)
		wantNotes(t, report.Skipped, "damaged")
		want(t, report.Agents[0].Imported, imported)
		wantNotes(t, Unreadable(r.cfg), "damaged")
		want(t, Pending(r.cfg), []string{"main"})
	}
	r.mainSession(talk("a"))
	r.run()
	want(t, len(Pending(r.cfg))+len(Unreadable(r.cfg)), 0)
}

func BenchmarkImport(b *testing.B) {
	const count, length = 100, 100
	transcript, parent := "", ""
	for i := range length {
		id := strconv.Itoa(i)
		transcript += message(id, parent, []string{"user", "assistant"}[i%2], []object{{"type": "text", "text": strings.Repeat("word ", 175)}})
		parent = id
	}
	b.SetBytes(int64(count * len(transcript)))
	for b.Loop() {
		b.StopTimer()
		r, entries := newRig(b, "{}"), object{}
		for i := range count {
			id := strconv.Itoa(i)
			entries[groupKey+id] = object{"sessionId": id}
			r.Write(sessions+id+".jsonl", transcript)
		}
		r.index(entries)
		b.StartTimer()
		want(b, r.run().Agents[0].Messages, count*length)
	}
}

func TestAnInterruptedImportGoesOnWhereItStopped(t *testing.T) {
	r, entries := newRig(t, "{}"), object{}
	for _, id := range []string{"1", "2"} {
		entries[groupKey+id] = object{"sessionId": id}
		r.Write(sessions+id+".jsonl", talk("a")+`{"type":"custom"}`+strings.Repeat(" ", batchSize))
	}
	r.index(entries)
	ctx, cancel := context.WithCancel(t.Context())
	r.to.Progress = func(Progress) { cancel() }
	if _, err := CatchUp(ctx, r.cfg, r.to); !errors.Is(err, context.Canceled) {
		t.Fatal(err)
	}
	report, err := CatchUp(t.Context(), r.cfg, r.to)
	must(t, err)
	want(t, []any{report.Agents[0].Current, report.Agents[0].Imported, r.said(groupKey + "1"), r.said(groupKey + "2")}, []any{1, 1, "a", "a"})
}

func TestValidationFindsWhatIsMissingOrDiffers(t *testing.T) {
	r := newRig(t, "{}")
	r.mainSession(talk("a", "b"))
	check := func(depth Depth) *AgentReport {
		report, err := Check(t.Context(), r.cfg, Selection{}, depth)
		must(t, err)
		return report.Agents[0]
	}
	want(t, []int{check(Inspect).Pending, check(DryRun).Messages, check(Validate).Mismatches}, []int{1, 2, 1})
	want(t, check(Inspect).Bytes, 0)
	r.run()
	r.continueInPincer("ours")
	want(t, []int{check(Inspect).Current, check(DryRun).Messages, check(Validate).Mismatches}, []int{1, 0, 0})
	r.mainSession(strings.Replace(talk("a", "b"), `"content":"a"`, `"content":"z"`, 1))
	want(t, check(Validate).Mismatches, 1)
}

func FuzzIndexAndJobs(f *testing.F) {
	f.Add(`{"agent:main:telegram:work:direct:111":{"sessionId":"s","lastChannel":"telegram","lastTo":"tg:1","lastThreadId":4},"main":{"sessionId":"t"},"agent:":1}`)
	f.Add(`{"sessionKey":"telegram:direct:1","sessionTarget":"session:x","schedule":{"kind":"at","at":"x"},"payload":{"kind":"agentTurn"},"delivery":{}}`)
	cfg := newRig(f, usualConfig).cfg
	f.Fuzz(func(t *testing.T, text string) {
		r := newRun(cfg)
		found, _ := decodeIndex(strings.NewReader(text))
		seen := map[chat.SessionKey]bool{}
		for _, c := range r.assignKeys(cfg.Agents.Default, found) {
			if seen[c.key] || !strings.HasPrefix(string(r.convert(cfg.Agents.Default, c).session.Key), "agent:main:") {
				t.Fatalf("%q became %q", c.name, c.key)
			}
			seen[c.key] = true
		}
		var job cronJob
		if json.Unmarshal([]byte(text), &job) == nil {
			_, _ = r.job(&job)
		}
	})
}
