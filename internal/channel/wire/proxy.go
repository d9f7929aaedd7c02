package wire

import (
	"errors"
	"net/url"
	"slices"
	"strings"

	"pincer/internal/support/secret"
)

// ParseProxy reads an account's proxy key, and returns nil if it is not set.
// Its error does not quote the address, which may hold a password.
func ParseProxy(address secret.Value) (*url.URL, error) {
	if address == "" {
		return nil, nil
	}
	u, err := url.Parse(strings.TrimSpace(string(address)))
	if err != nil || u.Hostname() == "" || !slices.Contains([]string{"http", "https", "socks5", "socks5h"}, u.Scheme) {
		return nil, errors.New("proxy must be an http, https, socks5 or socks5h URL")
	}
	return u, nil
}
