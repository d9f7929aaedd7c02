package markup

import "unicode/utf16"

var whatsApp = syntax{
	width: utf16.RuneLen,
	tags:  func(m mark) tags { return whatsAppTags[m.kind] },
}

var whatsAppTags = [...]tags{
	bold:      {open: "*", close: "*"},
	italic:    {open: "_", close: "_"},
	strike:    {open: "~", close: "~"},
	code:      {open: "`", close: "`"},
	quote:     {open: "> "},
	codeBlock: {open: "```\n", close: "\n```", multiline: true}, // a language would show as code
}
