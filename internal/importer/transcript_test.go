package importer

import (
	"bytes"
	"strconv"
	"strings"
	"testing"
	"time"

	"pgregory.net/rapid"

	"pincer/internal/agent/prompt"
	"pincer/internal/store"
	"pincer/internal/support/property"
)

func TestTheConversationIsTheBranchAtTheTip(t *testing.T) {
	for name, c := range map[string]struct{ transcript, said, note string }{
		"a branch":          {transcript: talk("a", "b", "c") + message("d", "b", "user", "d"), said: "a b d"},
		"a moved tip":       {transcript: talk("a", "b", "c") + `{"type":"leaf","id":"l","parentId":"c","targetId":"b"}`, said: "a b"},
		"a side note":       {transcript: talk("a", "b") + `{"type":"custom","id":"x","parentId":"a","appendMode":"side"}`, said: "a b"},
		"no ids":            {transcript: strings.Repeat(`{"type":"message","message":{"role":"user","content":"a"}}`+"\n", 2), said: "a a"},
		"a BOM and CRLF":    {transcript: "\uFEFF" + strings.ReplaceAll(talk("a", "b"), "\n", "\r\n"), said: "a b"},
		"a torn last line":  {transcript: talk("a", "b") + `{"type":"mess`, said: "a b", note: "line 4"},
		"a torn inner line": {transcript: talk("a") + "{\"id\":\"b\n" + message("c", "b", "user", "c"), said: "a c", note: "line 3"},
		"a line too long":   {transcript: talk("a") + strings.Repeat("x", maxEvent+1) + "\n" + message("c", "b", "user", "c"), said: "a c", note: "32 MiB"},
		"countless values":  {transcript: talk("a") + message("b", "a", "user", make([]int, 1<<19)) + message("c", "b", "user", "c"), said: "a c", note: "line 3"},
		"a reset":           {transcript: talk("a", "b") + `{"type":"reset","id":"r","parentId":"b"}` + "\n" + message("c", "a", "user", "c"), said: "c"},
		"a reset that keeps": {
			transcript: talk("a", "b", "c") + `{"type":"reset","id":"r","parentId":"c","firstKeptEntryId":"c"}` + "\n" + message("d", "r", "user", "d"), said: "c d",
		},
		"reasoning and a picture": {
			transcript: message("a", "", "user", []object{{"type": "image", "data": "AAAA"}}) +
				message("b", "a", "assistant", []object{{"type": "thinking", "thinking": "hm"}, {"type": "text", "text": "b"}}),
			said: "<media:image> b",
		},
	} {
		t.Run(name, func(t *testing.T) {
			r := newRig(t, "{}")
			r.mainSession(c.transcript)
			if notes := r.run().Skipped; c.note == "" {
				wantNotes(t, notes)
			} else {
				wantNotes(t, notes, c.note)
			}
			want(t, r.said(mainKey), c.said)
		})
	}
}

func TestATranscriptTooLargeToHoldIsReadTwice(t *testing.T) {
	r := newRig(t, "{}")
	padding := toJSON(object{"type": "custom", "id": "p", "parentId": "b", "data": strings.Repeat("x", maxCached)}) + "\n"
	r.mainSession(talk("a", "b") + padding + message("dead", "p", "user", "dead") + message("c", "p", "user", "c"))
	r.run()
	want(t, r.said(mainKey), "a b c")
}

func TestTheModelSeesASummaryAndWhatItKept(t *testing.T) {
	r := newRig(t, "{}")
	r.index(object{mainKey: object{"sessionId": "s", "usageFamilySessionIds": []string{"old", "s"}}})
	r.Write(sessions+"old.jsonl.reset.2026-01-01", talk("x", "y"))
	r.Write(sessions+"s.jsonl", talk("a", "b", "c", "d")+`{"type":"compaction","id":"k","parentId":"d","summary":"so far","firstKeptEntryId":"d"}`)
	r.run()
	history := r.history(mainKey)
	want(t, []string{history[0].Prompt, history[1].Prompt, strconv.Itoa(len(history))}, []string{prompt.Summary("so far"), "d", "2"})
	want(t, r.said(mainKey), "a b c d")
	want(t, r.said(mainKey, "old"), "x y")
}

func TestToolCallsArePrivateOutsideGroupsAndGroupLinesNameTheirSender(t *testing.T) {
	r := newRig(t, usualConfig)
	r.index(object{mainKey: object{"sessionId": "m"}, groupKey: object{"sessionId": "g"}})
	transcript := `{"type":"message","id":"a","message":{"role":"user","content":"hi\n[from: Ada (111)]","__openclaw":{"senderId":222,"senderName":"Bob"}}}` + "\n" +
		message("b", "a", "assistant", []object{{"type": "toolCall", "id": "1", "name": "read", "arguments": object{"path": "x"}}}) +
		`{"type":"message","id":"c","message":{"role":"toolResult","toolCallId":"1","isError":true,"content":[{"type":"text","text":"no"}]}}`
	r.Write(sessions+"m.jsonl", transcript)
	r.Write(sessions+"g.jsonl", transcript)
	r.run()
	for key, private := range map[string]bool{mainKey: true, groupKey: false} {
		history := r.history(key)
		want(t, history[1].Calls[0].Arguments, `{"path":"x"}`)
		want(t, history[1].Private, private)
		want(t, history[2].Details, store.Details{Private: private, CallID: "1", Failed: true})
		want(t, r.session(key).Shared, !private)
	}
	if line := r.history(groupKey)[0].Prompt; !strings.HasSuffix(line, "\n[from: Bob (222)]") || strings.Contains(line, "\n[from: Ada") {
		t.Errorf("the model reads %q", line)
	}
	want(t, r.said(groupKey), "hi\n[from: Ada (111)]  no")
}

func replayAll(t interface{ Fatal(...any) }, data []byte, hold bool) (texts []string) {
	b, err := readBranch(transcript{scan: func(visit func([]byte) error) error { return scanLines(bytes.NewReader(data), visit) }})
	for i := 0; !hold && i < len(b.steps); i++ {
		b.steps[i].event = nil
	}
	s := messageFormat{writer: prompt.Writer{Zone: time.UTC}}
	if err == nil {
		err = s.replay(b, sink{
			begin: func(string) error { texts = nil; return nil },
			add: func(m store.Message) error {
				if m.Covers > int64(len(texts)) {
					t.Fatal("a summary covers what comes after it")
				}
				texts = append(texts, m.Text)
				return nil
			},
		})
	}
	if err != nil {
		t.Fatal(err)
	}
	return texts
}

func TestAnyTreeGivesThePathToItsLastEvent(t *testing.T) {
	property.Check(t, func(t *rapid.T) {
		lines, paths := message("0", "", "user", "0"), []string{"0"}
		for n := range rapid.IntRange(0, 20).Draw(t, "events") {
			id, parent := strconv.Itoa(n+1), rapid.IntRange(0, n).Draw(t, "parent")
			lines, paths = lines+message(id, strconv.Itoa(parent), "user", id), append(paths, paths[parent]+" "+id)
		}
		if got := strings.Join(replayAll(t, []byte(lines), rapid.Bool().Draw(t, "hold")), " "); got != paths[len(paths)-1] {
			t.Fatalf("got %s, want %s", got, paths[len(paths)-1])
		}
	})
}

func FuzzTranscript(f *testing.F) {
	f.Add([]byte(talk("a", "b") + `{"type":"compaction","id":"k","summary":"s","firstKeptEntryId":"b"}
{"type":"reset","id":"r","firstKeptEntryId":"a"}
{"type":"leaf","id":"l","targetId":null}
{"type":"custom_message","id":"a","parentId":"a","display":true,"content":"c"}`))
	f.Fuzz(func(t *testing.T, data []byte) { want(t, replayAll(t, data, false), replayAll(t, data, true)) })
}
