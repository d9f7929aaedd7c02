package agent

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"pincer/internal/agent/prompt"
	"pincer/internal/model"
	"pincer/internal/store"
	"pincer/internal/support/clip"
)

const (
	// maxToolText is as much of a call or result as is worth summarising.
	maxToolText = 2000
	minPiece    = 1024
	// maxRefusals bounds the halvings for a provider that may be refusing a piece's content, not its length.
	maxRefusals = 4
)

// Size is about how many bytes messages add to a request.
func Size(msgs []store.Message) (size int) {
	for i := range msgs {
		size += msgs[i].Size()
	}
	return size
}

// Older returns the start of history that must be summarised for the rest to
// fit in keep bytes. It never parts a tool call from its result.
func Older(history []store.Message, keep int) []store.Message {
	cut, awaited := len(history), false
	for i := range slices.Backward(history) {
		m := &history[i]
		keep -= m.Size()
		if keep < 0 {
			break
		}
		// Going backwards, a result awaits its call until the assistant's message comes.
		awaited = m.Role == store.ToolResult || awaited && m.Role != store.Assistant
		if !awaited {
			cut = i
		}
	}
	if cut == 1 && history[0].Role == store.Summary {
		return nil
	}
	return history[:cut]
}

// A SummaryTask is what to summarise, and how.
type SummaryTask struct {
	History []store.Message
	// Room is how many bytes one request may take.
	Room            int
	Focus, Thinking string
	// Facts also asks for those that will last.
	Facts bool
}

// A Digest is a summary that can stand in for a history, and the lasting facts if they were asked for.
type Digest struct{ Summary, Facts string }

// Summarize carries out a task. What is longer than its room, or than the model turns out to take, is folded in a piece at a time.
func (r *Runner) Summarize(ctx context.Context, call Call, task SummaryTask) (digest Digest, _ error) {
	system, history, room, refusals := prompt.Summarizer, task.History, task.Room, 0
	if task.Facts {
		system += prompt.FactsWanted
	}
	if len(history) > 1 && history[0].Role == store.Summary {
		digest.Summary, history = history[0].ForModel(), history[1:]
	}
	for rest := script(history); rest != ""; {
		piece := clip.Lines(rest, max(room-len(digest.Summary), room/2, minPiece))
		call.Request = func() (model.Request, error) {
			ask := model.Message{Role: model.User, Text: prompt.SummaryRequest(digest.Summary, piece, task.Focus)}
			return model.Request{System: system, Thinking: task.Thinking, Messages: []model.Message{ask}}, nil
		}
		switch answer, err := r.Answer(ctx, call); {
		case Overflowed(err) && len(piece) > minPiece:
			room = len(piece) / 2
		case refused(err) && !errors.Is(err, model.ErrContent) && len(piece) > 16*minPiece && refusals < maxRefusals:
			room, refusals = len(piece)/2, refusals+1
		case err != nil:
			return digest, err
		case answer.Speech().Text == "":
			return digest, errors.New("the model's summary was empty")
		default:
			summary, facts := prompt.CutFacts(answer.Text)
			digest, rest = Digest{summary, strings.TrimSpace(digest.Facts + "\n" + facts)}, rest[len(piece):]
		}
	}
	return digest, nil
}

// script writes a history out as plain text.
func script(history []store.Message) string {
	var b strings.Builder
	for i := range history {
		m := &history[i]
		text := m.ForModel()
		if m.Role == store.ToolResult {
			text = clip.Lines(text, maxToolText)
		}
		fmt.Fprintf(&b, "%s: %s\n", m.Role, text)
		for _, call := range m.Calls {
			fmt.Fprintf(&b, "(calls %s with %s)\n", call.Name, clip.Lines(call.Arguments, maxToolText))
		}
	}
	return b.String()
}
