package wire

import (
	"context"
	"fmt"
	"strings"

	"pincer/internal/channel"
	"pincer/internal/chat"
)

// RunError returns what an adapter's Run should once err has ended its connection.
// Refused credentials are the only failure that waiting cannot cure.
func RunError(ctx context.Context, err error) error {
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failure := *channel.Classify(err)
	if failure.Kind != channel.Unauthorized {
		failure.Kind = channel.Temporary
	}
	return &failure
}

// StandBy is the rest of a Run that only sends: it reports the account connected, and waits for ctx to end.
func StandBy(ctx context.Context, host channel.Host, self chat.Self) error {
	host.Connected(self)
	<-ctx.Done()
	return ctx.Err()
}

// Receive hands messages to the host, if there are any. A failure is Temporary,
// whatever the host says of it, since the cure is to get the messages again.
func Receive(ctx context.Context, host channel.Host, msgs ...chat.Inbound) error {
	if len(msgs) == 0 {
		return nil
	}
	if err := host.Receive(ctx, msgs...); err != nil {
		return &channel.Error{Err: fmt.Errorf("store incoming messages: %w", err)}
	}
	return nil
}

// MediaKind returns the kind of attachment that a MIME type stands for.
func MediaKind(mimeType string) chat.MediaKind {
	major, _, _ := strings.Cut(mimeType, "/")
	if kind := chat.MediaKind(major); kind == chat.Image || kind == chat.Video || kind == chat.Audio {
		return kind
	}
	return chat.Document
}

// Deletion turns an event into the news that the message id of the same chat has been withdrawn.
// It names no sender, since the platform has checked the right to delete.
func Deletion(event chat.Inbound, id string) chat.Inbound {
	return chat.Inbound{Origin: event.Origin, Peer: event.Peer, PeerAliases: event.PeerAliases, EventID: event.EventID, Time: event.Time, ID: id, Deleted: true}
}

// OwnDeletion is Deletion for a platform that passes on whatever a client sends. It reaches only a message of the event's sender, unless it is given their Rank.
func OwnDeletion(event chat.Inbound, id string) chat.Inbound {
	deletion := Deletion(event, id)
	deletion.Sender = event.Sender
	return deletion
}
