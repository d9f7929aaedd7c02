package server

import (
	"log/slog"
	"net/http/httptest"
	"strings"
	"testing"
	"testing/synctest"
	"time"

	"pincer/internal/config"
	"pincer/internal/gateway"
	"pincer/internal/operator"
	"pincer/internal/support/secret"
)

// guard returns a function that tries a token from an address, and gives the code of the denial.
func guard(token string) func(address, offered string) string {
	s := &Server{Operator: &operator.Operator{Gateway: &gateway.Gateway{Options: gateway.Options{Log: slog.New(slog.DiscardHandler)}}}, logins: newLogins()}
	s.adopt(&config.Config{Server: config.Server{Token: secret.Value(token), LoginLimit: config.LoginLimit{Attempts: 2, Window: time.Minute, Lockout: time.Hour}}})
	return func(address, offered string) string {
		r := httptest.NewRequest("GET", "/", nil)
		r.RemoteAddr = address
		if _, denied := s.admit(r, offered); denied != nil {
			return strings.TrimPrefix(denied.code, "AUTH_")
		}
		return "in"
	}
}

func TestFailedLoginsShutAnAddressOutForAWhile(t *testing.T) {
	const host, sameNetwork, other = "[2001:db8::1]:1", "[2001:db8::2]:2", "192.0.2.1:1"
	synctest.Test(t, func(t *testing.T) {
		try := guard("short")
		for i, step := range []struct {
			after                  time.Duration
			address, offered, want string
		}{
			{0, host, "", "TOKEN_MISSING"},
			{0, host, "guess", "TOKEN_MISMATCH"},
			{time.Minute, host, "guess", "TOKEN_MISMATCH"},
			{0, host, "short", "in"},
			{0, host, "guess", "TOKEN_MISMATCH"},
			{0, sameNetwork, "short", "RATE_LIMITED"},
			{0, other, "short", "in"},
			{59 * time.Minute, host, "guess", "RATE_LIMITED"},
			{time.Minute, host, "short", "in"},
		} {
			<-time.After(step.after)
			if got := try(step.address, step.offered); got != step.want {
				t.Fatalf("step %d: got %s, want %s", i, got, step.want)
			}
		}
	})
}

func TestLongTokenIsNeverShutOut(t *testing.T) {
	token := strings.Repeat("k", strongToken)
	try := guard(token)
	got := []string{try("192.0.2.1:1", "a"), try("192.0.2.1:1", "b"), try("192.0.2.1:1", "c"), try("192.0.2.1:1", token)}
	if got[2] != "RATE_LIMITED" || got[3] != "in" {
		t.Fatal(got)
	}
}
