package line

import (
	"cmp"
	"context"
	"net/url"
	"time"

	"pincer/internal/chat"
)

// addNames looks up the names that events leave out.
func (a *adapter) addNames(ctx context.Context, deadline time.Time, msg *chat.Inbound, from source) {
	// A member need not be the account's friend, and only friends have a profile.
	people := "profile/"
	if msg.InGroup() {
		room := from.Type + "/" + url.PathEscape(from.chat())
		people = room + "/member/"
		if from.Type == "group" {
			msg.Subject = a.nameAt(ctx, deadline, room+"/summary")
		}
	}
	if from.UserID != "" {
		msg.Sender.Name = a.nameAt(ctx, deadline, people+url.PathEscape(from.UserID))
	}
}

func (a *adapter) nameAt(ctx context.Context, deadline time.Time, path string) string {
	return a.names.Get(ctx, deadline, path, func(ctx context.Context) (string, error) {
		var found struct{ DisplayName, GroupName string }
		err := a.api.get(ctx, "look up a name", path, &found)
		return cmp.Or(found.DisplayName, found.GroupName), err
	})
}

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
