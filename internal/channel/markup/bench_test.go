package markup_test

import (
	"strings"
	"testing"

	"pincer/internal/channel/markup"
)

const sampleReply = "## Next steps\n\nThe **build** fails when `a < b && c`, as [the guide](https://example.com/a_b) explains. " +
	"It is _usually_ enough to clear the cache and try again 😀. The cache keeps what an earlier build made, " +
	"so an entry left by another version of the compiler can outlive the change that should have replaced it. " +
	"Nothing else is stored there.\n\n1. Stop the server.\n2. Clear it:\n   - on disk\n   - in memory\n\n" +
	"```go\nif a < b {\n\treturn nil\n}\n```\n\n> Keep a copy.\n\n| Step | Time |\n|---|--:|\n| Build | 12 s |\n\n"

func benchmark(b *testing.B, shapes []shape) {
	for _, s := range shapes {
		b.Run(s.name, func(b *testing.B) {
			b.ReportAllocs()
			b.SetBytes(int64(len(s.markdown)))
			for b.Loop() {
				markup.Render(s.markdown, markup.Format{TelegramHTML, 4096})
			}
		})
	}
}

func BenchmarkReply(b *testing.B) {
	benchmark(b, []shape{
		{"one line", "Sure, the meeting is at 3 pm tomorrow."},
		{"one styled line", "Sure, the meeting is at **3 pm** tomorrow."},
		{"9KB", strings.Repeat(sampleReply, 9000/len(sampleReply)+1)},
	})
}

func BenchmarkReply1MB(b *testing.B) {
	fill := func(unit string) string { return strings.Repeat(unit, 1_000_000/len(unit)) }
	benchmark(b, []shape{
		{"mixed", fill(sampleReply)},
		{"styled", fill("A **bold** claim, a [link](https://example.com) and `some code`, in a paragraph of plain words.\n\n")},
		{"prose", fill(strings.Repeat("The cache keeps what an earlier build made, so it isn’t always fresh. ", 6) + "\n\n")},
		{"code", fill("Try:\n\n```go\n" + strings.Repeat("\tif err := run(ctx, a < b && c); err != nil {\n\t\treturn fmt.Errorf(\"run: %w\", err)\n\t}\n", 10) + "```\n\n")},
		{"lists", fill("1. Stop the server and wait for it to end.\n2. Clear the **cache** of the last build:\n" +
			"   - on disk, under the home directory\n   - in memory, with a restart\n\nThen go on.\n\n")},
		{"tables", fill("| Step | Who does it | Time |\n|---|---|--:|\n" + strings.Repeat("| Build the program again | the release team | 12 s |\n", 20) + "\n")},
		{"Chinese", fill(strings.Repeat("缓存保留了上一次构建的结果，所以**旧的条目**可能比改动活得更久。", 4) + "\n\n")},
	})
}

func BenchmarkHostile100KB(b *testing.B) { benchmark(b, hostileShapes(100_000)) }

func BenchmarkHostile1MB(b *testing.B) { benchmark(b, hostileShapes(1_000_000)) }
