package agent

import (
	"cmp"
	"encoding/json"
	"fmt"
	"slices"
	"time"

	"pincer/internal/agent/prompt"
	"pincer/internal/agent/tool/policy"
	"pincer/internal/config"
	"pincer/internal/store"
	"pincer/internal/support/clip"
)

// Trimming keeps the working history small. It puts in force a summary that was written
// ahead, and prunes bulky messages. It happens only between turns, and changes no stored message.

const (
	// worthACacheMiss is the saving, in bytes, for which a history is trimmed in the middle of a sitting.
	worthACacheMiss = 128 << 10
	// manyMessages is the same for a history of short messages, each of which costs more than its text.
	manyMessages = 256
	// The last few exchanges are not pruned, since their task may go on. After a long pause, only the last.
	sparedExchanges = 3
	longPause       = time.Hour

	// Nothing up to these sizes is pruned. A voice note's transcript is an attachment.
	smallResult, smallAttachment = 400, 2000
	// keptEnds is how much of each end of a result stays, where results are not cleared.
	keptEnds = 1500

	pictureLeftOut = "[The picture is no longer shown. To see it, read its file if one is named, or ask for it again.]"
)

// trim shortens a history for good if that is due, and reports whether it has.
func (t *Turn) trim(history []store.Message) (bool, error) {
	cold, size := t.opensSitting(), Size(history)
	if t.midTask() || !cold && size < worthACacheMiss && (t.ahead == nil || len(history) < 2*manyMessages) {
		return false, nil
	}
	var markers []store.Message
	var rest []store.Message
	if t.ahead == nil {
		rest = slices.Clone(history)
	} else {
		rest = withSummary(history, t.ahead)
		markers = append(markers, rest[0])
	}
	spared := sparedExchanges
	if t.pause() > longPause {
		spared = 1
	}
	old := rest[:lastExchanges(rest, spared)]
	before := Size(old)
	if t.canReopen() {
		prune(old, &t.Config.History.Pruning, t.prunedTo)
	}
	if Size(old) != before {
		markers = append(markers, store.Message{Role: store.Briefing, Details: store.Details{Prunes: old[len(old)-1].ID}})
	}
	if len(markers) == 0 || !cold && size-Size(rest) < worthACacheMiss && len(history)-len(rest) < max(manyMessages, len(rest)) {
		return false, nil
	}
	if t.ahead != nil && t.Config.History.Compaction.Notify {
		t.remark("⚙️ Older messages have been replaced by a summary.")
	}
	for i := range markers {
		markers[i].At, markers[i].Partition = time.Now(), t.Last().WorkPartition()
	}
	return true, t.update(func(tx *store.Tx, session *store.Session) error { return saveSummary(tx, session, markers...) })
}

// canReopen reports whether the turn's model can get back what has been pruned.
func (t *Turn) canReopen() bool { return slices.Contains(t.caller.Tools, "sessions_history") }

// withSummary returns a history as it is once a summary that was written ahead is in force.
func withSummary(history []store.Message, ahead *store.Message) []store.Message {
	summary := *ahead
	summary.Role = store.Summary
	covered := 0
	for covered < len(history) && (history[covered].Role == store.Summary || history[covered].ID <= summary.Covers) {
		covered++
	}
	return slices.Concat([]store.Message{summary}, history[covered:])
}

// lastExchanges returns the index at which the last few answered exchanges of a history begin.
func lastExchanges(history []store.Message, count int) int {
	for i := range slices.Backward(history) {
		if m := &history[i]; m.Role == store.Assistant && len(m.Calls) == 0 {
			count--
			if count < 0 {
				return i + 1
			}
		}
	}
	return 0
}

// isMarker reports whether a message is only a record of trimming or of a failure, which no model reads.
func isMarker(m store.Message) bool {
	return m.Role == store.Briefing && (m.Covers > 0 || m.Prunes > 0 || m.Ending != nil && m.Ending.Failure != "")
}

// prune shortens the tool calls, results and attachments of the messages whose ids are above done.
func prune(history []store.Message, settings *config.Pruning, done int64) {
	var caller *store.Message
	for i := 0; i < len(history) && settings.Enabled; i++ {
		switch m := &history[i]; {
		case m.ID <= done:
		case m.Role == store.Assistant && len(m.Calls) > 0:
			caller, m.Thought, m.Calls = m, nil, slices.Clone(m.Calls)
			for j, call := range m.Calls {
				if len(call.Arguments) > smallAttachment && policy.Passes(settings.Tools, call.Name) {
					m.Calls[j].Arguments = shortArguments(call.Arguments, m.ID)
				}
			}
		case m.Role == store.ToolResult && policy.Passes(settings.Tools, toolOf(caller, m)):
			m.Prompt = shortResult(m, settings)
			dropPictures(m)
		case m.Role == store.User:
			m.Prompt = prompt.ShortenAttachments(m.ForModel(), func(content string) string {
				if len(content) <= smallAttachment {
					return content
				}
				return clip.Lines(content, smallResult) + "\n  " + leftOut(m.ID)
			})
			dropPictures(m)
		}
	}
}

func dropPictures(m *store.Message) {
	if len(m.Images) > 0 {
		m.Prompt, m.Images = m.Prompt+"\n"+pictureLeftOut, nil
	}
}

func toolOf(caller, result *store.Message) string {
	for i := 0; caller != nil && i < len(caller.Calls); i++ {
		if caller.Calls[i].ID == result.CallID {
			return caller.Calls[i].Name
		}
	}
	return ""
}

func leftOut(id int64) string {
	return fmt.Sprintf("[Left out. sessions_history with messageId %d shows it.]", id)
}

func shortResult(m *store.Message, settings *config.Pruning) string {
	switch text := m.ForModel(); {
	case settings.Clear && len(text) > smallResult:
		return cmp.Or(settings.Placeholder, "[An old result.]") + " " + leftOut(m.ID)
	case len(text) > 3*keptEnds:
		tail := text[len(clip.Bytes(text, len(text)-keptEnds)):]
		return clip.Bytes(text, keptEnds) + "\n" + leftOut(m.ID) + "\n" + tail
	default:
		return text
	}
}

// shortArguments replaces the long values of a call, such as the text of a file that it wrote.
func shortArguments(arguments string, id int64) string {
	var values map[string]json.RawMessage
	_ = json.Unmarshal([]byte(arguments), &values) // of a malformed call nothing is worth keeping
	short := map[string]any{}
	for name, value := range values {
		short[name] = value
		if len(value) > smallResult {
			short[name] = leftOut(id)
		}
	}
	text, _ := json.Marshal(short) // every value is valid
	return string(text)
}
