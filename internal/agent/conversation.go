package agent

import (
	"context"
	"errors"
	"strings"
	"time"
	"unicode/utf8"

	"pincer/internal/model"
	"pincer/internal/prompt"
	"pincer/internal/store"
)

// Conversation turns a transcript into messages whose roles alternate and
// start with the user's, which some models insist on.
func Conversation(transcript []store.Message) []model.Message {
	msgs := make([]model.Message, 0, len(transcript))
	for len(transcript) > 0 {
		role, run := roleOf(&transcript[0]), 1
		for run < len(transcript) && roleOf(&transcript[run]) == role {
			run++
		}
		if len(msgs) > 0 || role == model.User {
			msgs = append(msgs, model.Message{Role: role, Text: joinTexts(transcript[:run])})
		}
		transcript = transcript[run:]
	}
	return msgs
}

func roleOf(m *store.Message) model.Role {
	if m.Role == store.Assistant {
		return model.Assistant
	}
	return model.User
}

func joinTexts(msgs []store.Message) string {
	if len(msgs) == 1 {
		return msgs[0].ForModel()
	}
	texts := make([]string, len(msgs))
	for i := range msgs {
		texts[i] = msgs[i].ForModel()
	}
	return strings.Join(texts, "\n\n")
}

// Summarize returns a summary that can stand in for history. A history too
// long for one call is folded into the summary a piece at a time.
func (r *Runner) Summarize(ctx context.Context, turn Turn, history []store.Message, focus string) (store.Message, error) {
	var record strings.Builder
	result := store.Message{Role: store.Summary, At: time.Now()}
	for i := range history {
		m := &history[i]
		record.WriteString(string(m.Role) + ": " + m.ForModel() + "\n\n")
		if m.Role != store.Summary {
			result.Covers = m.ID
		}
	}
	turn.System = prompt.Summarizer
	for rest := record.String(); rest != ""; {
		var piece string
		turn.Conversation = func(maxBytes int) ([]model.Message, error) {
			piece = cutAtLine(rest, max(maxBytes-len(result.Text), maxBytes/2, 1024))
			return []model.Message{{Role: model.User, Text: prompt.SummaryRequest(result.Text, piece, focus)}}, nil
		}
		answer, err := r.Answer(ctx, turn)
		if err != nil {
			return result, err
		} else if answer.Speech().Text == "" {
			return result, errors.New("the model's summary was empty")
		}
		result.Text, rest = answer.Text, rest[len(piece):]
	}
	result.Prompt = prompt.Summary(result.Text)
	return result, nil
}

// cutAtLine returns the start of text, within limit bytes and if possible whole lines.
func cutAtLine(text string, limit int) string {
	if len(text) <= limit {
		return text
	}
	if end := strings.LastIndexByte(text[:limit], '\n'); end > limit/2 {
		return text[:end+1]
	}
	for !utf8.RuneStart(text[limit]) {
		limit--
	}
	return text[:limit]
}
