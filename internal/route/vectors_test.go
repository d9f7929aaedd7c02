package route_test

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"testing"

	"pincer/internal/channel"
	"pincer/internal/channel/catalog"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/config/configtest"
	"pincer/internal/intake/admit"
	"pincer/internal/route"
)

// tidy does to a peer what an adapter or the command line would.
func tidy(peer chat.Peer) chat.Peer {
	kind, _ := chat.ParseKind(string(peer.Kind))
	return chat.Peer{Kind: kind, ID: strings.TrimSpace(peer.ID)}
}

func TestRoutesAsOpenClawDoes(t *testing.T) {
	type result struct{ AgentID, AccountID, SessionKey, MainSessionKey, MatchedBy string }
	site := configtest.New(t)
	for _, c := range configtest.Vectors[struct {
		Name   string
		Config json.RawMessage
		Input  struct {
			Channel, AccountID, GuildID, TeamID, ThreadID string
			Peer, ParentPeer                              chat.Peer
			MemberRoleIDs                                 []string
		}
		Want result
	}](t, "testdata/routing.jsonl", 600) {
		in, cfg := c.Input, site.With(string(c.Config))
		msg := &chat.Inbound{
			Origin: chat.Address{Channel: strings.ToLower(strings.TrimSpace(in.Channel)), Account: config.AccountID(in.AccountID), Thread: strings.TrimSpace(in.ThreadID)},
			Peer:   tidy(in.Peer), Parent: tidy(in.ParentPeer),
			Guild: strings.TrimSpace(in.GuildID), Team: strings.TrimSpace(in.TeamID), Roles: in.MemberRoleIDs,
		}
		d := route.New(cfg).Route(msg, true)
		if len(d.Targets) != 1 {
			t.Errorf("%s: got %+v", c.Name, d)
			continue
		}
		to := d.Targets[0]
		if got := (result{to.Agent.ID, msg.Origin.Account, string(to.SessionKey), string(route.MainKey(cfg, to.Agent)), string(d.MatchedBy)}); got != c.Want {
			t.Errorf("%s:\n got %+v\nwant %+v", c.Name, got, c.Want)
		}
	}
}

func TestSelectsChannelsAsOpenClawDoes(t *testing.T) {
	type result struct{ Channel, Error, PrefixChannel string }
	for _, c := range configtest.Vectors[struct {
		Name  string
		Input struct {
			Loaded                       []string
			Channel, LastChannel, Target string
		}
		Want result
	}](t, "testdata/targets.jsonl", 165) {
		var loaded channel.Catalog
		for _, id := range c.Input.Loaded {
			loaded = append(loaded, catalog.All().Find(id))
		}
		name, err := route.SelectChannel(loaded, c.Input.Channel, c.Input.LastChannel, c.Input.Target)
		got := result{Channel: name}
		if mismatch, ok := errors.AsType[*route.PrefixMismatchError](err); ok {
			got.Error, got.PrefixChannel = "prefix-mismatch", mismatch.Prefixed
		} else if errors.Is(err, route.ErrNoChannel) {
			got.Error = "no-channel"
		}
		if got != c.Want {
			t.Errorf("%s: got %+v, want %+v", c.Name, got, c.Want)
		}
	}
}

func TestPinsOwnersAsOpenClawDoes(t *testing.T) {
	type result struct {
		PinnedOwner          string
		MainLastRouteUpdated bool
	}
	site := configtest.New(t)
	for _, c := range configtest.Vectors[struct {
		Name  string
		Input struct {
			Channel, DMScope, Sender string
			AllowFrom                json.RawMessage
		}
		Want result
	}](t, "testdata/owner-pin.jsonl", 80) {
		in, scope := c.Input, cmp.Or(c.Input.DMScope, "main")
		cfg := site.With(fmt.Sprintf(`{session: {dmScope: %q}, channels: {%s: {allowFrom: %s}}}`, scope, in.Channel, in.AllowFrom))
		account := cfg.Account(in.Channel, config.DefaultAccount)
		sender, _ := account.Platform.SenderID(in.Sender)
		msg := message(in.Channel + " default direct " + sender)
		to := route.New(cfg).Route(msg, admit.Checker{Account: account, Owners: admit.Implied(account)}.Check(msg, true).Owner).Targets[0]
		got := result{MainLastRouteUpdated: to.SessionKey == route.MainKey(cfg, to.Agent) && !to.KeepsRoute}
		if scope == "main" {
			got.PinnedOwner = account.AllowFrom.Sole()
		}
		if got != c.Want {
			t.Errorf("%s: got %+v, want %+v", c.Name, got, c.Want)
		}
	}
}
