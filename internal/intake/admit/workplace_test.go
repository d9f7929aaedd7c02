package admit_test

import (
	"strings"
	"testing"

	"pincer/internal/chat"
)

func TestGuildsRoomsRolesAndBots(t *testing.T) {
	const guilds = `guilds: {
		"10": { requireMention: false },
		"20": { roles: ["7"], users: ["1"], channels: { "21": {}, "22": { users: ["2"] }, "23": { allow: false }, "24": { allowBots: "mentions", users: ["*"] } } },
	}`
	type post struct {
		guild, room, thread, sender, role string
		bot, mentions                     bool
	}
	for p, want := range map[post]string{
		{guild: "10", room: "11", sender: "9"}:                            "guest",
		{guild: "99", room: "11", sender: "1"}:                            "refused",
		{guild: "20", room: "21", sender: "1"}:                            "guest",
		{guild: "20", room: "21", sender: "9", role: "7"}:                 "guest",
		{guild: "20", room: "21", sender: "9", role: "8"}:                 "refused",
		{guild: "20", room: "21", thread: "55", sender: "1"}:              "guest",
		{guild: "20", room: "22", sender: "1"}:                            "refused",
		{guild: "20", room: "22", sender: "2"}:                            "guest",
		{guild: "20", room: "23", thread: "55", sender: "1"}:              "refused",
		{guild: "20", room: "29", sender: "1"}:                            "refused",
		{guild: "10", room: "11", sender: "9", bot: true, mentions: true}: "ignored",
		{guild: "20", room: "24", sender: "9", bot: true}:                 "ignored",
		{guild: "20", room: "24", sender: "9", bot: true, mentions: true}: "guest",
	} {
		msg := &chat.Inbound{
			Origin: chat.Address{Thread: p.thread}, Peer: chat.Peer{Kind: chat.Channel, ID: p.room}, PeerAliases: []string{p.thread},
			Guild: p.guild, Roles: []string{p.role}, Sender: chat.Person{ID: p.sender, Bot: p.bot},
		}
		if p.mentions {
			msg.Mentions = []string{ownNumber}
		}
		v := checker(t, "discord", guilds, "").Check(msg, false)
		if got := outcome(v); got != want || got == "guest" && v.RequireMention != (p.guild != "10") {
			t.Errorf("%+v: %s (%+v), want %s", p, got, v, want)
		}
	}
}

func TestAListedRoomAdmitsItsMembersOnlyWhereNoSenderListApplies(t *testing.T) {
	for _, c := range []struct{ channel, keys, from, want string }{
		{"slack", `channels: { C1: {} }`, "u9 C1", "guest"},
		{"slack", `channels: { C1: {} }`, "u9 C2", "refused"},
		{"slack", `channels: { C1: {} }, allowFrom: ["U1", "U2"]`, "u9 C1", "refused"},
		{"slack", `channels: {}, groupPolicy: "open"`, "u9 C1", "guest"},
		{"slack", `groupPolicy: "open"`, "u9 G1", "refused"},
		{"slack", `groupPolicy: "open", dm: { groupEnabled: true }`, "u9 G1", "guest"},
		{"slack", `groupPolicy: "open", dm: { groupEnabled: true, groupChannels: ["G2"] }`, "u9 G1", "refused"},
		{"telegram", `groups: { "-1": {} }`, "9 -1", "refused"},
		{"imessage", `groupAllowFrom: ["chat_id:81"]`, "+15550100009 81", "guest"},
		{"imessage", `groupAllowFrom: ["chat_id:81"]`, "+15550100009 82", "refused"},
	} {
		msg := from(c.from)
		if strings.HasPrefix(msg.Peer.ID, "C") {
			msg.Peer.Kind = chat.Channel
		}
		if got := outcome(checker(t, c.channel, c.keys, "").Check(msg, false)); got != c.want {
			t.Errorf("%+v: %s", c, got)
		}
	}
}
