package telegram

import (
	"testing"

	"pincer/internal/chat"
)

func TestIDs(t *testing.T) {
	for _, c := range []struct{ entry, sender, group string }{
		{"111", "111", ""},
		{" 0111 ", "111", ""},
		{"-1001234567890", "", "-1001234567890"},
		{"@alice", "", ""},
		{"+15550100001", "", ""},
		{"*", "", ""},
		{"0", "", ""},
		{"-0", "", ""},
		{"--5", "", ""},
		{"1_000", "", ""},
		{"99999999999999999999", "", ""},
	} {
		if id, ok := Descriptor.SenderID(c.entry); id != c.sender || ok != (id != "") {
			t.Errorf("SenderID(%q) = %q, %v, want %q", c.entry, id, ok, c.sender)
		}
		if id, ok := Descriptor.GroupID(c.entry); id != c.group || ok != (id != "") {
			t.Errorf("GroupID(%q) = %q, %v, want %q", c.entry, id, ok, c.group)
		}
	}
}

func TestParseTarget(t *testing.T) {
	for target, want := range map[string]chat.Address{
		"111":                   {Chat: "111"},
		" -100123 ":             {Chat: "-100123"},
		"@Crab_News":            {Chat: "@crab_news"},
		"-100123:topic:7":       {Chat: "-100123", Thread: "7"},
		"111:topic:7":           {Chat: "111", Thread: "7"},
		"@crabs:topic:7":        {Chat: "@crabs", Thread: "7"},
		"group:-100123":         {Chat: "-100123"},
		"Group:-100123:Topic:1": {Chat: "-100123", Thread: "1"},

		"group:111":       {},
		"-100123:topic:":  {},
		"-100123:topic:0": {},
		"-100123:topic:x": {},
		"+15550100001":    {},
		"alice":           {},
		"@":               {},
		"@a b":            {},
	} {
		if got, err := Descriptor.ParseTarget(target); got != want || (err == nil) != (want.Chat != "") {
			t.Errorf("ParseTarget(%q) = %+v, %v, want %+v", target, got, err, want)
		}
	}
}
