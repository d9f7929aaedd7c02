package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"

	"pincer/internal/config/configtest"
)

func TestACredentialDoesNotLeaveInAURLOrAQuery(t *testing.T) {
	server := httptest.NewServer(http.HandlerFunc(func(_ http.ResponseWriter, r *http.Request) { t.Errorf("%s was requested", r.URL) }))
	defer server.Close()
	tools := Tools(configtest.Load(t, `{
		tools: {web: {search: {provider: "searxng"}}}, env: {SEARXNG_BASE_URL: "`+server.URL+`"}, gateway: {auth: {token: "the-gateway-token"}},
	}`))
	for arguments, i := range map[string]int{
		`{"url": "` + server.URL + `/?k=the-gateway-token"}`: 0, `{"url": "` + server.URL + `/the%2Dgateway-token"}`: 0,
		`{"query": "whose is the\u002dgateway-token"}`: 1,
	} {
		if _, err := tools[i].Run(t.Context(), nil, arguments); err == nil || !strings.Contains(err.Error(), "holds a credential") {
			t.Errorf("%s: %v", arguments, err)
		}
	}
}
