package signal

import (
	"encoding/json"
	"fmt"
	"log/slog"
	"slices"
	"strings"
	"testing"
	"unicode/utf16"

	"pgregory.net/rapid"

	"pincer/internal/channel/markup"
	"pincer/internal/channel/wire"
	"pincer/internal/chat"
	"pincer/internal/support/property"
)

func TestTargets(t *testing.T) {
	const digits = "00000000-0000-4000-8000-000000000801"
	for target, want := range map[string]string{
		"+1 (555) 555-0111": "+15555550111", "UUID:" + strings.ToUpper(ada.UUID): "uuid:" + ada.UUID,
		"uuid:" + digits: "uuid:" + digits, digits: "uuid:" + digits,
		"Group:AbC+dE/f=": "group:AbC+dE/f=", "AbC+dE/f=": "group:AbC+dE/f=", "group:15555550111": "group:15555550111",
		"u:ada.42": "username:ada.42", "username:ada.42": "username:ada.42",
		"uuid:15555550111": "", "group:": "", "u:": "", "somebody": "", "group:a b c d e": "",
	} {
		if got, err := parseTarget(target); got.Chat != want || (err == nil) != (want != "") {
			t.Errorf("%q gave %q, %v; want %q", target, got.Chat, err, want)
		}
	}
}

func TestRangesCoverTheTextThatPlainShows(t *testing.T) {
	pieces := rapid.SampledFrom([]string{"**", "*", "~~", "`", "```\n", "\n", " ", "> ", "# ", "a", "🦀", "\x02", "&#2;", "&#17;", "[b](https://x.org/&#2;)"})
	property.Check(t, func(t *rapid.T) {
		markdown := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		for _, part := range markup.Render(markdown, markup.Format{Dialect: dialect, Limit: rapid.IntRange(5, 60).Draw(t, "limit")}) {
			c := compose(part.Text, nil)
			if c.text != part.Plain && (part.Plain != "" || c.text != part.Text) {
				t.Fatalf("%q gave %q", part, c.text)
			}
			for _, style := range c.styles {
				var start, length int
				if _, err := fmt.Sscanf(style, "%d:%d:", &start, &length); err != nil || length < 1 || start+length > len(utf16.Encode([]rune(c.text))) {
					t.Fatalf("%q has the range %s", c.text, style)
				}
			}
		}
	})
}

func FuzzTranslate(f *testing.F) {
	f.Add(`{"envelope":{"sourceNumber":"+15555550111","dataMessage":{"timestamp":1,"message":"\ufffc","mentions":[{"number":"+15555550100","start":0}],"quote":{"id":1},"attachments":[{}]}}}`)
	for _, event := range uselessEvents {
		f.Add(event)
	}
	tr := translator{self: chat.Person{ID: "+15555550100"}, ours: func(string) bool { return false }, nameOf: func(string) string { return "" }, rankOf: func(chat.Address, chat.Person) chat.Rank { return chat.Admin }}
	var err error
	if tr.edits, err = openEdits(f.TempDir(), slog.New(slog.DiscardHandler)); err != nil {
		f.Fatal(err)
	}
	tr.files, tr.polls = wire.NewLRU[revision, []chat.Attachment](maxRevisions), wire.NewSentPolls(f.TempDir())
	f.Fuzz(func(t *testing.T, data string) {
		var e event
		if json.Unmarshal([]byte(data), &e) != nil {
			return
		}
		msg, err := tr.translate(&e)
		if err != nil || msg.Deleted && msg.Peer.ID != "" {
			return
		}
		_, err = json.Marshal(msg)
		if id, _ := senderID(msg.Sender.ID); err != nil || id == "" || id != msg.Sender.ID || msg.InGroup() != strings.HasPrefix(msg.Origin.Chat, groupPrefix) {
			t.Errorf("got %+v, %v", msg, err)
		}
	})
}

func FuzzComposedRangesLieInTheText(f *testing.F) {
	f.Add("\x02🦀 @+15555550111\x02 \x11@uuid:00000000-0000-4000-8000-000000000222\x11 \x1dopen")
	f.Fuzz(func(t *testing.T, marked string) {
		c := compose(marked, func(string) bool { return true })
		units := utf16.Encode([]rune(c.text))
		for i, span := range slices.Concat(c.mentions, c.styles) {
			var start, length int
			_, err := fmt.Sscanf(span, "%d:%d:", &start, &length)
			if err != nil || length < 0 || start+length > len(units) || i < len(c.mentions) && units[start] != placeholder {
				t.Errorf("%q has the range %s", c.text, span)
			}
		}
	})
}
