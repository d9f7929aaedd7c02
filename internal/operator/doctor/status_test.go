package doctor_test

import (
	"errors"
	"fmt"
	"io/fs"
	"net/http"
	"net/http/httptest"
	"os"
	"slices"
	"strings"
	"testing"
	"time"

	"pincer/internal/channel/markup"
	"pincer/internal/channel/telegram/telegramtest"
	"pincer/internal/deliver/connection"
	"pincer/internal/model/modeltest"
	"pincer/internal/operator"
	"pincer/internal/operator/control"
	"pincer/internal/operator/doctor"
	"pincer/internal/store"
)

func addReplies(tx *store.Tx, queued, failed int) error {
	for i := range queued + failed {
		reply := &store.Reply{Parts: []markup.Part{{Text: "hello"}}}
		if err := tx.AddReply(reply); err != nil {
			return err
		}
		reply.Failed = i < failed
		if err := tx.SaveProgress(reply); err != nil {
			return err
		}
	}
	return nil
}

func TestStockCountsEveryOutboxButOnlyConfiguredAgents(t *testing.T) {
	s := newSite(t, `agents: {list: [{id: "main", default: true}, {id: "new", model: "test/large"}]}`)
	s.fill(s.gatewayDB(), store.GatewayDB, func(tx *store.Tx) error { return addReplies(tx, 1, 2) })
	s.fill(s.agentDB("retired"), store.AgentDB, func(tx *store.Tx) error { return addReplies(tx, 2, 4) })
	s.fill(s.agentDB("main"), store.AgentDB, func(tx *store.Tx) error {
		return errors.Join(
			tx.SaveSession(&store.Session{Key: "agent:main:main"}, time.Now()),
			tx.Enqueue(&store.Job{SessionKey: "agent:main:main", Event: "first"}),
			tx.Enqueue(&store.Job{SessionKey: "agent:main:main", Event: "second"}),
		)
	})
	totals, err := doctor.CountAll(s.config())
	must(t, err)
	want := []doctor.AgentTotals{{ID: "main", Model: "test/small", Sessions: 1, Waiting: 2}, {ID: "new", Model: "test/large"}}
	if !slices.Equal(totals.Agents, want) || totals.Deliveries.Queued != 3 || totals.Deliveries.Failed != 6 {
		t.Errorf("got %+v", totals)
	}
	if _, err := os.Stat(s.agentDB("new")); !errors.Is(err, fs.ErrNotExist) {
		t.Errorf("a database was created: %v", err)
	}
	wantFindings(t, s.examine(doctor.Options{}), "warning deliveries outbox...: 6 ->")

	s.runSQL(s.agentDB("retired"), "PRAGMA user_version = 9999")
	if totals, err := doctor.CountAll(s.config()); err == nil {
		t.Errorf("a database that cannot be read gave %+v", totals)
	}
}

// writeEndpoint says that process 4711 is a gateway, at a server that refuses every request.
func (s *site) writeEndpoint() {
	server := httptest.NewServer(http.NotFoundHandler())
	s.t.Cleanup(server.Close)
	s.Write("pincer/control.json", fmt.Sprintf(`{"address": %q, "token": "t", "pid": 4711}`, server.Listener.Addr()))
}

func TestHealthWithoutAGatewaySaysWhyEachAccountIsStopped(t *testing.T) {
	s := newSite(t, `channels: {telegram: {accounts: {home: {botToken: "1:a"}, off: {botToken: "2:b", enabled: false}, shop: {botToken: "${UNSET}"}}}}`)
	// What a gateway that was killed leaves behind.
	s.Write("pincer/lock", "")
	s.writeEndpoint()

	health, err := doctor.Health(t.Context(), s.Paths, s.config())
	must(t, err)
	var got []string
	for _, a := range health.Accounts {
		got = append(got, fmt.Sprintf("%s/%s %s: %s -> %s", a.Channel, a.Account, a.State, a.Cause, a.Remedy))
	}
	want := []string{"telegram/home stopped: ...not running -> run: pincer gateway", "telegram/shop stopped: ...UNSET"}
	if health.OK || health.Running || !slices.EqualFunc(got, want, hasParts) {
		t.Errorf("got %+v", health)
	}

	health, err = doctor.Health(t.Context(), s.Paths, nil)
	if err != nil || health.Running || len(health.Accounts) > 0 {
		t.Errorf("without a config got %+v and the error %v", health, err)
	}
}

func TestGatewayThatDoesNotAnswerIsAnError(t *testing.T) {
	s := newSite(t, "")
	lock, err := control.Acquire(t.Context(), s.Paths)
	must(t, err)
	defer func() { must(t, lock.Release()) }()
	s.writeEndpoint()
	wantFindings(t, s.examine(doctor.Options{}), "error gateway gateway...4711...pincer logs")
}

func wantProbes(t *testing.T, probes []doctor.Probe, want ...string) {
	t.Helper()
	var got []string
	for _, p := range probes {
		got = append(got, fmt.Sprintf("%s %s %t %s", p.Kind, p.Name, p.OK, p.Error))
	}
	if !slices.EqualFunc(got, want, hasParts) {
		t.Errorf("got the probes %q, want %q", got, want)
	}
}

func TestEachModelIsProbedOnce(t *testing.T) {
	s := newSite(t, `agents: {list: [
		{id: "main", default: true}, {id: "work", model: {primary: "test/large", fallbacks: ["test/small", "nowhere/x"]}},
	]}`)
	s.model.Respond(func(r modeltest.Request) modeltest.Reply {
		if r.Model == "large" {
			return modeltest.Reply{Status: http.StatusUnauthorized, Text: "bad key " + modelKey}
		}
		return modeltest.Reply{Text: "OK"}
	})
	probes := doctor.ProbeModels(t.Context(), s.Source, s.config())
	wantProbes(t, probes, "model nowhere/x false", "model test/large false ...401", "model test/small true")
	if calls := len(s.model.Requests("")); calls != 2 {
		t.Errorf("the models were called %d times, want 2", calls)
	}
	if text := fmt.Sprint(probes); strings.Contains(text, modelKey) {
		t.Errorf("the key is in %s", text)
	}
}

// newSiteWithBots has the accounts home and shop, on a loopback Telegram.
func newSiteWithBots(t *testing.T) (s *site, home, shop *telegramtest.Bot) {
	server := telegramtest.NewServer(t)
	home, shop = server.AddBot("home_bot"), server.AddBot("shop_bot")
	return newSite(t, fmt.Sprintf(`channels: {telegram: {apiRoot: %q, accounts: {home: {botToken: %q}, shop: {botToken: %q}}}}`,
		server.URL, home.Token, shop.Token)), home, shop
}

func TestAccountsAreProbedWithoutTakingTheirMessages(t *testing.T) {
	s, home, shop := newSiteWithBots(t)
	home.DM(telegramtest.User{ID: 111, Name: "Ada"}, "hello")
	shop.Revoke()
	health, err := doctor.Health(t.Context(), s.Paths, s.config())
	must(t, err)
	probes, err := doctor.ProbeAccounts(t.Context(), s.config(), health)
	must(t, err)
	wantProbes(t, probes, "account telegram/home true", "account telegram/shop false ...@BotFather")
	if home.Pending() != 1 {
		t.Error("the probe acknowledged a message")
	}

	// The state is free for a gateway again.
	lock, err := control.Acquire(t.Context(), s.Paths)
	must(t, err)
	must(t, lock.Release())
}

func TestRunningGatewaysAccountsAreNotConnectedAgain(t *testing.T) {
	s, home, shop := newSiteWithBots(t)
	probes, err := doctor.ProbeAccounts(t.Context(), s.config(), operator.Report{Running: true, Accounts: []operator.AccountStatus{
		{Channel: "telegram", Account: "home", Status: connection.Status{State: connection.Connected}},
		{Channel: "telegram", Account: "shop", Status: connection.Status{State: connection.Stopped, Cause: "its token was revoked"}},
		{Channel: "irc", Account: "default", Status: connection.Status{State: connection.Stopped}},
	}})
	must(t, err)
	wantProbes(t, probes, "account telegram/home true", "account telegram/shop false its token was revoked", "account irc/default false stopped")
	if calls := len(home.Calls("getMe")) + len(shop.Calls("getMe")); calls != 0 {
		t.Errorf("Telegram was called %d times", calls)
	}
}
