package telegram

import (
	"cmp"
	"slices"
	"strings"
	"unicode/utf16"
)

// span returns the entity's range in bytes. It fails for one that is empty, lies
// outside text or would cut a character.
func (e *entity) span(text string) (start, end int, ok bool) {
	start, ok = byteOffset(text, e.Offset)
	if !ok {
		return 0, 0, false
	}
	length, ok := byteOffset(text[start:], e.Length)
	return start, start + length, ok && length > 0
}

func byteOffset(text string, units int) (int, bool) {
	for i, r := range text {
		if units <= 0 {
			return i, units == 0
		}
		units -= utf16.RuneLen(r)
	}
	return len(text), units == 0
}

// mentions returns the ids that the entities address. Telegram gives no id for
// an @username, so of those only the bot's own can be reported.
func (bot identity) mentions(text string, entities []entity) (ids []string) {
	// Bridges and local servers do not always mark a mention up.
	if len(entities) == 0 && strings.Contains(text, "@") && slices.ContainsFunc(strings.Fields(text), func(word string) bool {
		return strings.EqualFold(strings.TrimRight(word, ",.:;!?"), "@"+bot.username)
	}) {
		return []string{bot.ID}
	}
	for i := range entities {
		var id string
		switch e := &entities[i]; e.Type {
		case "text_mention":
			if e.User != nil {
				id = e.User.person().ID
			}
		case "mention", "bot_command":
			if start, end, ok := e.span(text); ok {
				if _, name, found := strings.Cut(text[start:end], "@"); found && strings.EqualFold(name, bot.username) {
					id = bot.ID
				}
			}
		}
		if id != "" && !slices.Contains(ids, id) {
			ids = append(ids, id)
		}
	}
	return ids
}

// markdown writes out the entities that carry meaning: hidden links and code.
func markdown(text string, entities []entity) string {
	var kept []*entity
	for i := range entities {
		if e := &entities[i]; e.Type == "text_link" || e.Type == "code" || e.Type == "pre" {
			kept = append(kept, e)
		}
	}
	if len(kept) == 0 {
		return text
	}
	// Of two that overlap, the outer one is written, and a link before code of the same span.
	slices.SortStableFunc(kept, func(a, b *entity) int {
		return cmp.Or(cmp.Compare(a.Offset, b.Offset), cmp.Compare(b.Length, a.Length), cmp.Compare(b.URL, a.URL))
	})

	var out strings.Builder
	written := 0
	for _, e := range kept {
		start, end, ok := e.span(text)
		if !ok || start < written {
			continue
		}
		out.WriteString(text[written:start])
		written = end
		switch body := text[start:end]; e.Type {
		case "text_link":
			out.WriteString("[" + body + "](" + e.URL + ")")
		case "code":
			out.WriteString(inlineCode(body))
		case "pre":
			if out.Len() > 0 && !strings.HasSuffix(out.String(), "\n") {
				out.WriteByte('\n')
			}
			out.WriteString(codeBlock(body, e.Language))
			if end < len(text) && text[end] != '\n' {
				out.WriteByte('\n')
			}
		}
	}
	out.WriteString(text[written:])
	return out.String()
}

func inlineCode(body string) string {
	ticks := fence(body, 1)
	if len(ticks) > 1 {
		body = " " + body + " "
	}
	return ticks + body + ticks
}

func codeBlock(body, language string) string {
	ticks := fence(body, 3)
	return ticks + language + "\n" + strings.TrimSuffix(body, "\n") + "\n" + ticks
}

// fence returns a run of backticks longer than any in body.
func fence(body string, atLeast int) string {
	run := 0
	for _, r := range body {
		run++
		if r != '`' {
			run = 0
		}
		atLeast = max(atLeast, run+1)
	}
	return strings.Repeat("`", atLeast)
}
