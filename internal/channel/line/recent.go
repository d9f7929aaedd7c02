package line

import (
	lru "github.com/hashicorp/golang-lru/v2"

	"pincer/internal/chat"
)

const maxRecent = 2048

// recent holds the latest messages, since LINE gives only the id of a quoted one and has no way to read it.
type recent struct {
	messages *lru.Cache[messageKey, quotable]
}

// A messageKey has the chat, so that no text can be quoted into another.
type messageKey struct{ chat, id string }

type quotable struct {
	chat.Quote
	token string
}

func newRecent() *recent {
	messages, _ := lru.New[messageKey, quotable](maxRecent) // the size is positive
	return &recent{messages}
}

func (r *recent) add(in string, quote chat.Quote, token string) {
	r.messages.Add(messageKey{in, quote.ID}, quotable{quote, token})
}

// find gives only the id of a message that it does not have.
func (r *recent) find(in, id string) quotable {
	found, _ := r.messages.Get(messageKey{in, id})
	found.ID = id
	return found
}

func (r *recent) forget(in, id string) { r.messages.Remove(messageKey{in, id}) }
