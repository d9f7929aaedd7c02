package markup_test

import (
	"cmp"
	"runtime"
	"strings"
	"testing"

	"pincer/internal/channel/markup"
)

type shape struct{ name, markdown string }

// hostileShapes returns texts of about size bytes that are hard on a parser or a splitter.
func hostileShapes(size int) []shape {
	fill := func(unit string) string { return strings.Repeat(unit, size/len(unit)) }
	return []shape{
		{"stars", fill("*") + "a"},
		{"brackets", fill("[")},
		{"quotes", fill(">") + "a"},
		{"backticks", "a" + fill("`")},
		{"nested emphasis", fill("*a ")[:size/2] + fill(" a*")[:size/2]},
		{"nested lists", fill("- ") + "a"},
		{"nested images", fill("![")[:size/2] + fill("](a)")[:size/2]},
		{"blank lines in a deep list", strings.Repeat("- ", 10) + "a" + strings.Repeat("\n", size) + "b"},
		{"unmatched emphasis", fill("*a_ ")},
		{"paragraphs of unmatched emphasis", fill(strings.Repeat("*a_ ", 1000) + "\n\n")},
		{"unclosed links", fill("[a](")},
		{"angle brackets", fill("<a")},
		{"unmatched tags", fill("<b>a</i>")},
		{"unclosed code tags", fill("<code>")},
		{"tall cell in a wide table", strings.Repeat("a|", size/40) + "\n" + strings.Repeat("-|", size/40) + "\n" + strings.Repeat("a|", size/40-1) + fill("b<br>")},
		{"escapes", fill(`\* &lt; `)},
		{"colons", fill("://.")},
		{"one word", fill("a")},
		{"one Chinese word", fill("汉")},
		{"one grapheme", "a" + fill("\u0301")},
		{"spaces", "a" + fill(" ") + "b"},
		{"lines", fill("a\n")},
		{"long table", "a|b\n-|-\n" + fill("| one two three | `a\\|b` |\n")},
		{"wide table", fill("a|")[:size/2] + "\n" + fill("-|")[:size/2]},
		{"sparse table", strings.Repeat("a|", size/40) + "\n" + strings.Repeat("-|", size/40) + "\n" + fill("one two three four five\n")},
	}
}

func TestHostileShapesLoseNothing(t *testing.T) {
	format := markup.Format{TelegramHTML, 4096}
	for _, s := range hostileShapes(12_000) {
		t.Run(s.name, func(t *testing.T) {
			parts := markup.Render(s.markdown, format)
			checkParts(t, parts, format)
			if s.name != "escapes" && s.name != "nested images" && !strings.Contains(s.markdown, "<br>") {
				checkWordsKept(t, s.markdown, parts)
			}
		})
	}
}

func TestMarkupPastALimitIsSentAsWritten(t *testing.T) {
	for _, e := range []example{
		{"lines", strings.Repeat("\n", 200_000) + "**a**", "**a**"},
		{"depth", strings.Repeat(">", markup.MaxBlockDepth+2) + "a", "> >>a"},
		{"marks", strings.Repeat("*a* ", markup.MaxInlineMarks/2) + "*b*\n\n*c*", "a a *b*\n\nc"},
		{"cells", strings.Repeat("a|", 50) + "\n" + strings.Repeat("-|", 50) + strings.Repeat("\nb", 50), "-|-|" + strings.Repeat("\nb", 50)},
	} {
		if got := markup.Render(e.markdown, markup.Format{})[0].Text; !strings.HasSuffix(got, e.want) {
			t.Errorf("too many %s: %q does not end in %q", e.name, got, e.want)
		}
	}
}

func TestAMegabyteOfNestingTakesLittleMemory(t *testing.T) {
	for _, line := range []string{strings.Repeat("- ", 10) + "a\n", strings.Repeat("> ", 20) + "a\n\n", strings.Repeat("1. > ", 6) + "a\n"} {
		// The smaller text is about the largest that is still parsed.
		for _, size := range []int{1 << 20, 140_000} {
			markdown := strings.Repeat(line, size/len(line))
			var parts []markup.Part
			if allocated := mebibytesFor(func() { parts = markup.Render(markdown, markup.Format{TelegramHTML, 4096}) }); allocated > 64 {
				t.Errorf("%d bytes of %q allocate %d MiB", size, line, allocated)
			}
			kept := 0
			for _, part := range parts {
				kept += strings.Count(cmp.Or(part.Plain, part.Text), "a")
			}
			if kept != size/len(line) {
				t.Errorf("%d lines of %q are kept", kept, line)
			}
		}
	}
}

func TestTablesThatLayoutWouldInflateTakeLittleMemory(t *testing.T) {
	header := func(columns int) string {
		return strings.Repeat(strings.Repeat("a", 32)+"|", columns) + "\n" + strings.Repeat("-|", columns) + "\n"
	}
	for _, s := range []shape{
		{"short rows", header(50) + strings.Repeat(strings.Repeat("a", 50)+"\n", 10_000)},
		{"many tables of short rows", strings.Repeat(header(32)+strings.Repeat("a\n", 32)+"\n", 500)},
		{"tall cells", header(10) + strings.Repeat(strings.Repeat("a|", 9)+strings.Repeat("a<br>", 100)+"\n", 500)},
	} {
		if allocated := mebibytesFor(func() { markup.Render(s.markdown, markup.Format{TelegramHTML, 4096}) }); allocated > 64 {
			t.Errorf("%s allocate %d MiB", s.name, allocated)
		}
	}
}

func TestNearlyAMegabyteOfOrdinaryMarkdownIsFormatted(t *testing.T) {
	parts := markup.Render(strings.Repeat(sampleReply, 900_000/len(sampleReply)), markup.Format{TelegramHTML, 4096})
	if !strings.HasPrefix(parts[0].Text, "<b>Next steps</b>") {
		t.Errorf("it starts %.40q", parts[0].Text)
	}
}

func mebibytesFor(work func()) uint64 {
	var before, after runtime.MemStats
	runtime.ReadMemStats(&before)
	work()
	runtime.ReadMemStats(&after)
	return (after.TotalAlloc - before.TotalAlloc) >> 20
}
