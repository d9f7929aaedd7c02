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
	"pincer/internal/intake/pairing"
	"pincer/internal/store"
)

// A fixture is a registry on a new database.
type fixture struct {
	*pairing.Registry
	t  *testing.T
	db *store.DB
}

func newFixture(t *testing.T) *fixture {
	t.Helper()
	db, err := store.Open(store.GatewayDB.In(t.TempDir()), store.GatewayDB)
	must(t, err)
	t.Cleanup(func() { _ = db.Close() }) // a test may have closed it
	f := &fixture{t: t, db: db}
	f.reopen()
	return f
}

// reopen forgets all that is not in the database.
func (f *fixture) reopen() {
	f.t.Helper()
	f.Registry = &pairing.Registry{}
	must(f.t, f.Load(f.db))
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

func (f *fixture) approve(who string) {
	f.t.Helper()
	_, err := f.Approve(pairing.Code{Code: f.request(who)})
	must(f.t, err)
}

func (f *fixture) wantApproval(who string, want bool) {
	f.t.Helper()
	if got := f.Has(from(who)); got != want {
		f.t.Errorf("the approval of %s is %t, want %t", who, got, want)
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
		f := newFixture(t)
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
		f.wantApproval("telegram home 7", false)
	})
}

func TestCodesDifferAndHaveNoLookAlikes(t *testing.T) {
	f := newFixture(t)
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
	f := newFixture(t)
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

	_, err := f.Approve(pairing.Code{Code: code})
	must(t, err)
	if f.request("telegram home late") == "" {
		t.Error("an approval did not make room")
	}
}

func TestRequestsExpire(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		f := newFixture(t)
		first := f.request("telegram home 9")
		time.Sleep(time.Minute)
		f.request("telegram home 1")
		f.request("telegram home 2")
		time.Sleep(pairing.Lifetime - time.Minute)
		f.request("telegram home 9") // writing again does not extend it
		f.wantWaiting("9", "1", "2")

		time.Sleep(time.Second)
		f.wantWaiting("1", "2")
		if _, err := f.Approve(pairing.Code{Code: first}); err == nil {
			t.Error("an expired code was approved")
		}
		if second := f.request("telegram home 9"); second == "" || second == first {
			t.Errorf("after %q expired the sender got %q", first, second)
		}
		f.wantWaiting("1", "2", "9")
	})
}

func TestApproveTakesACodeAsPeopleTypeIt(t *testing.T) {
	f := newFixture(t)
	f.request("telegram home 6")
	code := f.request("telegram shop 7")
	request, err := f.Approve(pairing.Code{Channel: "telegram", Account: "shop", Code: " " + strings.ToLower(code) + "\n"})
	must(t, err)
	if request.AccountSender != sender("telegram shop 7") || request.Chat != "chat-7" {
		t.Errorf("approved %+v", request)
	}
	f.wantWaiting("6")
}

func TestApproveRefusesWhatIsNotAnOpenCode(t *testing.T) {
	f := newFixture(t)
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
		_, err := f.Approve(pairing.Code{Channel: c.channel, Account: c.account, Code: c.code})
		if err == nil || !strings.Contains(err.Error(), "pincer pairing list") {
			t.Errorf("%s: got the error %v", name, err)
		}
	}
	f.wantApproval("telegram home 7", false)
	f.wantWaiting("7")
}

func TestApprovalHoldsForOneAccountAndIsStored(t *testing.T) {
	f := newFixture(t)
	f.approve("telegram home 7")
	f.approve("telegram shop 8")
	for range 2 {
		f.wantApproval("telegram home 7", true)
		f.wantApproval("telegram shop 8", true)
		for _, other := range []string{"telegram shop 7", "telegram home 8", "signal home 7", "telegram home 77"} {
			f.wantApproval(other, false)
		}
		f.reopen()
	}
}

func TestApprovalFollowsAnAliasButNotAName(t *testing.T) {
	f := newFixture(t)
	f.approve("whatsapp default +15550100002")
	msg := from("whatsapp default 900000000000002@lid")
	msg.Sender.Name = "+15550100002"
	if got := f.Has(msg); got {
		t.Errorf("a display name gave the approval %t", got)
	}
	msg.Sender.Aliases = []string{"+15550100002"}
	if got := f.Has(msg); !got {
		t.Errorf("an alias gave the approval %t", got)
	}
}

func TestApprovalsAtOnceUseEachCodeOnce(t *testing.T) {
	f := newFixture(t)
	codes := []string{f.request("telegram home 1"), f.request("telegram home 2"), f.request("telegram shop 3")}
	var approved atomic.Int32
	var all sync.WaitGroup
	for _, code := range slices.Repeat(codes, 4) {
		all.Go(func() {
			_, err := f.Approve(pairing.Code{Code: code})
			if err == nil {
				approved.Add(1)
			}
		})
		all.Go(func() { f.Has(from("telegram home 1")) })
	}
	all.Wait()
	if approved.Load() != 3 {
		t.Errorf("got %d approvals, want 3", approved.Load())
	}
}

func TestRevokeWithdrawsOneApproval(t *testing.T) {
	f := newFixture(t)
	for _, who := range []string{"telegram home 7", "telegram home 8", "telegram shop 8"} {
		f.approve(who)
	}
	must(t, f.Revoke(sender("telegram home 8")))
	for range 2 {
		f.wantApproval("telegram home 8", false)
		f.wantApproval("telegram shop 8", true)
		f.wantApproval("telegram home 7", true)
		f.reopen()
	}

	f.request("telegram home 9")
	for _, who := range []string{"telegram home 8", "telegram home 9", "telegram shop 7"} {
		if err := f.Revoke(sender(who)); err == nil || !strings.Contains(err.Error(), "allowFrom") {
			t.Errorf("revoking %s, who is not approved, gave %v", who, err)
		}
	}
}

func TestChangeThatCannotBeStoredDoesNotTakeEffect(t *testing.T) {
	f := newFixture(t)
	f.approve("telegram home 7")
	code := f.request("telegram home 8")
	must(t, f.db.Close())
	if _, err := f.Approve(pairing.Code{Code: code}); err == nil {
		t.Error("an approval succeeded without a database")
	}
	if f.Revoke(sender("telegram home 7")) == nil {
		t.Error("a revocation succeeded without a database")
	}
	f.wantApproval("telegram home 8", false)
	f.wantApproval("telegram home 7", true)
}

func TestRejectClosesARequestAndLetsNobodyIn(t *testing.T) {
	f := newFixture(t)
	code := pairing.Code{Code: f.request("telegram home 7")}
	_, err := f.Reject(code)
	must(t, err)
	f.wantWaiting()
	f.wantApproval("telegram home 7", false)
	if _, err := f.Approve(code); err == nil {
		t.Error("a rejected code was approved")
	}
}
