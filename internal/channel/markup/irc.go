package markup

import "unicode/utf8"

// IRC needs no escapes, because clean has removed every control code from the text.
var irc = syntax{
	width:    utf8.RuneLen,
	tags:     func(m mark) tags { return ircTags[m.kind] },
	maxLines: 1,
}

var ircTags = [...]tags{
	bold:      {open: "\x02", close: "\x02"},
	italic:    {open: "\x1d", close: "\x1d"},
	strike:    {open: "\x1e", close: "\x1e"},
	code:      {open: "\x11", close: "\x11"},
	quote:     {open: "> "},
	codeBlock: {open: "\x11", close: "\x11"},
}
