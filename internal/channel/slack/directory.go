package slack

import (
	"cmp"
	"context"
	"log/slog"
	"net/url"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"
)

const (
	maxNames   = 4096 // of each kind
	nameLife   = time.Hour
	retryNames = time.Minute
	lookupTime = 1500 * time.Millisecond
)

// A directory remembers what Slack has said about users and rooms.
type directory struct {
	api     *client
	log     *slog.Logger
	users   *lru.Cache[string, entry[user]]
	rooms   *lru.Cache[string, entry[room]]
	directs *lru.Cache[string, string] // chats by user
}

type entry[T any] struct {
	value   T
	expires time.Time
}

type user struct {
	Name    string `json:"name"`
	Profile struct {
		Display string `json:"display_name"`
		Real    string `json:"real_name"`
	} `json:"profile"`
}

type room struct {
	ID      string `json:"id"`
	Name    string `json:"name"`
	Group   bool   `json:"is_mpim"`
	Private bool   `json:"is_private"`
}

func newDirectory(api *client, log *slog.Logger) *directory {
	d := &directory{api: api, log: log}
	// New fails only for a size below one.
	d.users, _ = lru.New[string, entry[user]](maxNames)
	d.rooms, _ = lru.New[string, entry[room]](maxNames)
	d.directs, _ = lru.New[string, string](maxNames)
	return d
}

func (d *directory) user(ctx context.Context, until time.Time, id string) string {
	u := lookUp(ctx, until, d, d.users, "users.info", "user", id)
	return cmp.Or(u.Profile.Display, u.Profile.Real, u.Name)
}

func (d *directory) room(ctx context.Context, until time.Time, id string) room {
	return lookUp(ctx, until, d, d.rooms, "conversations.info", "channel", id)
}

// lookUp makes do with an old or empty value rather than hold a message up.
// Slack names the parameter and the result alike.
func lookUp[T any](ctx context.Context, until time.Time, d *directory, cache *lru.Cache[string, entry[T]], method, field, id string) T {
	known, _ := cache.Get(id)
	now := time.Now()
	if now.Before(known.expires) || now.After(until) {
		return known.value
	}
	limited, cancel := context.WithDeadline(ctx, until)
	defer cancel()
	var answer struct{ User, Channel *T }
	err := d.api.call(limited, method, url.Values{field: {id}}, &answer)
	switch found := cmp.Or(answer.User, answer.Channel); {
	case err == nil && found != nil:
		known = entry[T]{*found, now.Add(nameLife)}
	case ctx.Err() == nil:
		d.log.Debug("a name is not available", "id", id, "error", err)
		known.expires = now.Add(retryNames)
	}
	cache.Add(id, known)
	return known.value
}

// conversation returns id, unless it is a user's: then it returns the bot's chat with them.
func (d *directory) conversation(ctx context.Context, id string) (string, error) {
	if !isID(id, userKinds) {
		return id, nil
	}
	if direct, ok := d.directs.Get(id); ok {
		return direct, nil
	}
	var answer struct{ Channel room }
	if err := d.api.call(ctx, "conversations.open", url.Values{"users": {id}}, &answer); err != nil {
		return "", repeatable(err)
	}
	d.directs.Add(id, answer.Channel.ID)
	return answer.Channel.ID, nil
}
