package agent

import (
	"context"
	"errors"
	"slices"
	"strings"

	"pincer/internal/agent/prompt"
	"pincer/internal/store"
	"pincer/internal/support/lazy"
)

const (
	// maxContinuations is how often an answer that reached the model's limit is continued.
	maxContinuations = 2

	continueNote = "[Your answer was cut off by a limit on its length. Go on from its very last character, without repeating anything or remarking on this.]"
	blankNote    = "[Your answer was empty, and what you write beside a tool call is not shown. An answer is expected: give all of it now.]"
	cutOffRemark = "⚠️ This answer is cut off, because it reached the model's limit on length."
)

var (
	errEmptyAnswer = errors.New("the model's answer was empty")
	errCutOff      = errors.New("the answer was cut off; if it needs more room, raise the model's maxTokens")
)

// whole makes the most of what a model ended its turn with. It returns an answer with tool calls if the model goes on with those.
func (t *Turn) whole(ctx context.Context, answer Answer, progress func(Stage, string)) (Answer, error) {
	if aside := t.spoken().Aside; len(aside) > 2*len(answer.Text) && t.owesAnswer() {
		// Some models give their answer beside their last tool call, and then add a line or nothing.
		answer.Text = strings.TrimSpace(aside + "\n\n" + answer.Speech().Text)
		return answer, nil
	}
	if t.isBlank(answer) {
		again, err := t.askAgain(ctx, progress, store.Message{Role: store.Briefing, Text: blankNote})
		if err != nil || len(again.Calls) > 0 {
			return again, err
		}
		answer = again
	}
	if t.isBlank(answer) && !t.mayKeepQuiet(answer) {
		return answer, errEmptyAnswer
	}
	for i := 0; answer.CutOff && answer.Text != "" && i < maxContinuations; i++ {
		start := withoutCutWord(answer.Text)
		rest, err := t.askAgain(ctx, nil, store.Message{Role: store.Assistant, Text: start}, store.Message{Role: store.Briefing, Text: continueNote})
		if t.worthWaiting(err) {
			return answer, err
		} else if err != nil || rest.Text == "" {
			return answer, context.Cause(ctx) // unless the turn has been ended, what there is goes out, marked
		}
		answer.Text, answer.CutOff = start+rest.Text, rest.CutOff
	}
	return answer, nil
}

// withoutCutWord drops the last word of a text, and keeps the space before it. Models do
// not show whether they go on with that word or the next, so they are made to write it again.
func withoutCutWord(text string) string {
	const longestWord = 40 // beyond that it is a link, or a script without spaces
	if start := strings.LastIndexAny(text, " \n") + 1; start > 0 && len(text)-start <= longestWord {
		return text[:start]
	}
	return text
}

// owesAnswer reports whether someone has put a question, and has had no word yet.
func (t *Turn) owesAnswer() bool {
	return t.Last().Source != store.FromHeartbeat && !t.unaddressed() && !t.spoken().Answered
}

// isBlank reports whether an answer leaves a question without a word. Only a job that no person is waiting for may choose silence.
func (t *Turn) isBlank(answer Answer) bool {
	if source := t.Last().Source; source != store.FromChat && source != store.FromOperator {
		return t.owesAnswer() && answer.Text == ""
	}
	return t.owesAnswer() && answer.Speech().Text == ""
}

// questionMark does not match the start of a link's query.
var questionMark = lazy.Regexp(`\?(\W|$)|[？؟]`)

// mayKeepQuiet reports whether an agent that was named has chosen the silence that its prompt offers, as after a "thanks". A question always gets a word.
func (t *Turn) mayKeepQuiet(answer Answer) bool {
	job := t.Last()
	asks := func(job store.Job) bool { return !job.Unaddressed && questionMark().MatchString(job.Message.Text) }
	return job.Message.InGroup() && !t.Session.NeedsMention(job.RequireMention) &&
		strings.Contains(strings.ToUpper(answer.Text), prompt.Silence) && !slices.ContainsFunc(t.Jobs, asks)
}

// askAgain repeats the latest request with messages after it that are not recorded.
func (t *Turn) askAgain(ctx context.Context, progress func(Stage, string), more ...store.Message) (Answer, error) {
	t.followUp = more
	defer func() { t.followUp = nil }()
	return t.rt.runner.Answer(ctx, t.conversationCall(ctx, progress))
}
