package markup_test

import (
	"slices"
	"strings"
	"testing"

	"pincer/internal/channel/markup"
)

func TestSplitting(t *testing.T) {
	const family = "👨‍👩‍👧"
	for _, c := range []struct {
		name     string
		format   markup.Format
		markdown string
		want     []string
	}{
		{"block before line", markup.Format{markup.PlainText, 20}, "one two 3\n\nfour\nfive six", []string{"one two 3", "four\nfive six"}},
		{"line before sentence", markup.Format{markup.PlainText, 20}, "one two 3\nfour. five six", []string{"one two 3", "four. five six"}},
		{"sentence before word", markup.Format{markup.PlainText, 20}, "One two 3. Four five six", []string{"One two 3.", "Four five six"}},
		{"word that just fits", markup.Format{markup.PlainText, 16}, "aaaaaaa bbbbbbbb c", []string{"aaaaaaa bbbbbbbb", "c"}},
		{"URL kept whole", markup.Format{markup.PlainText, 20}, "at https://x.org/abcdef", []string{"at", "https://x.org/abcdef"}},
		{"word over the limit", markup.Format{markup.PlainText, 16}, "a bbbbbbbbbbbbbbbbbbbb", []string{"a bbbbbbbbbbbbbb", "bbbbbb"}},
		{"Chinese sentence", markup.Format{markup.PlainText, 16}, "今天的天气很好。我们一起去公园散步吧。", []string{"今天的天气很好。", "我们一起去公园散步吧。"}},
		{"Chinese after an early space", markup.Format{markup.PlainText, 16}, "1. 今天的天气很好我们一起去公园", []string{"1. 今天的天气很好我们一起去公", "园"}},
		{"graphemes", markup.Format{WhatsApp, 20}, strings.Repeat(family, 3), []string{family + family, family}},
		{"flags", markup.Format{WhatsApp, 18}, strings.Repeat("🇩🇪", 5), []string{strings.Repeat("🇩🇪", 4), "🇩🇪"}},
		{"grapheme over the limit", markup.Format{IRC, 16}, family, []string{"👨\u200d👩\u200d", "👧"}},
		{"style yields to a grapheme", markup.Format{IRC, 18}, "**" + family + "**", []string{family}},
		{"heading stays with its text", markup.Format{markup.PlainText, 24}, "one two three\n\n# Head\n\nfour five", []string{"one two three", "Head\n\nfour five"}},
		{"code block kept whole", markup.Format{WhatsApp, 28}, "one two three\n```\na\n\nb c d e f\n```", []string{"one two three", "```\na\n\nb c d e f\n```"}},
		{"style reopened", markup.Format{TelegramHTML, 16}, "**one two three**", []string{"<b>one two</b>", "<b>three</b>"}},
		{"quote reopened", markup.Format{IRC, 16}, "> one two three four", []string{"> one two three", "> four"}},
		{"language and indentation kept", markup.Format{TelegramHTML, 54}, "```go\nif a {\n  b()\n```", []string{
			`<pre><code class="language-go">if a {</code></pre>`, `<pre><code class="language-go">  b()</code></pre>`,
		}},
		{"link too long for an anchor", markup.Format{TelegramHTML, 16}, "[a](https://x.org)", []string{"a", "(https://x.org)"}},
		{"emoji as two units", markup.Format{PlainUTF16, 6}, "**🦀🦀語語**🦀", []string{"🦀🦀語語", "🦀"}},
		{"no limit", markup.Format{markup.PlainText, 0}, "one two", []string{"one two"}},
		{"limit below one escape", markup.Format{TelegramHTML, 1}, "&&", []string{"&amp;", "&amp;"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			if got := texts(markup.Render(c.markdown, c.format)); !slices.Equal(got, c.want) {
				t.Errorf("got %q, want %q", got, c.want)
			}
		})
	}
}

func TestLongTelegramAnswerWithCodeAndEmojiArrivesWholeAndValid(t *testing.T) {
	prose := strings.Repeat("If a < b && c 😀 then stop. ", 150)
	listing := strings.Repeat("if x < 1 && y > 2 { emit(\"🎉\") }\n", 160)
	format := markup.Format{TelegramHTML, 4096}
	parts := markup.Render(prose+"\n\n```go\n"+listing+"```\nDone.", format)

	if got := checkParts(t, parts, format); squeeze(got) != squeeze(prose+listing+"Done.") {
		t.Errorf("the text changed: %q", got)
	}
	for _, part := range parts {
		if strings.Contains(part.Text, "emit") && !strings.Contains(part.Text, `<pre><code class="language-go">if x`) {
			t.Errorf("the code block is not reopened at a line: %q", part.Text)
		}
	}
}

func TestLongChineseReplyFitsIRCLinesWithNoCharacterCut(t *testing.T) {
	const framing = ":pincer!pincer@gateway.example.org PRIVMSG #channel :\r\n"
	reply := strings.Repeat("汉字测试", 150)
	format := markup.Format{IRC, 512 - len(framing)}
	parts := markup.Render(reply, format)
	if got := checkParts(t, parts, format); got != reply || len(parts) != 4 {
		t.Errorf("got %d lines holding %q", len(parts), got)
	}
}

func TestTelegramMessageHasAtMostAHundredEntities(t *testing.T) {
	parts := markup.Render(strings.Repeat("**a** ", 250), markup.Format{TelegramHTML, 4096})
	var got []int
	for _, part := range parts {
		got = append(got, strings.Count(part.Text, "<b>"))
	}
	if want := []int{100, 100, 50}; !slices.Equal(got, want) {
		t.Errorf("entities in each message = %v, want %v", got, want)
	}
}
