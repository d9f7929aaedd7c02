package channeltest

import (
	"bytes"
	"context"
	"io"
	"net"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"sync"
	"testing"
)

// A Server is the HTTP side of a loopback platform.
type Server struct {
	URL string
	// Context ends when the server closes, and with it every request's.
	Context context.Context
	// Tasks are waited for by Close.
	Tasks sync.WaitGroup

	server *httptest.Server
	cancel context.CancelFunc
}

// ConnKey is the key of a request's net.Conn in its context.
type ConnKey struct{}

// NewServer starts a server that lasts as long as the test.
func NewServer(t testing.TB, handler http.Handler) *Server {
	s := &Server{server: httptest.NewUnstartedServer(handler)}
	s.Context, s.cancel = context.WithCancel(context.Background())
	s.server.Config.ConnContext = func(_ context.Context, conn net.Conn) context.Context {
		return context.WithValue(s.Context, ConnKey{}, conn)
	}
	s.server.Start()
	s.URL = s.server.URL
	t.Cleanup(s.Close)
	return s
}

// Close makes the platform unreachable.
func (s *Server) Close() {
	s.cancel()
	s.server.Close()
	s.Tasks.Wait()
}

// PostEvent makes one request to a webhook. Without an answer, the status is zero and the text says why.
func PostEvent(ctx context.Context, url string, header http.Header, body []byte) (status int, text string) {
	req, err := http.NewRequestWithContext(ctx, http.MethodPost, url, bytes.NewReader(body))
	if err != nil {
		return 0, err.Error()
	}
	req.Header = header
	resp, err := (&http.Transport{DisableKeepAlives: true}).RoundTrip(req)
	if err != nil {
		return 0, err.Error()
	}
	defer resp.Body.Close()
	answer, _ := io.ReadAll(resp.Body)
	return resp.StatusCode, string(answer)
}

// Program returns a path at which the test binary runs under another name.
func Program(t testing.TB, name string) string {
	t.Helper()
	self, err := os.Executable()
	Must(t, err)
	path := filepath.Join(t.TempDir(), name)
	Must(t, os.Symlink(self, path))
	return path
}
