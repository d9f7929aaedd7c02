// Package channeltest helps to test adapters. It has a Host that records what
// an adapter reports, and the conformance suite that every adapter must pass.
package channeltest

import (
	"time"

	"pincer/internal/channel"
	"pincer/internal/chat"
)

// A Platform is a loopback stand-in for a chat service. It has one account, for
// the adapter, and one person, who shares a direct chat and a group with it.
// Its methods are called from the test's goroutine and may fail the test.
type Platform interface {
	// Settings connect an adapter to the account.
	Settings() channel.Settings
	// Scene gives the ids that the adapter is expected to report.
	Scene() Scene
	// Post makes the person write. It must not wait for the adapter. The suite
	// posts to a stopped adapter only if the descriptor has Redelivers.
	Post(post Post)
	// NextDelivery waits for the next message from the account. With
	// IdempotentSends, it leaves out a repeat that the real service would hide.
	NextDelivery() Delivery
}

// A Scene says who is on a Platform.
type Scene struct {
	Self   string    // the account's id
	Sender string    // the person's id
	Direct chat.Peer // the chat between the two
	Group  chat.Peer
	// Credentials must appear in no error and no log.
	Credentials []string
}

// A Place is one of the conversations on a Platform.
type Place string

// The places. Any other value, such as a raw chat id, means a message went astray.
const (
	Direct Place = "the direct chat"
	Group  Place = "the group"
	Thread Place = "the thread"
)

// A Post is a message from the person.
type Post struct {
	In   Place // Direct or Group
	Text string
	// Mention asks to address the account in the platform's own way.
	Mention bool
}

// A Delivery is a message from the account, as the person sees it.
type Delivery struct {
	In   Place
	Text string
	File *chat.File // the suite compares Name and Data
	// ID and ReplyTo, the id of the message quoted, are needed only from a Quoter.
	ID      string
	ReplyTo string
}

// A Threader is a Platform whose group has a thread.
type Threader interface {
	PostInThread(text string)
}

// A Quoter is a Platform on which one message can reply to another.
type Quoter interface {
	// PostReply makes the person quote a message from the account.
	PostReply(to Delivery, text string)
}

// A Rereader is a Platform whose adapter is a channel.Editor. Its deliveries
// need an ID, and an edit is not a delivery.
type Rereader interface {
	// Reread returns what a message from the account says now, or false if it is gone.
	Reread(delivered Delivery) (text string, exists bool)
}

// A Mentionless is a Platform with no native mention: people just write the
// account's handle, and that is what Post.Mention does.
type Mentionless interface {
	HasNoNativeMention()
}

// A Dropper is a Platform to which the adapter holds a connection.
type Dropper interface {
	// Drop cuts the connection, and accepts the next one.
	Drop()
}

// A Stopper is a Platform that can become unreachable.
type Stopper interface {
	// Stop refuses connections from now on.
	Stop()
}

// A Revoker is a Platform that checks credentials.
type Revoker interface {
	// Revoke refuses the account's credentials from now on.
	Revoke()
}

// A Throttler is a Platform that says when to slow down.
type Throttler interface {
	// ThrottleNextSend refuses one send and asks for a pause.
	ThrottleNextSend(pause time.Duration)
}

// A Refuser is a Platform that can turn a message down for good.
type Refuser interface {
	// RefuseNextSend answers one send as if the account were barred from the chat.
	RefuseNextSend()
}

// A Swallower is a Platform that normally confirms each send.
type Swallower interface {
	// SwallowNextSend reads one send and hangs up without an answer.
	SwallowNextSend()
}
