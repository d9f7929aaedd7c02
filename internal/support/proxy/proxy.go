// Package proxy chooses the proxy for an HTTP request.
package proxy

import (
	"net/http"
	"net/url"

	"golang.org/x/net/http/httpproxy"
)

// FromEnvironment is http.ProxyFromEnvironment without its cache. A library fills
// that cache as the program starts, before the config has set any variable.
func FromEnvironment(req *http.Request) (*url.URL, error) {
	return httpproxy.FromEnvironment().ProxyFunc()(req.URL)
}

// UseByDefault has http.DefaultTransport, and each later copy of it, use FromEnvironment.
func UseByDefault() { http.DefaultTransport.(*http.Transport).Proxy = FromEnvironment }
