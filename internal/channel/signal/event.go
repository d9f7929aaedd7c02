package signal

import (
	"cmp"

	"pincer/internal/chat"
)

// An event is the part of signal-cli's JSON that the gateway has a use for.
type event struct {
	Account   string
	Envelope  envelope
	Exception *struct{ Type string }
}

type envelope struct {
	SourceNumber, SourceUUID, SourceName string
	Timestamp                            int64
	DataMessage                          *content
	EditMessage                          *edit
	SyncMessage                          struct{ SentMessage *transcript }
}

func (e *envelope) source() chat.Person {
	return address{e.SourceNumber, e.SourceUUID}.person(e.SourceName)
}

// A transcript is a message that another of the account's devices sent.
type transcript struct {
	content
	DestinationNumber, DestinationUUID string
	EditMessage                        *edit
}

type edit struct {
	TargetSentTimestamp int64
	DataMessage         content
}

type content struct {
	Timestamp   int64
	Message     string
	Mentions    []mention
	GroupInfo   *struct{ GroupID, GroupName string }
	Quote       *quote
	Attachments []attachment
	Sticker     *struct {
		PackID    string
		StickerID int
	}
	RemoteDelete struct{ Timestamp int64 }
	AdminDelete  struct{ TargetSentTimestamp int64 }
}

// deletes returns the timestamp of the message that c deletes for everyone, or zero.
func (c *content) deletes() int64 {
	return cmp.Or(c.RemoteDelete.Timestamp, c.AdminDelete.TargetSentTimestamp)
}

// A mention stands for the placeholder at Start, counted in UTF-16 units.
type mention struct {
	address
	Start int
}

type quote struct {
	ID                             int64
	AuthorNumber, AuthorUUID, Text string
	Mentions                       []mention
}

type attachment struct {
	ID, ContentType, Filename string
	Size                      int64
}
