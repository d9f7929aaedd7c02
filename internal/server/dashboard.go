package server

import "net/http"

// page returns the handler of "/" and of every path that nothing else serves.
func (s *Server) page() http.Handler { return http.NotFoundHandler() }

// dashboardMethods returns the methods that only pincer's own page uses.
func (s *Server) dashboardMethods() map[string]method { return nil }
