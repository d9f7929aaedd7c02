package server

import (
	"context"
	"net/http"
	"slices"
	"time"

	"pincer/internal/deliver/connection"
	"pincer/internal/gateway"
)

type health struct {
	gateway.Report
	Version  string `json:"version"`
	UptimeMs int64  `json:"uptimeMs"`
	TS       int64  `json:"ts"`
}

func (s *Server) health(ctx context.Context, _ *conn, _ struct{}) (health, error) {
	report, err := s.Gateway.Status(ctx, struct{}{})
	return health{report, s.Version, time.Since(s.started).Milliseconds(), time.Now().UnixMilli()}, err
}

// serveReadiness tells anyone whether all is well, and only the operator which account is not.
func (s *Server) serveReadiness(w http.ResponseWriter, r *http.Request) {
	report, err := s.Gateway.Status(r.Context(), struct{}{})
	if err == nil && report.OK {
		writeJSON(w, http.StatusOK, object{"ready": true})
		return
	}
	body := object{"ready": false, "cause": "an account is not connected", "remedy": `run "pincer status", or ask again with the gateway's token`}
	if s.access.Load().checkSite(r) == nil {
		if _, denied := s.admit(r, bearer(r)); denied == nil {
			body = object{"ready": false, "failing": slices.DeleteFunc(report.Accounts, func(a gateway.AccountStatus) bool { return a.State == connection.Connected })}
		}
	}
	writeJSON(w, http.StatusServiceUnavailable, body)
}
