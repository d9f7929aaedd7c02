package markup_test

import (
	"slices"
	"strings"
	"testing"

	"pincer/internal/channel/markup"
)

type example struct{ name, markdown, want string }

func texts(parts []markup.Part) []string {
	var out []string
	for _, part := range parts {
		out = append(out, part.Text)
	}
	return out
}

// runExamples compares the messages, one a line where there are several.
func runExamples(t *testing.T, dialect *markup.Dialect, examples []example) {
	t.Helper()
	for _, e := range examples {
		t.Run(e.name, func(t *testing.T) {
			got := strings.Join(texts(markup.Render(e.markdown, markup.Format{dialect, 4096})), "\n")
			if got != e.want {
				t.Errorf("Render(%q)\n got %q\nwant %q", e.markdown, got, e.want)
			}
		})
	}
}

func TestTextThatOnlyLooksLikeMarkupArrivesAsWritten(t *testing.T) {
	for _, text := range []string{
		"<div>\nhello\n</div>", "<!-- note -->", "<script>alert(1)</script>",
		"Vec<String>", "vector<std::string>", "a < b && c > d", "Ann <ann@example.com>",
		"snake_case_name and other_name", "__init__.py", "obj.__dict__ and __len__()", "pkg/_a_/b",
		"2 * 3 * 4", "2*3*4", "2**8 + 2**9", "(a+b)*(c+d)*e", "src/*/cmd/*.go", "*.go and *.md",
		"10~20 or 30~40", "~/bin and ~/src", "pin ******* or *******",
		"https://example.com/_a_/b_c?x=_y_&copy=1", "https://example.com/~a~~b~~",
		`C:\Users\_me\.config\*.txt`, `\\server\share\__init__.py`, `C:\Program Files\.cache`,
		"C:\\temp\\\nnext", `D:\_x`,
		"handlers[i](event)", "matrix[i][j]", "see [docs][1]\n\n[1]: https://example.com \"Docs\"",
		"one\ntwo\nthree", "3. c\n7. g\n7. h", "1) a\n2) b", "42.", "+ added", "-", "#", ">", "```",
		"&copyright; &#1; &#13; AT&T", "split on ` `",
	} {
		if got := markup.Render(text, markup.Format{markup.PlainText, 4096}); !slices.Equal(got, []markup.Part{{Text: text}}) {
			t.Errorf("Render(%q) = %q", text, got)
		}
	}
}

func TestPlainText(t *testing.T) {
	runExamples(t, markup.PlainText, []example{
		{"styles", "**b** __b__ *i* _i._ ~~s~~ `c`", "b b i i. s c"},
		{"escapes", `\*a\* 1\. C:\\dir &amp; &#65;`, `*a* 1. C:\dir & A`},
		{"hard breaks", "a  \nb\\\nc\r\nd", "a\nb\nc\nd"},
		{"heading and rule", "# Title\ntext\n\n---\nmore", "Title\n\ntext\n\n──────────\n\nmore"},
		{"link", `[a](https://x.org/a_b "Title")`, `a (https://x.org/a_b) "Title"`},
		{"link named by its address", "[https://x.org](https://x.org) <https://y.org>", "https://x.org https://y.org"},
		{"images", "![cat](c.png) ![](d.png)", "cat (c.png) d.png"},
		{"nested list", "- a\n  more\n  1. b\n     - c\n- d", "• a\n  more\n  1. b\n     • c\n• d"},
		{"loose list", "1. a\n\n   b\n2. c", "1. a\n\n   b\n\n2. c"},
		{"tasks", "- [ ] a\n- [x] b\n1. [x] c", "☐ a\n☑ b\n\n1. ☑ c"},
		{"quotes", "> a\n> b\n> > c\n> > d", "> a\n> b\n\n> > c\n> > d"},
		{"code in a list", "- run\n  ```sh\n  if a\n    b\n  ```\n- done", "• run\nif a\n  b\n• done"},
		{"content on a fence line", "```go title=a.go\nx\n```", "go title=a.go\nx"},
		{"table", "| Item | N | C |\n|---|--:|:-:|\n| 茶 | 100 | abc |\n| `a\\|b` | 2 |",
			"Item |   N |  C\n-----+-----+----\n茶   | 100 | abc\na|b  |   2"},
		{"row longer than its header", "a|b\n-|-\n1|2|3|4", "a | b\n--+--------\n1 | 2 | 3|4"},
		{"bad bytes", "a\x00b\xffc\x1b", "ab\ufffdc"},
	})
}

func TestTelegramHTML(t *testing.T) {
	runExamples(t, TelegramHTML, []example{
		{"styles", "**b *i*** ~~s~~ `<c>`", "<b>b <i>i</i></b> <s>s</s> <code>&lt;c&gt;</code>"},
		{"Chinese emphasis", "这是**重要**的", "这是<b>重要</b>的"},
		{"other HTML is text", `<p>a & "b"</p>`, `&lt;p&gt;a &amp; "b"&lt;/p&gt;`},
		{"comparison is no quote", ">= 5\n>90%", "&gt;= 5\n&gt;90%"},
		{"bold in a heading", "## a **b**", "<b>a b</b>"},
		{"code in bold", "**run `x` now**", "<b>run</b> <code>x</code> <b>now</b>"},
		{"code in a link", "[`x`](https://x.org)", `<a href="https://x.org">x</a>`},
		{"bold URL", "**https://x.org/a_b**.", "<b>https://x.org/a_b</b>."},
		{"link", `[a *b*](https://x.org/?a=1&b="2")`, `<a href="https://x.org/?a=1&amp;b=&quot;2&quot;">a <i>b</i></a>`},
		{"mail", "[Ann](mailto:a@x.org)", `<a href="mailto:a@x.org">Ann</a>`},
		{"image in a link", "[![a](https://x.org/a.png)](https://y.org)", `<a href="https://y.org">a (https://x.org/a.png)</a>`},
		{"other links", "[a](tg://user?id=1) [b](javascript:x) [c](a.md) [d](http://localhost)",
			"a (tg://user?id=1) b (javascript:x) c (a.md) d (http://localhost)"},
		{"code block", "```c++\n  a < b\n\nc\n```", "<pre><code class=\"language-c++\">  a &lt; b\n\nc</code></pre>"},
		{"two code blocks", "```\na\n```\n```\nb\n```", "<pre>a</pre>\n\n<pre>b</pre>"},
		{"nested quote", "> a `c`\n> > b", "<blockquote>a <code>c</code>\n\n&gt; b</blockquote>"},
		{"table", "a|b\n-|-\n**1**|[x](https://x.org)", "<pre>a | b\n--+------------------\n1 | x (https://x.org)</pre>"},
	})
}

func TestIRC(t *testing.T) {
	runExamples(t, IRC, []example{
		{"styles", "**b** *i* ~~s~~ `c`", "\x02b\x02 \x1di\x1d \x1es\x1e \x11c\x11"},
		{"style closed on each line", "**a\nb**", "\x02a\x02\n\x02b\x02"},
		{"blank lines", "a\n\n\n```\nb\n\n  c\n```", "a\n\x11b\x11\n\x11  c\x11"},
		{"control codes", "\x01ACTION a\x01 \x02b\x03\x0f &#1;", "ACTION a b &#1;"},
		{"carriage return", "a\rQUIT", "a\nQUIT"},
		{"link", "[a](https://x.org)", "a (https://x.org)"},
		{"quote", "> a\n> - b\n>   - c", "> a\n> • b\n>   • c"},
	})
}

func TestWhatsApp(t *testing.T) {
	runExamples(t, WhatsApp, []example{
		{"styles", "**b** *i* ~~s~~ `c` ***bi***", "*b* _i_ ~s~ `c` _*bi*_"},
		{"style closed on each line", "- **a\n  b**", "• *a*\n  *b*"},
		{"markers hug text", "a`  b  `c", "a `b` c"},
		{"heading", "# a", "*a*"},
		{"quote", "> **a\n> b**", "> *a*\n> *b*"},
		{"code block", "```go\n  a\n\nb\n```", "```\n  a\n\nb\n```"},
		{"code that holds its own marker", "``a`b``\n\n~~~\n```\n~~~", "a`b\n\n```"},
		{"link", "[a](https://x.org)", "a (https://x.org)"},
	})
}

func TestCornersOfTheSyntax(t *testing.T) {
	runExamples(t, TelegramHTML, []example{
		{"a table needs a bar", "a\n-:", "a\n-:"},
		{"a heading of two lines", "a\nb\n===", "<b>a\nb</b>"},
		{"a stray tag inside a pair", "<b>a</i></b>", "<b>a&lt;/i&gt;</b>"},
		{"a product closes no emphasis", "*a*b", "*a*b"},
		{"code loses one space at each end", "a`  b  `c", "a <code>b</code> c"},
		{"code keeps its lines", "`a\nb`", "<code>a\nb</code>"},
		{"a bar is unescaped once", "|`a\\\\|b` <code>c</code>|\n|-|", "<pre>a\\|b c\n------</pre>"},
		{"a bar in a code tag", "|<code>a\\|b</code>|\n|-|", "<pre>a|b\n---</pre>"},
		{"only a task's first block has its box", "- [x] a\n\n  b", "☑ a\n\n  b"},
		{"a marker after a tab", "- a\n\t7) b\n\n\t8) c", "• a\n  7) b\n\n  8) c"},
	})
}

func TestPlainIsSetOnlyWhenItDiffers(t *testing.T) {
	for markdown, want := range map[string]string{
		"hello":                    "",
		"a < b":                    "a < b",
		"> **[a](https://x.org)**": "> a (https://x.org)",
	} {
		if got := markup.Render(markdown, markup.Format{TelegramHTML, 4096})[0].Plain; got != want {
			t.Errorf("Plain of %q = %q, want %q", markdown, got, want)
		}
	}
}

func TestLiteralIsNotReadAsMarkdown(t *testing.T) {
	const text = "  # *a* _b_ \\* &lt;\n\n\n- [c](d)"
	for dialect, want := range map[*markup.Dialect][]markup.Part{
		markup.PlainText: {{Text: text}},
		WhatsApp:         {{Text: text}},
		TelegramHTML:     {{Text: strings.ReplaceAll(text, "&", "&amp;"), Plain: text}},
		IRC:              {{Text: `  # *a* _b_ \* &lt;`}, {Text: "- [c](d)"}},
	} {
		if got := markup.Literal(text+"\x00", markup.Format{dialect, 100}); !slices.Equal(got, want) {
			t.Errorf("dialect %s: got %q, want %q", dialect.Name, got, want)
		}
	}
}

func TestBlankInputGivesNoMessage(t *testing.T) {
	for _, text := range []string{"", " \n\t\r\n", "\x00\x01", "\u200b\u00a0"} {
		if parts := append(markup.Render(text, markup.Format{}), markup.Literal(text, markup.Format{})...); len(parts) > 0 {
			t.Errorf("%q gave %q", text, parts)
		}
	}
}
