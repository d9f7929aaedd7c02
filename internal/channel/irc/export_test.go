package irc

import (
	"context"
	"net"

	"pincer/internal/channel"
)

const InboxLimit = inboxLimit

// UseConn makes an adapter talk over conn in place of dialling.
func UseConn(a channel.Adapter, conn net.Conn) {
	a.(*adapter).dial = func(context.Context, string, string) (net.Conn, error) { return conn, nil }
}
