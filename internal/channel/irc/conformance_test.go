package irc_test

import (
	"testing"

	"pincer/internal/channel"
	"pincer/internal/channel/channeltest"
	"pincer/internal/channel/irc"
	"pincer/internal/channel/irc/irctest"
	"pincer/internal/chat"
)

const serverPassword = "open sesame 42"

func TestConformance(t *testing.T) {
	channeltest.Run(t, irc.Descriptor, func(t *testing.T, _ *channeltest.Host) channeltest.Platform {
		server := irctest.Start(t, irctest.Options{Password: serverPassword})
		return &platform{Server: server, ann: server.Connect("Ann", "#Room")}
	})
}

type platform struct {
	*irctest.Server
	ann *irctest.Client
}

var (
	_ channeltest.Dropper = (*platform)(nil)
	_ channeltest.Stopper = (*platform)(nil)
	_ channeltest.Revoker = (*platform)(nil)
)

func (p *platform) Settings() channel.Settings {
	settings := settingsFor(p.Server, "#Room")
	settings.Password = serverPassword
	return settings
}

func (p *platform) Scene() channeltest.Scene {
	return channeltest.Scene{
		Self:        "juniper!~juniper@127.0.0.1",
		Sender:      "ann!~ann@127.0.0.1",
		Direct:      chat.Peer{Kind: chat.Direct, ID: "Ann"},
		Group:       chat.Peer{Kind: chat.Group, ID: "#room"},
		Credentials: []string{serverPassword},
	}
}

func (p *platform) Post(post channeltest.Post) {
	if post.Mention {
		post.Text = "Juniper: " + post.Text
	}
	if post.In == channeltest.Direct {
		p.ann.Say("juniper", post.Text)
	} else {
		p.ann.Say("#Room", post.Text)
	}
}

func (p *platform) NextDelivery() channeltest.Delivery {
	msg := p.ann.Next()
	places := map[string]channeltest.Place{"Ann": channeltest.Direct, "#Room": channeltest.Group}
	return channeltest.Delivery{In: places[msg.To], Text: msg.Text}
}

func (p *platform) Drop() {
	p.Restart()
	p.ann = p.Connect("Ann", "#Room")
}

func (p *platform) Revoke() {
	p.Password = "another"
	p.Restart()
}
