// Package markup turns a model's Markdown into messages that a platform accepts.
package markup

// A Dialect is a platform's way of marking up text.
type Dialect int

// The dialects.
const (
	PlainText    Dialect = iota // no markup; limits count characters
	TelegramHTML                // limits count UTF-16 units
	IRC                         // one line a message; limits count bytes
	WhatsApp                    // limits count UTF-16 units
)

// A Format says how to write for one platform.
type Format struct {
	Dialect Dialect
	// Limit is the longest message, in the dialect's unit.
	Limit int
}

// A Part is one message. Its JSON names are part of the stored format.
type Part struct {
	Text string `json:"text"`
	// Plain is the same content without markup, for when the platform rejects
	// Text. It is empty if Text can be sent as plain text as it is.
	Plain string `json:"plain,omitempty"`
}
