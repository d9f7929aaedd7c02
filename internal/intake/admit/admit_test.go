package admit_test

import (
	"strings"
	"testing"

	"pincer/internal/channel/catalog"
	"pincer/internal/chat"
	"pincer/internal/config/configtest"
	"pincer/internal/intake/admit"
)

const ownNumber = "+15550100001"

// checker returns the default account of a channel with the given keys, beside the given sections.
func checker(t *testing.T, channel, keys, sections string) admit.Checker {
	t.Helper()
	cfg := configtest.Load(t, `{channels: {`+channel+`: {`+keys+`}}, `+sections+`}`)
	account := cfg.Account(channel, "default")
	return admit.Checker{Account: account, Owners: admit.Implied(account), Self: chat.Self{Person: chat.Person{ID: ownNumber}, Phone: ownNumber}}
}

// from reads "sender" as a direct message and "sender group" as a group's. A topic may follow after a "/".
func from(text string) *chat.Inbound {
	text, topic, _ := strings.Cut(text, "/")
	sender, group, inGroup := strings.Cut(text, " ")
	msg := &chat.Inbound{Origin: chat.Address{Thread: topic}, Sender: chat.Person{ID: sender}, Peer: chat.Peer{Kind: chat.Direct, ID: sender}}
	if inGroup {
		msg.Peer = chat.Peer{Kind: chat.Group, ID: group}
	}
	return msg
}

func outcome(v admit.Verdict) string {
	switch {
	case v.Outcome == admit.Admitted && v.Owner:
		return "owner"
	case v.SendCode:
		return "code"
	}
	return map[admit.Outcome]string{admit.Refused: "refused", admit.Ignored: "ignored", admit.NeedsPairing: "listed", admit.Admitted: "guest"}[v.Outcome]
}

func TestEmptyAllowlistRefusesEveryoneOnEveryChannel(t *testing.T) {
	for _, platform := range catalog.All() {
		for _, lists := range []string{"", "allowFrom: [], groupAllowFrom: []", `allowFrom: ["", " ", "${UNSET}", "accessGroup:none"]`} {
			d := checker(t, platform.ID, `dmPolicy: "allowlist", groupPolicy: "allowlist", `+lists, "")
			for _, text := range []string{"1", "1 -1", "*", "${UNSET}"} {
				if v := d.Check(from(text), true); v.Outcome != admit.Refused || v.Reason == "" || v.Key == "" {
					t.Errorf("%s with {%s}, from %s: %+v", platform.ID, lists, text, v)
				}
			}
		}
	}
}

func TestWhoGetsIn(t *testing.T) {
	type results = map[string]string
	for _, c := range []struct {
		name, keys, sections string
		approval             bool
		want                 results
	}{
		{name: "defaults", want: results{"1": "code", "1 -1": "refused", "": "refused", ownNumber: "ignored"}},
		{name: "the only entry is the owner", keys: `allowFrom: ["tg:1"]`, want: results{"1": "owner", "1 -1": "owner", "2": "code", "2 -1": "refused"}},
		{name: "two entries are guests", keys: `allowFrom: [1, 2]`, want: results{"1": "guest", "2": "guest"}},
		{name: "an entry beside the wildcard", keys: `dmPolicy: "open", allowFrom: ["*", 1]`, want: results{"1": "owner", "2": "guest"}},
		{name: "open needs the wildcard", keys: `dmPolicy: "open"`, want: results{"1": "refused"}},
		{name: "another channel's entry", keys: `allowFrom: ["discord:1", "discord:*"]`, want: results{"1": "code"}},
		{name: "switched off", keys: `dmPolicy: "disabled", groupPolicy: "disabled", allowFrom: [1]`, approval: true, want: results{"1": "refused", "1 -1": "refused"}},
		{name: "a listening account sends no code", keys: `listenOnly: true`, want: results{"1": "listed"}},

		{name: "named owners replace the pin", keys: `allowFrom: [1]`, sections: `commands: {ownerAllowFrom: ["telegram:2"]}`, approval: true,
			want: results{"1": "guest", "2": "owner", "3": "guest"}},
		{name: "an owner elsewhere", keys: `allowFrom: [1]`, sections: `commands: {ownerAllowFrom: ["discord:1"]}`, want: results{"1": "guest"}},
		{name: "a wildcard is no owner", keys: `allowFrom: [1]`, sections: `commands: {ownerAllowFrom: ["*"]}`, want: results{"1": "guest"}},
		{name: "an owner must still be let in", keys: `dmPolicy: "allowlist"`, sections: `commands: {ownerAllowFrom: [1]}`, want: results{"1": "refused"}},
		{name: "an access group", keys: `allowFrom: ["accessGroup:g"]`, sections: `accessGroups: {g: {members: {telegram: [1], "*": [2], discord: [3]}}}`,
			want: results{"1": "guest", "2": "guest", "3": "code"}},

		{name: "pairing opens direct chats only", keys: `groups: {"-1": {}}, groupAllowFrom: [2]`, approval: true, want: results{"1": "guest", "1 -1": "refused"}},
		{name: "pairing does not displace the pin", keys: `allowFrom: [2]`, approval: true, want: results{"1": "guest"}},

		{name: "a group's id admits none of its members", keys: `groupAllowFrom: [-1]`, want: results{"1 -1": "refused", "-1 -1": "refused"}},
		{name: "an empty group list does not fall back", keys: `allowFrom: [1], groupAllowFrom: []`, want: results{"1 -1": "refused"}},
		{name: "only listed groups", keys: `groupPolicy: "open", groups: {"-1": {}, "": {}}`, want: results{"1 -1": "guest", "1 -2": "refused"}},
		{name: "a group's own list", keys: `groupPolicy: "open", groups: {"*": {}, "-1": {allowFrom: [2], topics: {"7": {allowFrom: [3]}}}}`,
			want: results{"1 -2": "guest", "1 -1": "refused", "2 -1/6": "guest", "2 -1/7": "refused", "3 -1/7": "guest"}},
		{name: "a group's own policy", keys: `groups: {"*": {}, "-1": {groupPolicy: "open"}}`, want: results{"1 -1": "guest", "1 -2": "refused"}},
		{name: "an exception keeps the other defaults", keys: `groupPolicy: "open", groups: {"*": {enabled: false, allowFrom: [1]}, "-1": {}}`,
			want: results{"1 -1": "guest", "2 -1": "refused", "1 -2": "refused"}},
		{name: "one topic of many", keys: `groupPolicy: "open", groups: {"-1": {topics: {"*": {enabled: false}, "7": {}}}, "-2": {enabled: false, topics: {"7": {}}}}`,
			want: results{"1 -1/7": "guest", "1 -1/8": "refused", "1 -2/7": "refused"}},
		{name: "a direct chat's own settings", keys: `direct: {"1": {enabled: false}, "2": {allowFrom: []}, "3": {requireTopic: true}}`, approval: true,
			want: results{"1": "refused", "2": "refused", "3": "refused", "3/7": "guest", "4": "guest"}},
	} {
		t.Run(c.name, func(t *testing.T) {
			d := checker(t, "telegram", c.keys, c.sections)
			for text, want := range c.want {
				if v := d.Check(from(text), c.approval); outcome(v) != want || v.Reason == "" {
					t.Errorf("from %q: got %s (%s), want %s", text, outcome(v), v.Reason, want)
				}
			}
		})
	}
}

func TestPersonalNumberSendsNoColdMessage(t *testing.T) {
	for keys, want := range map[string]string{
		``:                            "listed",
		`allowFrom: ["+15550100002"]`: "listed",
		`dmPolicy: "pairing"`:         "listed",
		`dmPolicy: "pairing", allowFrom: ["` + ownNumber + `"]`:                "listed",
		`dmPolicy: "pairing", allowFrom: ["+15550100002"], selfChatMode: true`: "listed",
		`dmPolicy: "pairing", allowFrom: ["+15550100002"]`:                     "code",
		`dmPolicy: "pairing", selfChatMode: false`:                             "code",
	} {
		for _, channel := range []string{"whatsapp", "signal", "imessage"} {
			if got := outcome(checker(t, channel, keys, "").Check(from("+15550100009"), false)); got != want {
				t.Errorf("%s with {%s}: got %s, want %s", channel, keys, got, want)
			}
		}
	}
}

func TestMessagesFromTheAccountItself(t *testing.T) {
	d := checker(t, "whatsapp", "", "")
	echo, toFriend := from(ownNumber), from(ownNumber)
	echo.Echo, toFriend.Peer.ID = true, "+15550100002"
	for msg, want := range map[*chat.Inbound]string{from(ownNumber): "owner", echo: "ignored", toFriend: "ignored"} {
		if got := outcome(d.Check(msg, false)); got != want {
			t.Errorf("%+v: got %s, want %s", msg, got, want)
		}
	}
}

func TestBotsGetNoPairingCode(t *testing.T) {
	msg := from("1")
	msg.Sender.Bot = true
	if got := outcome(checker(t, "telegram", "", "").Check(msg, false)); got != "listed" {
		t.Errorf("got %s", got)
	}
}

func TestAuthorityInAnOpenGroup(t *testing.T) {
	// Senders 1 and 2 are in allowFrom, 3 is in groupAllowFrom, and 4 is in neither.
	for commands, want := range map[string][4]admit.Authority{
		``:                    {admit.Administer, admit.Administer, admit.Use, admit.Look},
		`ownerAllowFrom: [1]`: {admit.Administer, admit.Look, admit.Use, admit.Look},
		`allowFrom: {"*": [2], telegram: [1, 4]}`: {admit.Administer, admit.NoCommands, admit.NoCommands, admit.Use},
		`allowFrom: {irc: ["*"]}`:                 {},
		`text: false`:                             {},
	} {
		d := checker(t, "telegram", `groupPolicy: "open", allowFrom: [1, 2], groupAllowFrom: [3]`, "commands: {"+commands+"}")
		var got [4]admit.Authority
		for i, sender := range []string{"1", "2", "3", "4"} {
			got[i] = d.Check(from(sender+" -1"), false).Authority
		}
		if got != want {
			t.Errorf("with {%s}: got %v, want %v", commands, got, want)
		}
	}
}

func TestGroupSettings(t *testing.T) {
	d := checker(t, "telegram", `allowFrom: ["*"], requireMention: false, groups: {
		"*": {systemPrompt: "any"},
		"-1": {requireMention: true, systemPrompt: "own", topics: {"7": {requireMention: false, systemPrompt: "topic"}}},
		"-3": {requireMenton: true}}`, "")
	type settings struct {
		mention      bool
		instructions string
	}
	for text, want := range map[string]settings{"1 -1": {true, "own"}, "1 -1/7": {false, "own\n\ntopic"}, "1 -2": {false, "any"}, "1 -3": {true, "any"}} {
		if v := d.Check(from(text), false); (settings{v.RequireMention, v.Instructions}) != want {
			t.Errorf("from %s: got %+v, want %+v", text, v, want)
		}
	}
}

func TestQuotesOfRefusedSenders(t *testing.T) {
	for keys, hides := range map[string]bool{``: false, `contextVisibility: "allowlist"`: true, `contextVisibilty: "allowlist"`: true} {
		d := checker(t, "telegram", "allowFrom: [1], "+keys, "")
		for quoted, want := range map[string]bool{"1": false, "2": hides} {
			msg := from("1 -1")
			msg.Quote = &chat.Quote{Sender: chat.Person{ID: quoted}}
			if got := d.Check(msg, false).HideQuote; got != want {
				t.Errorf("with {%s}, quoting %s: hidden = %v", keys, quoted, got)
			}
		}
	}
}
