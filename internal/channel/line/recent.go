package line

import (
	"pincer/internal/chat"
)

const maxRecent = 2048

// A messageKey has the chat, so that no text can be quoted into another.
type messageKey struct{ chat, id string }

type quotable struct {
	chat.Quote
	token string
}

// recall gives only the id of a message that it does not have.
func (a *adapter) recall(in, id string) quotable {
	found, _ := a.recent.Get(messageKey{in, id})
	found.ID = id
	return found
}
