package markup

import (
	"context"
	"math"
	"sync"

	"github.com/yuin/goldmark/v2/ast"
	"github.com/yuin/goldmark/v2/extension"
	"github.com/yuin/goldmark/v2/parser"
	"github.com/yuin/goldmark/v2/util"
	"golang.org/x/sync/semaphore"
)

// parsing is the memory that all syntax trees share.
var parsing = semaphore.NewWeighted(maxTreeBytes)

// parse passes the syntax tree to use, unless it would take too much memory.
func parse(markdown string, use func(root ast.Node, source []byte)) {
	need := treeBytes(markdown)
	if need > maxTreeBytes {
		return
	}
	if need > smallTreeBytes {
		_ = parsing.Acquire(context.Background(), need) // only a context's end is an error
		defer parsing.Release(need)
	}
	source := []byte(markdown)
	use(markdownParser().Parse(source), source)
}

// markdownParser leaves out link reference definitions and all but simple HTML
// tags, so that they stay the text they were written as.
var markdownParser = sync.OnceValue(func() parser.Parser {
	return parser.New(
		parser.WithDefaultParsers(false),
		parser.WithBlockParsers(inOrder[parser.BlockParser](
			parser.NewSetextHeadingParser(),
			parser.NewThematicBreakParser(),
			depthGuard{parser.NewListParser()},
			parser.NewListItemParser(),
			parser.NewCodeBlockParser(),
			parser.NewATXHeadingParser(),
			parser.NewFencedCodeBlockParser(),
			depthGuard{quoteParser{parser.NewBlockquoteParser()}},
			parser.NewParagraphParser(),
		)...),
		parser.WithInlineParsers(inOrder[parser.InlineParser](
			inlineGuard{},
			urlParser{},
			parser.NewCodeSpanParser(),
			parser.NewLinkParser(),
			parser.NewAutoLinkParser(),
			tagParser{},
			emphasisParser{},
		)...),
		parser.WithParagraphTransformers(
			util.Prioritized[parser.ParagraphTransformer](tableGuard{}, 0),
			util.Prioritized[parser.ParagraphTransformer](afterTables{}, math.MaxInt16),
		),
		parser.WithExtensions(extension.NewTaskListItemParser(), extension.NewTableParser()),
	)
})

// inOrder ranks parsers after the extension for task lists, which has rank 0.
func inOrder[T any](parsers ...T) []util.PrioritizedValue[T] {
	values := make([]util.PrioritizedValue[T], len(parsers))
	for i, p := range parsers {
		values[i] = util.Prioritized(p, i+1)
	}
	return values
}
