package markup

import "strings"

// Slack reads every mention and broadcast from between angle brackets. Escaping
// them, and linking to web and mail addresses only, keeps text from pinging anyone.
var slackMrkdwn = syntax{
	width:   func(rune) int { return 1 },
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
