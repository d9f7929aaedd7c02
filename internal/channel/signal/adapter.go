package signal

import (
	"context"
	"errors"
	"log/slog"
	"net/http"
	"strings"
	"sync/atomic"

	lru "github.com/hashicorp/golang-lru/v2"

	"pincer/internal/channel"
	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

type adapter struct {
	settings Settings
	sendOnly bool
	log      *slog.Logger
	self     chat.Person
	sent     *wire.IDs
	http     *http.Client
	// root is the daemon's URL, and nil while one that we start is not running.
	root atomic.Pointer[string]
	// checked is set while the daemon is known to have the account.
	checked atomic.Bool
	names   nameCache
	edits   edits
	files   *lru.Cache[revision, []chat.Attachment]
	polls   *wire.SentPolls
}

var (
	_ channel.Typer           = (*adapter)(nil)
	_ channel.Reactor         = (*adapter)(nil)
	_ channel.ReactionRemover = (*adapter)(nil)
	_ channel.Editor          = (*adapter)(nil)
	_ channel.ReadMarker      = (*adapter)(nil)
	_ channel.Fetcher         = (*adapter)(nil)
	_ channel.GroupInformer   = (*adapter)(nil)
	_ channel.AlbumSender     = (*adapter)(nil)
	_ channel.Poller          = (*adapter)(nil)
)

// Open implements channel.Settings.
func (s *Settings) Open(account channel.Account) (channel.Adapter, error) {
	sent, err := wire.OpenSentIDs(account.Dir)
	if err != nil {
		return nil, err
	}
	edits, err := openEdits(account.Dir, account.Log)
	if err != nil {
		return nil, err
	}
	a := &adapter{
		settings: *s, sendOnly: account.SendOnly, log: account.Log, sent: sent, http: wire.NewClient(),
		self: address{s.Identity(), recipient(s.accountUUID())}.person(""), edits: edits,
		files: wire.NewLRU[revision, []chat.Attachment](maxRevisions),
		polls: wire.NewSentPolls(account.Dir),
	}
	// This traffic is decrypted, so it must not go through a proxy meant for the internet.
	a.http.Transport.(*http.Transport).Proxy = nil
	if !s.managed() {
		a.root.Store(new(s.url()))
	}
	return a, nil
}

func (a *adapter) Run(ctx context.Context, host channel.Host) error {
	defer a.http.CloseIdleConnections()
	if a.settings.managed() {
		return a.runDaemon(ctx, host)
	}
	return a.useDaemon(ctx, ctx, host)
}

// useDaemon stays connected to a running daemon until streamCtx ends, which may be later than ctx.
func (a *adapter) useDaemon(ctx, streamCtx context.Context, host channel.Host) error {
	if err := a.checkAccount(ctx); err != nil {
		return err
	}
	a.checked.Store(true)
	defer a.checked.Store(false)
	if !a.sendOnly {
		return a.listen(ctx, streamCtx, host)
	}
	// Listening would make the daemon take messages off Signal's servers.
	return wire.StandBy(streamCtx, host, a.identity())
}

func (a *adapter) identity() chat.Self {
	return chat.Self{Person: a.self, Phone: a.self.ID, Handles: []string{a.self.ID}}
}

// checkAccount makes sure that the daemon will act as the account. One that was
// started with -a ignores which account it is asked for, and does not say which it has.
func (a *adapter) checkAccount(ctx context.Context) error {
	if a.settings.managed() {
		return nil
	}
	switch err := a.callUnchecked(ctx, "listAccounts", params{}, nil); {
	case err == nil: // it serves many, and refuses one that it does not have
		return a.callUnchecked(ctx, "version", params{}, nil)
	case !errors.Is(err, errNoMethod):
		return err
	}
	var identities []struct{ SafetyNumber string }
	if err := a.callUnchecked(ctx, "listIdentities", params{"number": a.self.ID}, &identities); errors.Is(err, errNoMethod) {
		return nil // a bridge or an emulator, whose account shows only in its events
	} else if err != nil {
		return err
	}
	// Each party gives half of a safety number, so only one's own has equal halves.
	for _, identity := range identities {
		if digits := strings.ReplaceAll(identity.SafetyNumber, " ", ""); digits != "" && digits[:len(digits)/2] == digits[len(digits)/2:] {
			return nil
		}
	}
	return &channel.Error{
		Kind: channel.Unauthorized, Err: errors.New("this signal-cli serves one account, and cannot show that it is " + a.self.ID),
		Remedy: "check account and transport.url; if both are right, start the daemon without -a",
	}
}
