package telegram

import (
	"fmt"
	"strconv"
	"strings"
	"testing"
	"time"

	"pincer/internal/channel"
	"pincer/internal/channel/channeltest"
	"pincer/internal/channel/telegram/telegramtest"
	"pincer/internal/chat"
)

func TestConformanceByPolling(t *testing.T) {
	channeltest.Run(t, Descriptor, func(t *testing.T, host *channeltest.Host) channeltest.Platform {
		return pollingPlatform{platform{newFixtureFor(t, host)}}
	})
}

func TestConformanceByWebhook(t *testing.T) {
	channeltest.Run(t, Descriptor, func(t *testing.T, host *channeltest.Host) channeltest.Platform {
		return platform{newFixtureFor(t, host).withWebhook()}
	})
}

const threadID = 42

type platform struct{ *fixture }

type pollingPlatform struct{ platform }

var (
	_ channeltest.Threader  = platform{}
	_ channeltest.Quoter    = platform{}
	_ channeltest.Rereader  = platform{}
	_ channeltest.Stopper   = platform{}
	_ channeltest.Revoker   = platform{}
	_ channeltest.Throttler = platform{}
	_ channeltest.Refuser   = platform{}
	_ channeltest.Swallower = platform{}
	_ channeltest.Dropper   = pollingPlatform{}
)

func (p platform) Settings() channel.Settings { return p.settings }

func (p platform) Scene() channeltest.Scene {
	_, key, _ := strings.Cut(p.bot.Token, ":")
	return channeltest.Scene{
		Self:        formatID(p.bot.ID),
		Sender:      "111",
		Direct:      chat.Peer{Kind: chat.Direct, ID: "111"},
		Group:       chat.Peer{Kind: chat.Group, ID: formatID(forum.ID)},
		Credentials: []string{key, hookSecret},
	}
}

func (p platform) Post(post channeltest.Post) {
	if post.Mention {
		post.Text += " @" + p.bot.Username
	}
	if post.In == channeltest.Direct {
		p.bot.DM(ada, post.Text)
	} else {
		p.bot.Say(forum, ada, post.Text)
	}
}

func (p platform) PostInThread(text string) {
	p.bot.Post(telegramtest.Message{From: ada, Chat: forum, Topic: threadID, Text: text})
}

func (p platform) PostReply(to channeltest.Delivery, text string) {
	id, _ := strconv.ParseInt(to.ID, 10, 64)
	p.bot.Post(telegramtest.Message{From: ada, Chat: forum, ReplyTo: id, Text: text})
}

func (p platform) NextDelivery() channeltest.Delivery {
	sent := p.bot.NextSent()
	got := channeltest.Delivery{Text: sent.Text, ID: formatID(sent.ID), ReplyTo: formatID(sent.ReplyTo)}
	switch where := [2]int64{sent.Chat, sent.Topic}; where {
	case [2]int64{ada.ID, 0}:
		got.In = channeltest.Direct
	case [2]int64{forum.ID, 0}:
		got.In = channeltest.Group
	case [2]int64{forum.ID, threadID}:
		got.In = channeltest.Thread
	default:
		got.In = channeltest.Place(fmt.Sprint(where))
	}
	if sent.File != nil {
		got.File = &chat.File{Name: sent.File.Name, Data: sent.File.Data}
	}
	return got
}

func (p platform) Reread(delivered channeltest.Delivery) (string, bool) {
	for _, sent := range p.bot.AllSent() {
		if formatID(sent.ID) == delivered.ID {
			return sent.Text, !sent.Deleted
		}
	}
	return "", false
}

func (p platform) Stop()            { p.server.Close() }
func (p platform) Revoke()          { p.bot.Revoke() }
func (p platform) RefuseNextSend()  { p.bot.FailNext("sendMessage", telegramtest.Blocked) }
func (p platform) SwallowNextSend() { p.bot.FailNext("sendMessage", telegramtest.HangUp) }
func (p pollingPlatform) Drop()     { p.bot.EndPoll(telegramtest.HangUp) }

func (p platform) ThrottleNextSend(pause time.Duration) {
	p.bot.FailNext("sendMessage", telegramtest.TooManyRequests(pause))
}
