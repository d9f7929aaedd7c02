package agent

import (
	"encoding/json"
	"strings"
	"unicode"
	"unicode/utf8"

	"pincer/internal/agent/marks"
	"pincer/internal/agent/prompt"
	"pincer/internal/model"
	"pincer/internal/support/lazy"
)

var replyTag = lazy.Regexp(`\[\[\s*reply_to(?:_current|\s*:\s*([^\]\s]*))\s*\]\]`)

func isEdge(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) || r == '`' }

// willBeShown reports whether an answer that starts with text is sure to reach the chat.
func willBeShown(text string) bool {
	const longest = 256 // of a silence with its punctuation; the bound keeps a stream's cost linear
	if len(text) > longest {
		return true
	}
	text = strings.TrimFunc(text, isEdge)
	return len(text) > len(prompt.Silence) || !strings.EqualFold(text, prompt.Silence[:len(text)])
}

// Speech is what an answer asks to have sent.
type Speech struct {
	// Text is empty if the agent chose to stay silent. It still has its Directives.
	Text string
	// Quotes is set if it should reply to the message QuoteID or, without one, to the question.
	Quotes  bool
	QuoteID string
}

// Speech reads the control tokens in an answer and removes them.
func (a Answer) Speech() Speech {
	s := Speech{Text: a.Text}
	if strings.Contains(s.Text, "[[") {
		text := marks.EditProse(s.Text, func(prose string) string {
			if tag := replyTag().FindStringSubmatch(prose); tag != nil && !s.Quotes {
				s.Quotes, s.QuoteID = true, tag[1]
			}
			return replyTag().ReplaceAllString(prose, "")
		})
		s.Text = strings.TrimSpace(text)
	}
	if isSilentAction(s.Text) {
		return Speech{}
	}
	// A token that is set apart by punctuation is a signal. One inside a sentence is a word.
	if remark, ok := strings.CutPrefix(s.Text, prompt.Silence); ok && strings.IndexAny(strings.TrimLeft(remark, " "), "-–—:(") == 0 {
		return Speech{}
	}
	for _, token := range []string{prompt.Silence, heartbeatOK} {
		if said, ok := strings.CutSuffix(s.Text, token); ok && len(strings.TrimRight(said, " ")) < len(said) &&
			strings.TrimRight(said, " ") != strings.TrimRight(said, " .!?。！？") {
			s.Text = strings.TrimSpace(said)
		}
	}
	// Models also add the token as a line of its own before or after an answer.
	if first, rest, _ := strings.Cut(s.Text, "\n"); isSilence(first) {
		s.Text = strings.TrimSpace(rest)
	}
	if last := strings.LastIndexByte(s.Text, '\n') + 1; isSilence(s.Text[last:]) {
		s.Text = strings.TrimSpace(s.Text[:last])
	}
	return s
}

// Shown returns what a chat may see of an answer, or of the start of one.
func Shown(text string) string {
	return ReadDirectives(Answer{Response: model.Response{Text: strings.TrimSpace(text)}}.Speech().Text).Text
}

// heartbeatOK is what a heartbeat answers when there is nothing to report.
const heartbeatOK = "HEARTBEAT_OK"

// maxAllClear is how many characters beside heartbeatOK still count as nothing to report.
const maxAllClear = 300

// AsHeartbeat returns the answer without its all-clear token, or with no text if that is all that it says.
func (a Answer) AsHeartbeat() Answer {
	bare := strings.TrimFunc(a.Text, isEdge)
	rest := strings.TrimSuffix(strings.TrimPrefix(bare, heartbeatOK), heartbeatOK)
	if rest != bare {
		a.Text = strings.TrimSpace(strings.Replace(a.Text, heartbeatOK, "", 1))
		if utf8.RuneCountInString(rest) <= maxAllClear {
			a.Text = ""
		}
	}
	return a
}

func isSilence(line string) bool {
	line = strings.TrimFunc(line, isEdge)
	return strings.EqualFold(line, prompt.Silence) || line == heartbeatOK
}

// isSilentAction reports whether text is the silence token as some models wrap it: {"action": "NO_REPLY"}.
func isSilentAction(text string) bool {
	var wrapped struct{ Action string }
	return strings.HasPrefix(text, "{") && json.Unmarshal([]byte(text), &wrapped) == nil && isSilence(wrapped.Action)
}
