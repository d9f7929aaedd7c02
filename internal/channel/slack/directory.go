package slack

import (
	"cmp"
	"context"
	"errors"
	"log/slog"
	"net/url"
	"time"

	lru "github.com/hashicorp/golang-lru/v2"

	"pincer/internal/channel/wire"
)

const maxDirects = 4096

// A directory remembers what Slack has said about users and rooms.
type directory struct {
	api     *client
	log     *slog.Logger
	users   wire.Cache[user]
	rooms   wire.Cache[room]
	directs *lru.Cache[string, string] // chats by user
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
	directs, _ := lru.New[string, string](maxDirects) // it fails only for a size below one
	return &directory{api: api, log: log, users: wire.NewCache[user](), rooms: wire.NewCache[room](), directs: directs}
}

func (d *directory) user(ctx context.Context, until time.Time, id string) string {
	u := lookUp(ctx, until, d, d.users, "users.info", "user", id)
	return cmp.Or(u.Profile.Display, u.Profile.Real, u.Name)
}

func (d *directory) room(ctx context.Context, until time.Time, id string) room {
	return lookUp(ctx, until, d, d.rooms, "conversations.info", "channel", id)
}

// lookUp gives up at until. Slack names the parameter and the result alike.
func lookUp[T any](ctx context.Context, until time.Time, d *directory, cache wire.Cache[T], method, field, id string) T {
	return cache.Get(ctx, until, id, func(ctx context.Context) (T, error) {
		var answer struct{ User, Channel *T }
		err := d.api.call(ctx, method, url.Values{field: {id}}, &answer)
		if found := cmp.Or(answer.User, answer.Channel); err == nil && found != nil {
			return *found, nil
		}
		d.log.Debug("a name is not available", "id", id, "error", err)
		return *new(T), cmp.Or(err, errors.New("the answer is empty"))
	})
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
