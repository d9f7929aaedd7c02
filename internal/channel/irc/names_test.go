package irc

import "testing"

func TestGrammar(t *testing.T) {
	// An empty field means that the text is refused.
	type reading struct{ Sender, Group, Target string }
	for text, want := range map[string]reading{
		" Ann ":          {Sender: "ann", Target: "Ann"},
		"User:Ann":       {Sender: "ann", Target: "Ann"},
		"Ann!~A@Host":    {Sender: "ann!~a@host", Target: "Ann!~A@Host"},
		"Ann@Host":       {Sender: "ann@host"},
		"Ann!a":          {Sender: "ann!a"},
		"account:Ann":    {Sender: "account:ann"},
		"\u212Aim":       {Sender: "\u212Aim", Target: "\u212Aim"},
		"#Room":          {Group: "#room", Target: "#Room"},
		"&local":         {Group: "&local", Target: "&local"},
		"channel:#Room":  {Group: "#room", Target: "#Room"},
		"channel:Room":   {Group: "#room", Target: "#Room"},
		"#a:example.org": {Group: "#a:example.org", Target: "#a:example.org"},
		"":               {},
		"channel:":       {},
		"account:":       {},
		"user:#room":     {},
		"*!*@host":       {},
		"ann!@host":      {},
		"ann bob":        {},
		"#a,#b":          {},
		"#a\r\nQUIT":     {},
		"$all":           {},
		"tg:123":         {},
	} {
		var got reading
		if id, ok := Descriptor.SenderID(text); ok {
			got.Sender = id
		}
		if id, ok := Descriptor.GroupID(text); ok {
			got.Group = id
		}
		if to, err := Descriptor.ParseTarget(text); err == nil {
			got.Target = to.Chat
		}
		check(t, text, got, want)
	}
}
