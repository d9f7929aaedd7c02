package wire

import (
	"net/url"
	"slices"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/support/secret"
)

// ParseURL returns nil unless address has a host and one of the schemes.
func ParseURL(address string, schemes ...string) *url.URL {
	u, err := url.Parse(address)
	if err != nil || u.Hostname() == "" || !slices.Contains(schemes, u.Scheme) {
		return nil
	}
	return u
}

// Proxy reads an account's proxy key. It returns nil if that is unset or invalid.
func Proxy(address secret.Value) *url.URL {
	return ParseURL(strings.TrimSpace(string(address)), "http", "https", "socks5", "socks5h")
}

// CheckProxy validates an account's proxy key.
func CheckProxy(address secret.Value) error {
	return channel.Require(address == "" || Proxy(address) != nil, "proxy", "must be an http, https, socks5 or socks5h URL")
}

// CheckAPIRoot validates an account's apiRoot key.
func CheckAPIRoot(address, example string) error {
	u := ParseURL(address, "http", "https")
	ok := u != nil && u.User == nil && !strings.ContainsAny(address, "?#")
	return channel.Require(ok, "apiRoot", "must be an http or https URL with no user name or query, such as "+example)
}

// CheckWebhookPath validates an account's webhookPath key.
func CheckWebhookPath(path string) error {
	return channel.Require(strings.HasPrefix(path, "/"), "webhookPath", "must start with /")
}
