package slack

import (
	"cmp"
	"strings"
	"sync"
	"unicode/utf8"

	"pincer/internal/channel/markup"
)

// Slack reads every mention and broadcast from between angle brackets. Escaping
// them, and linking to web and mail addresses only, keeps text from pinging anyone.
var dialect = &markup.Dialect{
	Name:    "slack",
	Width:   utf8.RuneLen, // the limit on an edit counts bytes, though documented as characters
	Styles:  markup.ChatStyles,
	CanLink: func(url string) bool { return markup.IsWebOrMail(url) && !strings.ContainsAny(url, `|"`) },
	Link: func(url string) markup.Tags {
		return markup.Tags{Open: "<" + markup.EscapeAttribute(url) + "|", Close: ">"}
	},
	BareCode: true,
	Escape:   markup.EscapeHTML,
}

var (
	escaper   = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;") })
	unescaper = sync.OnceValue(func() *strings.Replacer { return strings.NewReplacer("&amp;", "&", "&lt;", "<", "&gt;", ">") })
)

// decode returns text as a person sees it, and the users that it mentions.
func (r reader) decode(text string) (shown string, mentions []string) {
	var out strings.Builder
	for {
		before, rest, _ := strings.Cut(text, "<")
		inside, after, closed := strings.Cut(rest, ">")
		if !closed {
			out.WriteString(unescaper().Replace(text))
			return out.String(), mentions
		}
		target, label, _ := strings.Cut(unescaper().Replace(inside), "|")
		if user, ok := strings.CutPrefix(target, "@"); ok && isID(user, userKinds) {
			mentions = append(mentions, strings.ToLower(user))
		}
		out.WriteString(unescaper().Replace(before))
		out.WriteString(r.spell(target, label))
		text = after
	}
}

// spell writes out one <target|label>.
func (r reader) spell(target, label string) string {
	switch {
	case strings.HasPrefix(target, "@"):
		return "@" + cmp.Or(r.name(target[1:]), label, target[1:])
	case strings.HasPrefix(target, "#"):
		if label == "" && isID(target[1:], roomKinds) {
			// A private room's name is for its members only.
			if place := r.room(target[1:]); !place.Private {
				label = place.Name
			}
		}
		return "#" + cmp.Or(label, target[1:])
	case strings.HasPrefix(target, "!"): // a broadcast, a user group or a date
		return cmp.Or(label, "@"+target[1:])
	case label == "":
		return target
	}
	for _, scheme := range []string{"", "http://", "mailto:", "tel:"} {
		if target == scheme+label { // Slack made the link out of what was typed
			return label
		}
	}
	return label + " (" + target + ")"
}
