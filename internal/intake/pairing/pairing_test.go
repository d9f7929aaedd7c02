package pairing_test

import (
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/config/configtest"
	"pincer/internal/intake/admit"
	"pincer/internal/intake/pairing"
	"pincer/internal/store"
)

// ownerless has two Telegram accounts, and names no owner.
const ownerless = `{channels: {telegram: {accounts: {home: {botToken: "1:a"}, shop: {botToken: "2:b"}}}}}`

// A fixture is a book on a new database.
type fixture struct {
	*pairing.Registry
	t   *testing.T
	db  *store.DB
	cfg *config.Config
}

func newFixture(t *testing.T, configText string) *fixture {
	t.Helper()
	db, err := store.Open(store.GatewayDB.In(t.TempDir()), store.GatewayDB)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() }) // a test may have closed it
	f := &fixture{t: t, db: db, cfg: configtest.Load(t, configText)}
	f.reopen()
	return f
}

// reopen forgets all that is not in the database.
func (f *fixture) reopen() {
	f.t.Helper()
	book, err := pairing.Open(f.db)
	must(f.t, err)
	f.Registry = book
}

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// sender reads "channel account id".
func sender(who string) store.AccountSender {
	words := strings.Fields(who)
	return store.AccountSender{Channel: words[0], Account: words[1], Sender: words[2]}
}

func from(who string) *chat.Inbound {
	s := sender(who)
	return &chat.Inbound{
		Origin: chat.Address{Channel: s.Channel, Account: s.Account, Chat: "chat-" + s.Sender},
		Sender: chat.Person{ID: s.Sender, Name: "Person " + s.Sender},
	}
}

func (f *fixture) request(who string) (code string) {
	err := f.db.Write(func(tx *store.Tx) (err error) {
		code, err = pairing.Request(tx, from(who))
		return err
	})
	if err != nil {
		f.t.Error(err)
	}
	return code
}

// approve lets a sender in, and reports whether they became the owner.
func (f *fixture) approve(who string) bool {
	f.t.Helper()
	_, owner, err := f.Approve(f.cfg, "", "", f.request(who))
	must(f.t, err)
	return owner
}

func (f *fixture) wantApproval(who string, want admit.Pairing) {
	f.t.Helper()
	if got := f.Of(from(who)); got != want {
		f.t.Errorf("the approval of %s is %d, want %d", who, got, want)
	}
}

func (f *fixture) wantWaiting(want ...string) {
	f.t.Helper()
	requests, err := f.Waiting()
	must(f.t, err)
	var got []string
	for _, r := range requests {
		got = append(got, r.Sender)
	}
	if !slices.Equal(got, want) {
		f.t.Errorf("%q are waiting, want %q", got, want)
	}
}

func TestRequestListsAStrangerOnceAndGrantsNothing(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, ownerless)
		code := f.request("telegram home 7")
		if again := f.request("telegram home 7"); again != "" {
			t.Errorf("a second message earned the code %q", again)
		}
		waiting, err := f.Waiting()
		must(t, err)
		if len(waiting) != 1 {
			t.Fatalf("got the requests %+v, want one", waiting)
		}
		r := waiting[0]
		if r.AccountSender != sender("telegram home 7") || r.Name != "Person 7" || r.Chat != "chat-7" || r.Code != code || !r.Created.Equal(time.Now()) {
			t.Errorf("got the request %+v", r)
		}
		f.wantApproval("telegram home 7", admit.Unpaired)
	})
}

func TestCodesDifferAndHaveNoLookAlikes(t *testing.T) {
	f := newFixture(t, ownerless)
	readable := regexp.MustCompile(`^[A-HJ-NP-Z2-9]{8}$`)
	seen := map[string]bool{}
	for i := range 50 {
		code := f.request("telegram account" + strconv.Itoa(i) + " 7")
		if !readable.MatchString(code) || seen[code] {
			t.Fatalf("code %d is %q", i, code)
		}
		seen[code] = true
	}
}

func TestNoticeGivesTheIDAndTheCommand(t *testing.T) {
	notice := pairing.Notice(from("telegram home 7"), "ABCD2345")
	for _, part := range []string{"Your id: 7\n", "pincer pairing approve telegram ABCD2345"} {
		if !strings.Contains(notice, part) {
			t.Errorf("want %q in %q", part, notice)
		}
	}
}

func TestEachAccountHasItsOwnLimitOfRequests(t *testing.T) {
	f := newFixture(t, ownerless)
	var code string
	for i := range pairing.MaxWaiting {
		code = f.request("telegram home " + strconv.Itoa(i))
	}
	if f.request("telegram home late") != "" {
		t.Error("a request beyond the limit was listed")
	}
	for _, elsewhere := range []string{"telegram shop late", "signal home late"} {
		if f.request(elsewhere) == "" {
			t.Errorf("%s was turned away for another account's requests", elsewhere)
		}
	}

	_, _, err := f.Approve(f.cfg, "", "", code)
	must(t, err)
	if f.request("telegram home late") == "" {
		t.Error("an approval did not make room")
	}
}

func TestRequestsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t, ownerless)
		first := f.request("telegram home 9")
		time.Sleep(time.Minute)
		f.request("telegram home 1")
		f.request("telegram home 2")
		time.Sleep(pairing.Lifetime - time.Minute)
		f.request("telegram home 9") // writing again does not extend it
		f.wantWaiting("9", "1", "2")

		time.Sleep(time.Second)
		f.wantWaiting("1", "2")
		if _, _, err := f.Approve(f.cfg, "", "", first); err == nil {
			t.Error("an expired code was approved")
		}
		if second := f.request("telegram home 9"); second == "" || second == first {
			t.Errorf("after %q expired the sender got %q", first, second)
		}
		f.wantWaiting("1", "2", "9")
	})
}

func TestApproveTakesACodeAsPeopleTypeIt(t *testing.T) {
	f := newFixture(t, ownerless)
	f.request("telegram home 6")
	code := f.request("telegram shop 7")
	request, _, err := f.Approve(f.cfg, "telegram", "shop", " "+strings.ToLower(code)+"\n")
	must(t, err)
	if request.AccountSender != sender("telegram shop 7") || request.Chat != "chat-7" {
		t.Errorf("approved %+v", request)
	}
	f.wantWaiting("6")
}

func TestApproveRefusesWhatIsNotAnOpenCode(t *testing.T) {
	f := newFixture(t, ownerless)
	code := f.request("telegram home 7")
	for name, c := range map[string]struct{ channel, account, code string }{
		"no code":         {},
		"blank":           {code: " "},
		"part of it":      {code: code[:7]},
		"more than it":    {code: code + "A"},
		"a wildcard":      {code: "%"},
		"the sender's id": {code: "7"},
		"another channel": {channel: "signal", code: code},
		"another account": {channel: "telegram", account: "shop", code: code},
	} {
		_, owner, err := f.Approve(f.cfg, c.channel, c.account, c.code)
		if err == nil || owner || !strings.Contains(err.Error(), "pincer pairing list") {
			t.Errorf("%s: got owner %t and the error %v", name, owner, err)
		}
	}
	f.wantApproval("telegram home 7", admit.Unpaired)
	f.wantWaiting("7")
}

func TestApprovalHoldsForOneAccountAndIsStored(t *testing.T) {
	f := newFixture(t, ownerless)
	f.approve("telegram home 7")
	f.approve("telegram shop 8")
	for range 2 {
		f.wantApproval("telegram home 7", admit.PairedOwner)
		f.wantApproval("telegram shop 8", admit.PairedGuest)
		for _, other := range []string{"telegram shop 7", "telegram home 8", "signal home 7", "telegram home 77"} {
			f.wantApproval(other, admit.Unpaired)
		}
		f.reopen()
	}
}

func TestApprovalFollowsAnAliasButNotAName(t *testing.T) {
	f := newFixture(t, ownerless)
	f.approve("whatsapp default +15550100002")
	msg := from("whatsapp default 900000000000002@lid")
	msg.Sender.Name = "+15550100002"
	if got := f.Of(msg); got != admit.Unpaired {
		t.Errorf("a display name gave the approval %d", got)
	}
	msg.Sender.Aliases = []string{"+15550100002"}
	if got := f.Of(msg); got != admit.PairedOwner {
		t.Errorf("an alias gave the approval %d", got)
	}
}

func TestFirstSenderIsTheOwnerOnlyIfTheConfigNamesNobody(t *testing.T) {
	for name, c := range map[string]struct {
		config string
		owner  bool
	}{
		"nobody":             {ownerless, true},
		"a wildcard":         {`{channels: {telegram: {botToken: "1:a", dmPolicy: "open", allowFrom: ["*"]}}}`, true},
		"an owner":           {`{channels: {telegram: {botToken: "1:a"}}, commands: {ownerAllowFrom: ["telegram:1"]}}`, false},
		"an owner elsewhere": {`{channels: {telegram: {botToken: "1:a"}}, commands: {ownerAllowFrom: ["signal:+15550100002"]}}`, false},
		"one allowed":        {`{channels: {telegram: {botToken: "1:a", allowFrom: [1]}}}`, false},
		"two allowed":        {`{channels: {telegram: {botToken: "1:a", allowFrom: [1, 2]}}}`, false},
		"another account":    {`{channels: {telegram: {accounts: {home: {botToken: "1:a"}, shop: {botToken: "2:b", allowFrom: [1]}}}}}`, false},
		"a personal number":  {`{channels: {telegram: {botToken: "1:a"}, whatsapp: {}}}`, false},
	} {
		t.Run(name, func(t *testing.T) {
			f := newFixture(t, c.config)
			if owner := f.approve("telegram " + f.cfg.Channels["telegram"].Accounts[0].ID + " 7"); owner != c.owner {
				t.Errorf("owner is %t, want %t", owner, c.owner)
			}
		})
	}
}

func TestApprovalsAtOnceUseEachCodeOnceAndMakeOneOwner(t *testing.T) {
	f := newFixture(t, ownerless)
	codes := []string{f.request("telegram home 1"), f.request("telegram home 2"), f.request("telegram shop 3")}
	var approved, owners atomic.Int32
	var all sync.WaitGroup
	for _, code := range slices.Repeat(codes, 4) {
		all.Go(func() {
			_, owner, err := f.Approve(f.cfg, "", "", code)
			if err == nil {
				approved.Add(1)
			}
			if owner {
				owners.Add(1)
			}
		})
		all.Go(func() { f.Of(from("telegram home 1")) })
	}
	all.Wait()
	if approved.Load() != 3 || owners.Load() != 1 {
		t.Errorf("got %d approvals and %d owners, want 3 and 1", approved.Load(), owners.Load())
	}
}

func TestRevokeWithdrawsOneApproval(t *testing.T) {
	f := newFixture(t, ownerless)
	for _, who := range []string{"telegram home 7", "telegram home 8", "telegram shop 8"} {
		f.approve(who)
	}
	must(t, f.Revoke(sender("telegram home 8")))
	for range 2 {
		f.wantApproval("telegram home 8", admit.Unpaired)
		f.wantApproval("telegram shop 8", admit.PairedGuest)
		f.wantApproval("telegram home 7", admit.PairedOwner)
		f.reopen()
	}

	f.request("telegram home 9")
	for _, who := range []string{"telegram home 8", "telegram home 9", "telegram shop 7"} {
		if err := f.Revoke(sender(who)); err == nil || !strings.Contains(err.Error(), "allowFrom") {
			t.Errorf("revoking %s, who is not approved, gave %v", who, err)
		}
	}
}

func TestHasOwnerIsForOneAccountAndYieldsToTheConfig(t *testing.T) {
	f := newFixture(t, ownerless)
	wantOwner := func(when string, cfg *config.Config, account string, want bool) {
		t.Helper()
		if got := f.HasOwner(cfg.Account("telegram", account)); got != want {
			t.Errorf("%s: HasOwner of %s is %t", when, account, got)
		}
	}
	wantOwner("at first", f.cfg, "home", false)
	f.approve("telegram home 7")
	f.approve("telegram shop 8")
	wantOwner("with an approved owner", f.cfg, "home", true)
	wantOwner("with an approved guest", f.cfg, "shop", false)

	withOwner := func(id string) *config.Config {
		return configtest.Load(t, `{commands: {ownerAllowFrom: ["`+id+`"]}, `+ownerless[1:])
	}
	wantOwner("with an owner in the config", withOwner("telegram:1"), "shop", true)
	wantOwner("with the config's only owner on another channel", withOwner("signal:+15550100002"), "home", false)

	must(t, f.Revoke(sender("telegram home 7")))
	wantOwner("after the revocation", f.cfg, "home", false)
}

func TestChangeThatCannotBeStoredDoesNotTakeEffect(t *testing.T) {
	f := newFixture(t, ownerless)
	f.approve("telegram home 7")
	code := f.request("telegram home 8")
	must(t, f.db.Close())
	if _, _, err := f.Approve(f.cfg, "", "", code); err == nil {
		t.Error("an approval succeeded without a database")
	}
	if f.Revoke(sender("telegram home 7")) == nil {
		t.Error("a revocation succeeded without a database")
	}
	f.wantApproval("telegram home 8", admit.Unpaired)
	f.wantApproval("telegram home 7", admit.PairedOwner)
}
