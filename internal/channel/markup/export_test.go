package markup

const (
	MinLimit       = minLimit
	MaxSourceLines = maxSourceLines
	MaxBlockDepth  = maxBlockDepth
	MaxInlineMarks = maxInlineMarks
)

var Clean = clean
