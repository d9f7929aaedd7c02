package markup

import (
	"strings"
	"unicode/utf8"
)

// Slack reads every mention and broadcast from between angle brackets. Escaping
// them, and linking to web and mail addresses only, keeps text from pinging anyone.
var slackMrkdwn = syntax{
	width:   utf8.RuneLen, // the limit on an edit counts bytes, though documented as characters
	tags:    slackTags,
	escape:  escapeHTML,
	canLink: func(url string) bool { return telegramCanLink(url) && !strings.ContainsAny(url, `|"`) },
	nest:    telegramNest,
}

func slackTags(m mark) tags {
	if m.kind == link {
		return tags{open: "<" + attributeEscaper.Replace(m.arg) + "|", close: ">"}
	}
	return whatsAppTags[m.kind]
}
