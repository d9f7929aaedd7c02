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
		{"1MB", strings.Repeat(sampleReply, 1_000_000/len(sampleReply))},
	})
}

func BenchmarkHostile100KB(b *testing.B) { benchmark(b, hostileShapes(100_000)) }

func BenchmarkHostile1MB(b *testing.B) { benchmark(b, hostileShapes(1_000_000)) }
