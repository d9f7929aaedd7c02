package markup

import (
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"
)

// markupRoom is how many bytes a new message sets aside beyond its text, so that it seldom has to grow.
const markupRoom = 128

// A writer writes stretches of a document as single messages.
type writer struct {
	target
	doc document
	// bare leaves out every mark but links, whose URL would be lost.
	bare bool
	draft
	// history holds earlier drafts of a long message, for shorten.
	history []draft
	// The tags of a link are needed several times, and are costly to make.
	lastLink     mark
	lastLinkTags Tags
}

// A draft is a message so far. Assigning an earlier copy undoes later writes.
type draft struct {
	out                  []byte
	open                 style
	start, reached       int // the stretch of the document that out shows
	units, breaks, marks int
}

// write makes a message of as much of text[start:end] as fits. It leaves the
// message in w.out and returns the offset it reached.
func (w *writer) write(start, end int) int {
	w.draft, w.history = draft{out: w.out[:0], start: start, reached: start}, w.history[:0]
	w.fill(end)
	w.closeTo(0)
	return w.reached
}

// shorten is write with an earlier end. It keeps what it can of the work done.
func (w *writer) shorten(end int) int {
	for i, earlier := range slices.Backward(w.history) {
		if earlier.reached <= end {
			w.draft, w.history = earlier, w.history[:i]
			w.fill(end)
			w.closeTo(0)
			return w.reached
		}
	}
	return w.write(w.start, end)
}

// fill holds white space back until text follows it, so that marks touch their
// text and no message ends in white space.
func (w *writer) fill(end int) {
	pos := w.reached
	keep := len(w.open) // how many of the open marks also cover the white space held back
	for _, span := range w.doc.spansFrom(pos) {
		if pos == end {
			break
		}
		next := span.style
		if w.bare {
			next = next.only(link)
		}
		keep = min(keep, w.open.shared(next))
		for line := range strings.Lines(w.doc.text[pos:min(span.end, end)]) {
			from := pos + leadingSpace(line)
			pos += len(line)
			words := strings.TrimSpace(line)
			if words == "" {
				continue
			}
			before := w.draft
			if w.units > w.limit/2 {
				w.history = append(w.history, before)
			}
			gap := w.doc.text[w.reached:from]
			if w.Spaced && gap == "" && from > w.start && needsSpace(w.doc.text[:from], w.open[keep:], next[keep:], words) {
				gap = " "
			}
			w.restyle(keep, gap, next)
			n := w.putText(words, w.room())
			if n == 0 {
				w.draft = before
				return
			}
			w.reached, keep = from+n, len(next)
			if n < len(words) {
				return
			}
		}
	}
}

// restyle closes all but keep marks, writes the white space gap, and opens next.
func (w *writer) restyle(keep int, gap string, next style) {
	indent := strings.LastIndexByte(gap, '\n') + 1
	if indent > 0 {
		if i := slices.IndexFunc(w.open[:keep], func(m mark) bool { return !w.tags(m).Multiline }); i >= 0 {
			keep = i
		}
	}
	if keep < len(w.open) || keep < len(next) {
		// A platform may cut outer marks where an inner one starts or ends.
		w.marks += len(next)
	}
	w.closeTo(keep)
	w.put(gap[:indent])
	if keep == 0 && (next.has(quote) || next.has(codeBlock)) {
		w.put(w.tags(next[0]).Open) // indentation belongs inside these
		keep++
	}
	w.put(gap[indent:])
	for _, m := range next[keep:] {
		w.put(w.tags(m).Open)
	}
	w.open = next
}

func (w *writer) closeTo(keep int) {
	for _, m := range slices.Backward(w.open[keep:]) {
		w.put(w.tags(m).Close)
	}
	w.open = w.open[:keep]
}

// room returns how many units of text fit before the open marks must be closed.
func (w *writer) room() int {
	units, breaks := w.units, w.breaks
	for _, m := range w.open {
		closer := w.tags(m).Close
		units, breaks = units+w.length(closer), breaks+w.breaksIn(closer)
	}
	if w.MaxLines > 0 && breaks >= w.MaxLines || w.MaxMarks > 0 && w.marks > w.MaxMarks {
		return 0
	}
	return w.limit - units
}

func (w *writer) tags(m mark) Tags {
	if m.kind != link {
		return w.Dialect.tags(m)
	}
	if m != w.lastLink {
		w.lastLink, w.lastLinkTags = m, w.Link(m.arg)
	}
	return w.lastLinkTags
}

func (w *writer) put(markup string) {
	if markup != "" {
		w.out = append(w.out, markup...)
		w.units += w.length(markup)
		w.breaks += w.breaksIn(markup)
	}
}

// breaksIn counts the line breaks that count towards MaxLines.
func (w *writer) breaksIn(markup string) int {
	if w.MaxLines == 0 || w.TallCode && w.open.has(codeBlock) {
		return 0
	}
	return strings.Count(markup, "\n")
}

// putText escapes as much of text as fits in room and returns its length in bytes.
func (w *writer) putText(text string, room int) int {
	end, left, copied := len(text), room, 0
	backslashes := w.NeedsBackslash != nil && !w.open.has(code) && !w.open.has(codeBlock)
	for i, r := range text {
		units, escaped := w.width(r), ""
		if w.Escape != nil {
			if escaped = w.Escape(r); escaped != "" {
				units = w.length(escaped)
			}
		}
		if backslashes && w.NeedsBackslash(text[:i], text[i:]) {
			units, escaped = units+1, `\`+string(r)
		}
		if units > left {
			end = i
			break
		}
		left -= units
		if escaped != "" {
			w.out = append(append(w.out, text[copied:i]...), escaped...)
			copied = i + utf8.RuneLen(r)
		}
	}
	w.out = append(w.out, text[copied:end]...)
	w.units += room - left
	return end
}

// fits says whether text in one style makes a single message.
func (t target) fits(text string, s style) bool {
	w := writer{target: t}
	w.out = make([]byte, 0, len(text)+markupRoom)
	w.restyle(0, "", s)
	return w.putText(text, w.room()) == len(text)
}

func leadingSpace(text string) int {
	return len(text) - len(strings.TrimLeftFunc(text, unicode.IsSpace))
}
