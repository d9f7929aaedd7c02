package slack

import (
	"cmp"
	"context"
	"errors"
	"net/url"
	"time"

	"pincer/internal/channel/wire"
)

const maxDirects = 4096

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

// lookUp gives up at until. Slack names the parameter and the result alike.
func lookUp[T any](ctx context.Context, until time.Time, a *adapter, cache wire.Cache[T], method, field, id string) T {
	return cache.Get(ctx, until, id, func(ctx context.Context) (T, error) {
		var answer struct{ User, Channel *T }
		err := a.api.call(ctx, method, url.Values{field: {id}}, &answer)
		if found := cmp.Or(answer.User, answer.Channel); err == nil && found != nil {
			return *found, nil
		}
		a.account.Log.Debug("a name is not available", "id", id, "error", err)
		return *new(T), cmp.Or(err, errors.New("the answer is empty"))
	})
}

// conversation returns id, unless it is a user's: then it returns the bot's chat with them.
func (a *adapter) conversation(ctx context.Context, id string) (string, error) {
	if !isID(id, userKinds) {
		return id, nil
	}
	if direct, ok := a.directs.Get(id); ok {
		return direct, nil
	}
	var answer struct{ Channel room }
	if err := a.api.call(ctx, "conversations.open", url.Values{"users": {id}}, &answer); err != nil {
		return "", repeatable(err)
	}
	a.directs.Add(id, answer.Channel.ID)
	return answer.Channel.ID, nil
}
