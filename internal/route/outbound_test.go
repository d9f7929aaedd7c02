package route_test

import (
	"fmt"
	"strings"
	"testing"

	"pincer/internal/chat"
	"pincer/internal/config/configtest"
	"pincer/internal/route"
)

func TestResolve(t *testing.T) {
	const (
		named = `accounts: {sales: {botToken: "1:a"}, help: {botToken: "2:b"}}`
		top   = `botToken: "3:c", `
	)
	type to = route.Destination
	onWhatsApp := &chat.Address{Channel: "whatsapp", Account: "default", Chat: "+15550100"}
	inTopic := &chat.Address{Channel: "telegram", Account: "help", Chat: "-1", Thread: "7"}
	for _, c := range []struct {
		name, telegram, agent string
		to                    to
		want                  string
	}{
		{"digits for a channel that is not set up", "", "", to{Channel: "telegram", Target: "5550100123", Last: onWhatsApp}, "not set up"},
		{"a prefix of a channel that is not set up", "", "", to{Channel: "last", Target: "telegram:5550100123", Last: onWhatsApp}, "not set up"},
		{"a prefix of a channel that is off", top + "enabled: false", "", to{Target: "tg:5550100123", Last: onWhatsApp}, "switched off"},
		{"a prefix that contradicts the channel", "", "", to{Channel: "whatsapp", Target: "tg:5550100123"}, "is on telegram"},
		{"a phone number as a Telegram id", top, "", to{Channel: "telegram", Target: "+15550100"}, "not a Telegram target"},
		{"nothing to go by", top, "", to{Target: "1"}, "no channel"},
		{"webchat", top, "", to{Channel: "webchat", Target: "1"}, "internal"},

		{"two accounts and no default", named, "", to{Target: "tg:1"}, "(sales, help)"},
		{"an agent bound to one of them", named, "helper", to{Target: "tg:1"}, "{telegram help 1 }"},
		{"an agent bound to both", named, "both", to{Target: "tg:1"}, "(sales, help)"},
		{"the account named default", top + named, "helper", to{Target: "tg:1"}, "{telegram default 1 }"},
		{"defaultAccount beside an old token", top + named + `, defaultAccount: "Sales"`, "helper", to{Target: "tg:1"}, "{telegram sales 1 }"},
		{"a defaultAccount that does not exist", top + `defaultAccount: "x"`, "", to{Target: "tg:1"}, "name one of"},
		{"a default whose token is unset", `botToken: "${GONE}", accounts: {sales: {botToken: "1:a"}}`, "", to{Target: "tg:1"}, "GONE is not set"},
		{"the only account", `accounts: {sales: {botToken: "1:a"}}`, "", to{Target: "tg:1"}, "{telegram sales 1 }"},
		{"a named account", named, "helper", to{Account: "Sales", Target: "tg:-1:topic:2"}, "{telegram sales -1 2}"},
		{"an unknown account", top, "", to{Account: "x", Target: "tg:1"}, "name one of"},

		{"the last route", top + named, "", to{Channel: "last", Target: " ", Last: inTopic}, "{telegram help -1 7}"},
		{"a new target leaves the last topic", top, "", to{Target: "1", Last: inTopic}, "{telegram default 1 }"},
		{"a prefix with no id", top, "", to{Target: "telegram:", Last: inTopic}, "name a target"},
		{"no target on another channel", top, "", to{Channel: "telegram", Last: onWhatsApp}, "name a target"},
	} {
		t.Run(c.name, func(t *testing.T) {
			channels := "whatsapp: {}"
			if c.telegram != "" {
				channels += ", telegram: {" + c.telegram + "}"
			}
			cfg := configtest.Load(t, `{channels: {`+channels+`}, bindings: [
				{agentId: "helper", match: {channel: "telegram", accountId: "help"}},
				{agentId: "both", match: {channel: "telegram", accountId: "help", peer: {kind: "direct", id: "8"}}},
				{agentId: "both", match: {channel: "telegram", accountId: "sales"}}]}`)
			c.to.Agent = cfg.Agents.Find(c.agent)
			if got := fmt.Sprint(route.New(cfg).Resolve(c.to)); !strings.Contains(got, c.want) {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
