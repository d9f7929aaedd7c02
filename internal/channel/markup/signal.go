package markup

import "unicode/utf16"

// Signal takes styles as ranges beside the text. These codes, which clean keeps
// out of any text, switch a style on and off until the adapter makes them ranges.
const (
	SignalBold      = '\x02'
	SignalItalic    = '\x1d'
	SignalStrike    = '\x1e'
	SignalMonospace = '\x11'
)

var signalCodes = syntax{
	width: utf16.RuneLen,
	tags: func(m mark) tags {
		if m.kind == quote {
			return tags{open: "> "}
		}
		return tags{signalSwitches[m.kind], signalSwitches[m.kind], true}
	},
}

var signalSwitches = [...]string{
	bold:      string(SignalBold),
	italic:    string(SignalItalic),
	strike:    string(SignalStrike),
	code:      string(SignalMonospace),
	codeBlock: string(SignalMonospace),
}
