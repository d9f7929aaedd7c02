package config_test

import (
	"strings"
	"testing"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/config/configtest"
	"pincer/internal/intake/admit"
	"pincer/internal/route"
)

// granted lists what sender 1 gets on Telegram, writing directly and in topic 2 of group -1.
func granted(cfg *config.Config) string {
	a := telegramAccount(cfg)
	if a.Unusable != "" {
		return ""
	}
	var grants []string
	grant := func(name string, given bool) {
		if given {
			grants = append(grants, name)
		}
	}
	var best admit.Verdict
	for _, peer := range []chat.Peer{{Kind: chat.Direct, ID: "1"}, {Kind: chat.Group, ID: "-1"}} {
		msg := &chat.Inbound{Origin: chat.Address{Channel: "telegram", Account: "default", Thread: "2"}, Peer: peer, Sender: person("1")}
		v := admit.Checker{Account: a, Owners: admit.Implied(a)}.Check(msg, false)
		grant(string(peer.Kind), v.Outcome == admit.Admitted && route.New(cfg).Route(msg, v.Owner).Refusal == "")
		best.Owner, best.Authority = best.Owner || v.Owner, max(best.Authority, v.Authority)
	}
	grant("owner", best.Owner)
	grant("commands", best.Authority > admit.NoCommands)
	grant("replies", !a.ListenOnly && cfg.Session.MaySend("telegram", chat.Direct, "agent:main:main"))
	return strings.Join(grants, " ")
}

func TestMistypedAccessKeysCloseWhatTheyGuard(t *testing.T) {
	// Each case is laid over a config that grants everything, down to the single chats.
	const open = `{channels: {telegram: {botToken: "1:a", allowFrom: [1], direct: {"1": {dmPolicy: "open"}}, groups: {"-1": {groupPolicy: "allowlist"}}}}}`
	const (
		all      = "direct group owner commands replies"
		noDirect = "group owner commands replies"
		noGroup  = "direct owner commands replies"
		unrouted = "owner commands replies"
		silent   = "direct group owner commands"
	)
	telegram := func(keys string) string { return `channels: {telegram: {` + keys + `}}` }
	binding := func(keys string) string {
		return `bindings: [{agentId: "a", match: {channel: "telegram"}}, {agentId: "b", ` + keys + `}]`
	}
	for overlay, want := range map[string]string{
		``: all,

		telegram(`dmPolcy: "disabled"`):      noDirect,
		telegram(`dm: {polcy: "disabled"}`):  noDirect,
		telegram(`dm: {enabeld: false}`):     noDirect,
		telegram(`dm: {enabled: false}`):     noDirect,
		telegram(`driect: {}`):               noDirect,
		telegram(`alowFrom: [2]`):            "replies",
		telegram(`allowfrom: [2]`):           "replies",
		telegram(`group_policy: "disabled"`): noGroup,
		telegram(`groupAlowFrom: [2]`):       noGroup,
		telegram(`group: {"-2": {}}`):        noGroup,
		telegram(`listenOnyl: true`):         silent,
		telegram(`enable: false`):            "",
		telegram(`disabled: true`):           "",
		telegram(`acounts: {default: {}}`):   "",
		telegram(`dmPolicy: "${UNSET}"`):     "",

		telegram(`accounts: {default: {alowFrom: [2]}}`):                 "replies",
		telegram(`groups: {"-1": {enable: false}}`):                      noGroup,
		telegram(`groups: {"-1": {enabled: "${UNSET}"}}`):                "",
		telegram(`groups: {"-1": {groupAllowFrom: [2]}}`):                noGroup,
		telegram(`groups: {"*": {alowFrom: [2]}}`):                       noGroup,
		telegram(`groups: {"-1": {topic: {"2": {enabled: false}}}}`):     noGroup,
		telegram(`groups: {"-1": {topics: {"2": {agentid_: "other"}}}}`): noGroup,

		`channels: {defaults: {groupPolcy: "disabled"}}`: noGroup,
		`channels: {defaultz: {}}`:                       "",
		`channels: {telegarm: {listenOnly: true}}`:       "",
		`channel: {telegram: {listenOnly: true}}`:        "",
		`bindngs: []`: "",

		`commands: {ownerAlowFrom: [2]}`:                   "direct group commands replies",
		`comands: {ownerAllowFrom: [2]}`:                   "direct group commands replies",
		`commands: {alowFrom: {}}`:                         "direct group owner replies",
		`commands: {allowFrom: {"*": [1], telegarm: [2]}}`: "direct group owner replies",
		`commands: {text: "${UNSET}"}`:                     "",

		`session: {sendPolcy: {default: "deny"}}`:                                     silent,
		`sesion: {sendPolicy: {default: "deny"}}`:                                     silent,
		`session: {sendPolicy: {defaut: "deny"}}`:                                     silent,
		`session: {sendPolicy: {default: "${UNSET}"}}`:                                silent,
		`session: {sendPolicy: {rules: [{action: "allow", match: {chanel: "irc"}}]}}`: silent,
		`sesion: {mainKey: "x"}`:                                                      all,

		binding(`match: {channel: "telegram", pear: {}}`):                      unrouted,
		binding(`match: {channel: "telegram"}, peer: {}`):                      unrouted,
		binding(`match: {channel: "telegram"}, session: {dmScop: "per-peer"}`): unrouted,
		binding(`match: {channel: "telegram"}, type: "acp"`):                   unrouted,
		`bindings: [{agentId: "${UNSET}", match: {channel: "telegram"}}]`:      unrouted,
	} {
		site := configtest.New(t)
		site.Write("pincer.json", "{"+overlay+"}")
		cfg := site.With(open)
		equal(t, overlay, granted(cfg), want)
		if want != all && len(cfg.Warnings) == 0 && !strings.Contains(overlay, "dm: {enabled") {
			t.Errorf("%s closes something and does not say so", overlay)
		}
	}
}

func TestSendPolicy(t *testing.T) {
	session := configtest.Load(t, `{session: {sendPolicy: {default: "deny", rules: [
		{action: "allow", match: {channel: "IRC"}},
		{action: "deny", match: {keyPrefix: "irc:group:#ops"}},
		{action: "deny", match: {rawKeyPrefix: "agent:quiet:", chatType: "dm"}},
	]}}}`).Session
	for _, c := range []struct {
		channel string
		kind    chat.Kind
		key     string
		want    bool
	}{
		{"irc", chat.Group, "agent:quiet:irc:group:#a", true},
		{"irc", chat.Group, "agent:main:irc:group:#ops", false},
		{"irc", chat.Direct, "agent:quiet:main", false},
		{"telegram", chat.Direct, "agent:main:main", false},
	} {
		equal(t, c.key, session.MaySend(c.channel, c.kind, chat.SessionKey(c.key)), c.want)
	}
}
