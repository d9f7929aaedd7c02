//go:build unix

package telegramtest

import (
	"errors"
	"net"
	"syscall"
)

// peerClosed reports whether the other end has hung up, without consuming anything.
func peerClosed(conn net.Conn) bool {
	raw, err := conn.(*net.TCPConn).SyscallConn()
	if err != nil {
		return true
	}
	var closed bool
	err = raw.Control(func(fd uintptr) {
		n, _, err := syscall.Recvfrom(int(fd), make([]byte, 1), syscall.MSG_PEEK) // the socket is non-blocking
		closed = n <= 0 && !errors.Is(err, syscall.EAGAIN)
	})
	return closed || err != nil
}
