package markup

const (
	MinLimit       = minLimit
	MaxBlockDepth  = maxBlockDepth
	MaxInlineMarks = maxInlineMarks
)

var Clean = clean
