package web

import (
	"net/http"
	"net/http/httptest"
	"strings"
	"testing"
)

func request(method, path, etag string) *httptest.ResponseRecorder {
	w, r := httptest.NewRecorder(), httptest.NewRequest(method, path, nil)
	r.Header.Set("If-None-Match", etag)
	Handler().ServeHTTP(w, r)
	return w
}

func TestEveryAnswerCarriesThePolicy(t *testing.T) {
	for _, c := range []struct {
		method, path string
		status       int
		kind         string
	}{
		{"GET", "/", http.StatusOK, "text/html"},
		{"HEAD", "/js/main.js", http.StatusOK, "text/javascript"},
		{"GET", "/css/base.css", http.StatusOK, "text/css"},
		{"GET", "/icon.svg", http.StatusOK, "image/svg+xml"},
		{"GET", "/js/", http.StatusNotFound, "text/plain"},
		{"GET", "/../web.go", http.StatusNotFound, "text/plain"},
		{"POST", "/", http.StatusMethodNotAllowed, "text/plain"},
	} {
		w := request(c.method, c.path, "")
		if kind := w.Header().Get("Content-Type"); w.Code != c.status || !strings.HasPrefix(kind, c.kind) {
			t.Errorf("%s %s gives %d %s, want %d %s", c.method, c.path, w.Code, kind, c.status, c.kind)
		}
		if got := w.Header().Get("Content-Security-Policy"); !strings.HasPrefix(got, "default-src 'none'") || strings.Contains(got, "unsafe") {
			t.Errorf("%s %s has the policy %q", c.method, c.path, got)
		}
	}
}

func TestOnlyAnUnchangedFileIsTakenFromTheCache(t *testing.T) {
	etag := request("GET", "/", "").Header().Get("ETag")
	for path, want := range map[string]int{"/": http.StatusNotModified, "/js/main.js": http.StatusOK} {
		if got := request("GET", path, etag).Code; got != want {
			t.Errorf("%s gives %d, want %d", path, got, want)
		}
	}
}
