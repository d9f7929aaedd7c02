package whatsapptest

import (
	"encoding/json"
	"io"
	"net/http"

	"pincer/internal/channel/channeltest"
)

// MediaToken authorises uploads, and must stay out of logs.
const MediaToken = "media-token-of-the-loopback-server"

const mediaHost = "media.whatsapp.invalid"

func mediaHosts() node {
	return node{
		Tag: "media_conn", Attrs: attrs{"auth": MediaToken, "ttl": 300, "auth_ttl": 21600, "max_buckets": 12},
		Content: []node{{Tag: "host", Attrs: attrs{"hostname": mediaHost}}},
	}
}

func (s *Server) serveUpload(w http.ResponseWriter, r *http.Request) {
	data, err := io.ReadAll(r.Body)
	if err != nil || r.URL.Query().Get("auth") != MediaToken {
		http.Error(w, "refused", http.StatusUnauthorized)
		return
	}
	var path string
	s.mu.Update(func() {
		path = "/files/" + s.nextID()
		s.media[path] = data
	})
	// The client appends to the query that it expects a path to have.
	_ = json.NewEncoder(w).Encode(map[string]string{"url": "https://" + mediaHost + path, "direct_path": path + "?v=1"})
}

func (s *Server) serveDownload(w http.ResponseWriter, r *http.Request) {
	data := channeltest.Read(&s.mu, func() []byte { return s.media[r.URL.Path] })
	if data == nil {
		http.Error(w, "expired", http.StatusGone)
		return
	}
	_, _ = w.Write(data)
}

// ExpireMedia forgets every file.
func (s *Server) ExpireMedia() { s.mu.Update(func() { clear(s.media) }) }
