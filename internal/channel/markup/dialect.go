package markup

import "math"

// A syntax describes a dialect. Only width and tags are required.
type syntax struct {
	// width is the length of a character in the unit that limits count.
	width func(rune) int
	// tags says how a mark is written.
	tags func(mark) tags
	// escape returns what to write in place of a character, or "" to keep it.
	escape func(rune) string
	// needsBackslash says whether the first character of rest needs one, outside code.
	needsBackslash func(before, rest string) bool
	// canLink says whether a URL may hide behind its label. Other links are
	// written as "label (URL)".
	canLink func(url string) bool
	// nest reduces a style to marks that the platform lets nest.
	nest func(style) style
	// maxLines and maxMarks limit one message, unless they are zero.
	maxLines, maxMarks int
	// tallCode is set if the lines within a code block do not count towards maxLines.
	tallCode bool
}

type tags struct {
	open, close string
	// multiline marks stay open across a line break; others are reopened.
	multiline bool
}

var syntaxes = [...]*syntax{
	PlainText:    &plainText,
	TelegramHTML: &telegramHTML,
	IRC:          &irc,
	WhatsApp:     &whatsApp,
	Discord:      &discordMarkdown,
	Slack:        &slackMrkdwn,
	GoogleChat:   &googleChat,
	Signal:       &signalCodes,
	PlainUTF16:   &plainUTF16,
}

// A target is a syntax with the longest message that may be written in it.
type target struct {
	syntax
	limit int
}

const (
	minLimit = len("&amp;")
	noLimit  = math.MaxInt / 16 // leaves room to convert to bytes
)

func newTarget(format Format) target {
	limit := noLimit
	if format.Limit > 0 {
		limit = min(max(format.Limit, minLimit), noLimit)
	}
	return target{*syntaxes[format.Dialect], limit}
}

// plain returns the target for Part.Plain: the same limits without markup.
func (t target) plain() target {
	t.tags, t.escape, t.maxMarks = plainText.tags, nil, 0
	t.needsBackslash = nil
	return t
}

// length measures markup, which is not escaped.
func (t target) length(markup string) int {
	n := 0
	for _, r := range markup {
		n += t.width(r)
	}
	return n
}
