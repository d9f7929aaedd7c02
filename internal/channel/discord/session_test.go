package discord

import (
	"errors"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/discord/discordtest"
)

func wantKind(t *testing.T, err error, kind channel.Failure) *channel.Error {
	t.Helper()
	if err == nil || channel.Classify(err).Kind != kind {
		t.Fatalf("got %v, want a failure of kind %v", err, kind)
	}
	return channel.Classify(err)
}

func TestRestartResumesTheSessionAndKnowsItsThreadsAndRole(t *testing.T) {
	f := newFixture(t)
	_, conn := f.connect()
	f.Say(f.general, ada, "before")
	f.wantNext("before")
	_ = conn.Stop()
	f.Say(f.thread, ada, "<@&"+f.Role+"> meanwhile")
	f.connect()
	msg := f.wantNext("@crab meanwhile")
	if starts, _ := f.Session(); starts != 1 || msg.Peer.ID != f.general.ID || !slices.Equal(msg.Mentions, []string{f.ID}) {
		t.Errorf("after %d sessions got %+v", starts, msg)
	}
}

// loseSession leaves the fixture stopped, with no session to resume.
func (f *fixture) loseSession(conn interface{ Stop() error }) {
	f.t.Helper()
	_ = conn.Stop()
	f.ExpireSession()
	if err := f.host.Start(f.open()).Wait(); !errors.Is(err, errSessionLost) {
		f.t.Fatalf("resuming an expired session gave %v", err)
	}
}

func TestLostSessionIsMadeUpFromHistory(t *testing.T) {
	f := newFixture(t)
	_, conn := f.connect()
	f.DM(ada, "direct")
	f.Say(f.general, ada, "heard")
	f.wantNext("direct")
	f.wantNext("heard")
	f.loseSession(conn)

	f.DM(ada, "missed directly")
	for i := range pageSize + 5 {
		f.Say(f.general, ada, fmt.Sprint("missed ", i))
	}
	fresh := f.AddThread(f.general, "", "new")
	f.Say(fresh, ada, "missed in a new thread")
	f.connect()
	f.wantNext("missed directly")
	for i := range pageSize + 5 {
		f.wantNext(fmt.Sprint("missed ", i))
	}
	if msg := f.wantNext("missed in a new thread"); msg.Guild != guildID || !slices.Equal(msg.Roles, ada.Roles) || msg.Origin.Thread != fresh.ID {
		t.Errorf("caught up as %+v", msg)
	}
	f.DM(ada, "live")
	f.wantNext("live")
}

func TestInterruptedCatchUpGoesOnInAnotherSession(t *testing.T) {
	f := newFixture(t)
	_, conn := f.connect()
	f.loseSession(conn)
	f.Say(f.general, ada, "missed")
	f.FailNext(discordtest.ListMessages, discordtest.Failure{Status: http.StatusBadGateway})
	conn = f.host.Start(f.open())
	_ = wantKind(t, conn.Wait(), channel.Temporary)
	f.loseSession(conn)
	f.connect()
	f.wantNext("missed")
}

func TestClosedChannelDoesNotHoldUpCatchUp(t *testing.T) {
	f := newFixture(t)
	_, conn := f.connect()
	f.loseSession(conn)
	f.Say(f.general, ada, "hidden")
	f.Say(f.thread, ada, "missed")
	f.FailNext(discordtest.ListMessages, discordtest.Forbidden)
	f.connect()
	f.wantNext("missed")
}

func TestUnreadableStateStartsAfreshWithoutOldMessages(t *testing.T) {
	f := newFixture(t)
	f.Say(f.general, ada, "old")
	if err := os.WriteFile(filepath.Join(f.account.Dir, stateFile), []byte(`{"session":`), 0o600); err != nil {
		t.Fatal(err)
	}
	f.connect()
	f.Say(f.general, ada, "new")
	f.wantNext("new")
}

func TestHeartbeatAdmitsOnlyToWhatIsStored(t *testing.T) {
	f := newFixture(t)
	f.connect()
	hold := f.host.HoldNext()
	f.DM(ada, "held")
	hold.Wait()
	if admitted, latest := f.AskHeartbeat(); admitted >= latest {
		t.Errorf("the heartbeat admits to event %d of %d", admitted, latest)
	}
}

func TestUnansweredHeartbeatEndsTheConnection(t *testing.T) {
	f := newFixture(t)
	f.SetHeartbeat(time.Millisecond, false)
	if failure := wantKind(t, f.host.Start(f.open()).Wait(), channel.Temporary); !strings.Contains(failure.Error(), "heartbeats") {
		t.Errorf("ended with %v", failure)
	}
}

func TestCloseCodesSayWhetherToTryAgain(t *testing.T) {
	for code, kind := range map[int]channel.Failure{
		4000: channel.Temporary, 4008: channel.Temporary, 4009: channel.Temporary,
		4004: channel.Unauthorized, 4011: channel.Permanent, 4013: channel.Permanent, 4014: channel.Permanent,
	} {
		f := newFixture(t)
		f.RefuseSessions(code)
		failure := wantKind(t, f.host.Start(f.open()).Wait(), kind)
		if f.host.WasConnected() || (failure.Remedy == "") != (kind == channel.Temporary) || code == 4014 && failure.Remedy != remedyIntent {
			t.Errorf("%d gave %+v", code, failure)
		}
	}
}

func TestChangedIntentsNeedANewSession(t *testing.T) {
	f := newFixture(t)
	_, conn := f.connect()
	_, before := f.Session()
	_ = conn.Stop()
	f.settings.Intents.MessageContent = false
	f.connect()
	if _, after := f.Session(); before&intentMessageContent == 0 || after != before&^intentMessageContent {
		t.Errorf("the intents went from %b to %b", before, after)
	}
}

func TestLastSessionsOfTheDayAreNotUsed(t *testing.T) {
	f := newFixture(t)
	f.SetStarts(995)
	if failure := wantKind(t, f.host.Start(f.open()).Wait(), channel.Temporary); failure.RetryAfter != time.Hour {
		t.Errorf("got %+v", failure)
	}
}

func TestOneOffSendLeavesTheSessionAlone(t *testing.T) {
	f := newFixture(t)
	f.account.SendOnly = true
	f.connect()
	if calls := f.Calls(discordtest.GetGateway); len(calls) > 0 {
		t.Errorf("called %+v", calls)
	}
}
