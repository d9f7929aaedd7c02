package discord

import (
	"cmp"
	"context"
	"math"
	"slices"
	"time"
)

// Discord replays nothing into a new session, so what was missed is read from each room's history.
const (
	maxCatchUpAge   = 24 * time.Hour
	maxCatchUpPages = 10
	pageSize        = 100
)

// catchUpDirects covers the direct chats that are known: a bot cannot list them.
func (s *session) catchUpDirects(ctx context.Context) error {
	var rooms []room
	for id := range s.Directs {
		rooms = append(rooms, room{ID: id, LastMessage: math.MaxUint64})
	}
	return s.catchUp(ctx, directScope, rooms)
}

func (s *session) catchUp(ctx context.Context, guild snowflake, rooms []room) error {
	latest, behind := s.Behind[guild]
	if !behind {
		return nil
	}
	floor := max(beforeReorder(latest), s.Since, snowflakeAt(time.Now().Add(-maxCatchUpAge)))
	members := map[snowflake]member{}
	for _, r := range rooms {
		if after := max(floor, s.cursors(guild)[r.ID]); r.LastMessage > after && !r.isForum() {
			if err := s.catchUpRoom(ctx, guild, r.ID, after, members); err != nil {
				return err
			}
		}
	}
	delete(s.Behind, guild)
	s.unsaved = true
	return nil
}

func (s *session) catchUpRoom(ctx context.Context, guild, id, after snowflake, members map[snowflake]member) error {
	for range maxCatchUpPages {
		var page []message
		if err := s.lookUp(ctx, routeOf("GET /channels/%s/messages?after=%s&limit=%d", id, after, pageSize), &page); err != nil {
			return err
		}
		slices.SortFunc(page, func(a, b message) int { return cmp.Compare(a.ID, b.ID) })
		for i := range page {
			// History names neither the guild nor the author's roles, and admission needs both.
			m := &page[i]
			author, known := members[m.Author.ID]
			if !known && guild != directScope && m.Webhook == 0 && s.Bot.isFromOthers(m) {
				if err := s.lookUp(ctx, routeOf("GET /guilds/%s/members/%s", guild, m.Author.ID), &author); err != nil {
					return err
				}
				members[m.Author.ID] = author
			}
			m.Guild, m.Member, after = guild, author, m.ID
			if err := s.addMessage(ctx, m, false); err != nil {
				return err
			}
		}
		if err := s.commit(ctx); err != nil || len(page) < pageSize {
			return err
		}
	}
	s.log.Warn("later messages that were missed in this channel are skipped", "chat", id, "read", maxCatchUpPages*pageSize)
	return nil
}

// lookUp leaves result empty for what is gone or closed to the bot.
func (s *session) lookUp(ctx context.Context, r route, result any) error {
	if err := s.api.callRetrying(ctx, r, nil, result); !isPermanent(err) {
		return err
	}
	return nil
}
