package line

import (
	"cmp"
	"context"
	"net/url"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"pincer/internal/chat"
)

const (
	maxNames = 4096
	nameLife = time.Hour
	// lookupPause is the wait after a lookup that failed.
	lookupPause = time.Minute
)

// A directory knows the names that events leave out.
type directory struct {
	api   *client
	known *lru.Cache[string, name] // by path
}

type name struct {
	text  string
	until time.Time
}

func newDirectory(api *client) *directory {
	known, _ := lru.New[string, name](maxNames) // the size is positive
	return &directory{api, known}
}

func (d *directory) fill(ctx context.Context, msg *chat.Inbound, from source) {
	// A member need not be the account's friend, and only friends have a profile.
	people := "profile/"
	if msg.InGroup() {
		room := from.Type + "/" + url.PathEscape(from.chat())
		if people = room + "/member/"; from.Type == "group" {
			msg.Subject = d.lookUp(ctx, room+"/summary")
		}
	}
	if from.UserID != "" {
		msg.Sender.Name = d.lookUp(ctx, people+url.PathEscape(from.UserID))
	}
}

func (d *directory) lookUp(ctx context.Context, path string) string {
	known, _ := d.known.Get(path)
	if time.Now().Before(known.until) || ctx.Err() != nil {
		return known.text
	}
	var found struct{ DisplayName, GroupName string }
	known.until = time.Now().Add(lookupPause)
	if d.api.get(ctx, "look up a name", path, &found) == nil {
		known = name{cmp.Or(found.DisplayName, found.GroupName), time.Now().Add(nameLife)}
	}
	d.known.Add(path, known)
	return known.text
}
