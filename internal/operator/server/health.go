package server

import (
	"net/http"
	"slices"

	"pincer/internal/deliver/connection"
	"pincer/internal/operator"
)

// serveReadiness tells anyone whether all is well, and only the operator which account is not.
func (s *Server) serveReadiness(w http.ResponseWriter, r *http.Request) {
	report := s.Status()
	if report.TakesMessages() { // also while a model fails, or a proxy would turn away the messages that can wait for it
		writeJSON(w, http.StatusOK, object{"ready": true})
		return
	}
	body := object{"ready": false, "cause": "an account is not connected", "remedy": `run "pincer status", or ask again with the gateway's token`}
	if len(report.Damaged) > 0 {
		body["cause"] = "an agent's database is damaged"
	}
	if s.access.Load().checkSite(r) == nil {
		if _, denied := s.admit(r, bearer(r)); denied == nil {
			body = object{"ready": false, "failing": slices.DeleteFunc(report.Accounts, func(a operator.AccountStatus) bool { return a.State == connection.Connected })}
			if len(report.Damaged) > 0 {
				body["damaged"] = report.Damaged
			}
		}
	}
	writeJSON(w, http.StatusServiceUnavailable, body)
}
