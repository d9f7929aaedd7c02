//go:build !unix

package telegramtest

import "net"

// peerClosed cannot tell here, so a poll stays open until net/http notices.
func peerClosed(net.Conn) bool { return false }
