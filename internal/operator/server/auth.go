package server

import (
	"context"
	"crypto/sha256"
	"crypto/subtle"
	"fmt"
	"net"
	"net/http"
	"net/netip"
	"net/url"
	"slices"
	"strconv"
	"strings"
	"sync"
	"time"

	"github.com/hashicorp/golang-lru/v2/simplelru"

	"pincer/internal/config"
)

const (
	// A token of this length is beyond guessing, so it is let in even from an address that is shut out.
	strongToken = 26
	maxCallers  = 10_000
)

// checkSite refuses what another site's page has made a browser send, directly or by pointing its own name at us.
func (a *access) checkSite(r *http.Request) error {
	if host := strings.ToLower((&url.URL{Host: r.Host}).Hostname()); !a.answersTo(host) {
		return fmt.Errorf("the gateway does not answer to the name %.100q; if it should, add its origin to gateway.controlUi.allowedOrigins", host)
	}
	origin := strings.ToLower(r.Header.Get("Origin"))
	_, site, _ := strings.Cut(origin, "://")
	if origin == "" || site != "" && strings.EqualFold(site, r.Host) || slices.Contains(a.Origins, origin) || slices.Contains(a.Origins, "*") {
		return nil
	}
	return fmt.Errorf("the origin %.100q is not allowed; if it should be, add it to gateway.controlUi.allowedOrigins", origin)
}

func (a *access) answersTo(host string) bool {
	return net.ParseIP(host) != nil || host == "localhost" || host != "" && strings.EqualFold(host, a.BindHost) ||
		slices.ContainsFunc(a.Origins, func(origin string) bool {
			u, err := url.Parse(origin)
			return err == nil && u.Host != "" && u.Hostname() == host
		})
}

// A denial is why a caller is not let in.
type denial struct {
	// code is OpenClaw's, from which its clients tell whether to try again.
	code, message string
	retryAfter    time.Duration
}

func (d *denial) Error() string { return d.message }

// admit checks the secret that a request offers, and returns a context that ends when that is no longer valid.
func (s *Server) admit(r *http.Request, offered string) (context.Context, *denial) {
	a := s.access.Load()
	kind, remedy := "token", `; "pincer dashboard" shows it`
	if a.UsePassword {
		kind, remedy = "password", ""
	}
	if offered == "" { // no guess, and any page can make a browser send this, so it is not counted
		return nil, &denial{code: "AUTH_" + strings.ToUpper(kind) + "_MISSING", message: "unauthorized: the gateway " + kind + " is missing" + remedy}
	}
	got, want := sha256.Sum256([]byte(offered)), sha256.Sum256([]byte(a.Secret()))
	right := subtle.ConstantTimeCompare(got[:], want[:]) == 1
	if right && !a.UsePassword && len(offered) >= strongToken {
		return a.valid, nil
	}
	who := callerOf(r)
	wait, shutOut := s.logins.attempt(who, right, a.LoginLimit)
	if shutOut {
		s.Log.Warn("an address is shut out after too many failed logins", "address", who.network, "for", a.LoginLimit.Lockout)
	}
	if wait > 0 {
		return nil, &denial{"AUTH_RATE_LIMITED", fmt.Sprintf("too many failed logins; try again in %v", wait), wait}
	} else if !right {
		return nil, &denial{code: "AUTH_" + strings.ToUpper(kind) + "_MISMATCH", message: "unauthorized: the gateway " + kind + " is wrong" + remedy}
	}
	return a.valid, nil
}

func bearer(r *http.Request) string {
	if scheme, value, _ := strings.Cut(r.Header.Get("Authorization"), " "); strings.EqualFold(scheme, "Bearer") {
		return strings.TrimSpace(value)
	}
	return ""
}

func (s *Server) authenticated(next http.Handler) http.Handler {
	return http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		switch valid, denied := s.admit(r, bearer(r)); {
		case denied == nil:
			ctx, cancel := context.WithCancelCause(r.Context())
			defer cancel(nil)
			defer context.AfterFunc(valid, func() { cancel(context.Cause(valid)) })()
			next.ServeHTTP(w, r.WithContext(ctx))
		case denied.retryAfter > 0:
			w.Header().Set("Retry-After", strconv.Itoa(int(denied.retryAfter.Seconds())))
			writeError(w, http.StatusTooManyRequests, denied)
		default:
			w.Header().Set("WWW-Authenticate", "Bearer")
			writeError(w, http.StatusUnauthorized, denied)
		}
	})
}

// A caller is whose failures are counted together. What a header claims is
// never believed. That there is one only keeps a local proxy's visitors from
// shutting out the operator at the same machine.
type caller struct {
	network netip.Prefix
	proxied bool
}

func callerOf(r *http.Request) caller {
	peer, _ := netip.ParseAddrPort(r.RemoteAddr) // all that have none count as one
	addr := peer.Addr().Unmap()
	network, _ := addr.Prefix(min(addr.BitLen(), 64)) // one IPv6 host has a whole /64
	return caller{network, r.Header.Get("X-Forwarded-For")+r.Header.Get("Forwarded")+r.Header.Get("X-Real-Ip") != ""}
}

// logins counts the recent failures of each caller.
type logins struct {
	mu     sync.Mutex
	failed *simplelru.LRU[caller, failures]
}

type failures struct {
	count int
	// until is when the count starts again.
	until time.Time
}

func newLogins() *logins {
	failed, _ := simplelru.NewLRU[caller, failures](maxCallers, nil) // it refuses only a size below 1
	return &logins{failed: failed}
}

// attempt returns how long a caller is still shut out, or else notes its attempt, and reports whether that was one too many.
func (l *logins) attempt(who caller, right bool, limit config.LoginLimit) (wait time.Duration, shutOut bool) {
	l.mu.Lock()
	defer l.mu.Unlock()
	now := time.Now()
	f, _ := l.failed.Get(who)
	if !now.Before(f.until) {
		f = failures{until: now.Add(limit.Window)}
	}
	if f.count >= limit.Attempts {
		return max(f.until.Sub(now).Round(time.Second), time.Second), false
	} else if right {
		return 0, false
	}
	f.count++
	if f.count == limit.Attempts {
		f.until, shutOut = now.Add(limit.Lockout), true
	}
	l.failed.Add(who, f)
	return 0, shutOut
}
