//go:build whatsapptest

package whatsapp

import (
	"context"
	"encoding/hex"
	"errors"
	"net"
	"net/netip"
	"os"
	"strings"
	"sync"

	"go.mau.fi/whatsmeow"
)

// builtInTestDial sends every connection to the loopback server that the
// environment names, and trusts that server's key. Such a build never reaches WhatsApp.
func builtInTestDial() dialFunc {
	return func(ctx context.Context, network, _ string) (net.Conn, error) {
		address, err := trustTestServer()
		if err != nil {
			return nil, err
		}
		return new(net.Dialer).DialContext(ctx, network, address)
	}
}

var trustTestServer = sync.OnceValues(func() (string, error) {
	address, root, _ := strings.Cut(os.Getenv("PINCER_WHATSAPP_TEST_SERVER"), ",")
	server, addressErr := netip.ParseAddrPort(address)
	key, keyErr := hex.DecodeString(root)
	if addressErr != nil || keyErr != nil || !server.Addr().IsLoopback() || len(key) != len(whatsmeow.WACertPubKey) {
		return "", errors.New("this is a test build: set PINCER_WHATSAPP_TEST_SERVER to <loopback address>,<root key>")
	}
	whatsmeow.WACertPubKey = [32]byte(key)
	return address, nil
})
