package markup

import "unicode/utf16"

var plainUTF16 = syntax{width: utf16.RuneLen, tags: plainText.tags}

var plainText = syntax{
	width: func(rune) int { return 1 },
	tags: func(m mark) tags {
		switch m.kind {
		case quote:
			return tags{open: "> "}
		case link: // only in the plain twin of a dialect that can link
			return tags{close: " (" + m.arg + ")", multiline: true}
		default:
			return tags{multiline: true}
		}
	},
}
