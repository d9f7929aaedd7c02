package agent

import (
	"regexp"
	"strings"
	"unicode"
	"unicode/utf8"

	"pincer/internal/prompt"
)

var reasoningTags = []string{"think", "thinking", "thought", "reasoning"}

// withoutReasoning removes the blocks in which some models think aloud before
// they answer. One that is never closed is all reasoning. The same tags later
// in an answer are its content.
func withoutReasoning(text string) string {
	text = strings.TrimSpace(text)
	for _, tag := range reasoningTags {
		if rest, ok := strings.CutPrefix(text, "<"+tag+">"); ok {
			_, answer, _ := strings.Cut(rest, "</"+tag+">")
			return withoutReasoning(answer)
		}
	}
	// Some chat templates put the opening tag in the prompt.
	if before, answer, ok := strings.Cut(text, "\n</think>\n"); ok && !strings.Contains(before, "<think>") && !strings.Contains(before, "```") {
		return strings.TrimSpace(answer)
	}
	return text
}

func isEdge(r rune) bool { return unicode.IsSpace(r) || unicode.IsPunct(r) || r == '`' }

// willBeShown reports whether an answer that starts with text is sure to reach the chat.
func willBeShown(text string) bool {
	if text = strings.TrimSpace(text); strings.HasPrefix(text, "<") && !strings.Contains(text, ">") {
		return false
	}
	text = strings.TrimFunc(withoutReasoning(text), isEdge)
	return len(text) > len(prompt.Silence) || !strings.EqualFold(text, prompt.Silence[:len(text)])
}

var replyTag = regexp.MustCompile(`\[\[\s*reply_to(?:_current|\s*:\s*([^\]\s]*))\s*\]\]`)

// Speech is what an answer asks to have sent.
type Speech struct {
	// Text is empty if the agent chose to stay silent.
	Text string
	// Quotes is set if it should reply to the message QuoteID or, without one, to the question.
	Quotes  bool
	QuoteID string
}

// Speech reads the control tokens in an answer and removes them.
func (a Answer) Speech() Speech {
	s := Speech{Text: a.Text}
	if tag := replyTag.FindStringSubmatch(s.Text); tag != nil {
		s = Speech{strings.TrimSpace(replyTag.ReplaceAllString(s.Text, "")), true, tag[1]}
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

// heartbeatOK is what a heartbeat answers when there is nothing to report.
const heartbeatOK = "HEARTBEAT_OK"

// maxAllClear is how many characters beside heartbeatOK still count as nothing to report.
const maxAllClear = 300

// AsHeartbeat returns the answer without its all-clear token, or with no text if that is all that it says.
func (a Answer) AsHeartbeat() Answer {
	bare := strings.TrimFunc(a.Text, isEdge)
	rest := strings.TrimSuffix(strings.TrimPrefix(bare, heartbeatOK), heartbeatOK)
	if rest != bare {
		if a.Text = strings.TrimSpace(strings.Replace(a.Text, heartbeatOK, "", 1)); utf8.RuneCountInString(rest) <= maxAllClear {
			a.Text = ""
		}
	}
	return a
}

func isSilence(line string) bool {
	return strings.EqualFold(strings.TrimFunc(line, isEdge), prompt.Silence)
}
