package route_test

import (
	"fmt"
	"strings"
	"testing"

	"pincer/internal/config/configtest"
	"pincer/internal/route"
)

// fleet returns a config with 100 agents and n bindings: half to peers, and
// half to roles that all compete in one guild. A tenth as many chats are broadcast.
func fleet(n int) string {
	var text strings.Builder
	text.WriteString(`{channels: {telegram: {botToken: "1:a"}}, agents: {list: [`)
	for i := range 100 {
		fmt.Fprintf(&text, `{id: "a%d"},`, i)
	}
	text.WriteString("]}, broadcast: {")
	for i := range n / 10 {
		fmt.Fprintf(&text, `"telegram:%d": ["a1", "a2"],`, i+1)
	}
	text.WriteString("}, bindings: [")
	for i := 1; i <= n/2; i++ {
		fmt.Fprintf(&text, `{agentId: "a%d", match: {channel: "telegram", peer: {kind: "group", id: "-%d"}}},`, i%100, i)
		fmt.Fprintf(&text, `{agentId: "a%d", match: {channel: "discord", guildId: "g", roles: ["%d"]}},`, i%100, i)
	}
	return text.String() + "]}"
}

func BenchmarkFleet(b *testing.B) {
	for _, n := range []int{100, 1000, 10_000} {
		site := configtest.New(b)
		cfg := site.With(fleet(n))
		router := route.New(cfg)
		byPeer, byRole := message(fmt.Sprint("telegram default group -", n/2)), message("discord default channel 1")
		byRole.Guild, byRole.Roles = "g", []string{fmt.Sprint(n / 2)}
		for _, step := range []struct {
			name string
			run  func() bool
		}{
			{"Load", func() bool { _, err := site.Load(); return err == nil }},
			{"New", func() bool { return route.New(cfg) != nil }},
			{"RouteByPeer", func() bool { return router.Route(byPeer, false).MatchedBy == route.Peer }},
			{"RouteByRole", func() bool { return router.Route(byRole, false).MatchedBy == route.GuildRoles }},
			{"Resolve", func() bool { _, err := router.Resolve(route.Destination{Target: "tg:1"}); return err == nil }},
		} {
			b.Run(fmt.Sprintf("%s/%d", step.name, n), func(b *testing.B) {
				for b.Loop() {
					if !step.run() {
						b.Fatal("wrong result")
					}
				}
			})
		}
	}
}
