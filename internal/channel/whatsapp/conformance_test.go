package whatsapp

import (
	"strings"
	"testing"

	"go.mau.fi/whatsmeow/proto/waE2E"

	"pincer/internal/channel"
	"pincer/internal/channel/channeltest"
	"pincer/internal/channel/whatsapp/whatsapptest"
	"pincer/internal/chat"
)

func TestConformance(t *testing.T) {
	t.Parallel()
	channeltest.Run(t, Descriptor, func(t *testing.T, _ *channeltest.Host) channeltest.Platform {
		return platform{newUnlinked(t)}
	})
}

type platform struct{ *fixture }

var (
	_ channeltest.Quoter    = platform{}
	_ channeltest.Dropper   = platform{}
	_ channeltest.Stopper   = platform{}
	_ channeltest.Revoker   = platform{}
	_ channeltest.Refuser   = platform{}
	_ channeltest.Swallower = platform{}
)

// linkingSettings link the account when the suite first opens it.
type linkingSettings struct {
	*settings
	*fixture
}

func (s linkingSettings) Open(account channel.Account) (channel.Adapter, error) {
	s.account = account
	s.open()
	if s.device == nil {
		s.link()
	}
	return s.adapter, nil
}

func (p platform) Settings() channel.Settings { return linkingSettings{&settings{}, p.fixture} }

func (p platform) Scene() channeltest.Scene {
	return channeltest.Scene{
		Self:        p.owner.Number(),
		Sender:      p.ada.Number(),
		Direct:      chat.Peer{Kind: chat.Direct, ID: p.ada.Number()},
		Group:       chat.Peer{Kind: chat.Group, ID: p.family.ID()},
		Credentials: []string{whatsapptest.MediaToken},
	}
}

func (p platform) Post(post channeltest.Post) {
	switch {
	case post.In == channeltest.Direct:
		p.ada.Say(p.owner, post.Text)
	case post.Mention:
		p.ada.Send(p.family, whatsapptest.Mention(p.owner, post.Text))
	default:
		p.ada.Say(p.family, post.Text)
	}
}

func (p platform) PostReply(to channeltest.Delivery, text string) {
	quoted := whatsapptest.Heard{ID: to.ID, Message: &waE2E.Message{Conversation: &to.Text}}
	p.ada.Send(p.family, whatsapptest.Reply(p.owner, quoted, text))
}

func (p platform) NextDelivery() channeltest.Delivery {
	heard := p.ada.Next()
	places := strings.NewReplacer(p.owner.LID(), string(channeltest.Direct), p.family.ID(), string(channeltest.Group))
	got := channeltest.Delivery{
		In: channeltest.Place(places.Replace(heard.Chat.String())), Text: heard.Text(), ID: heard.ID, ReplyTo: heard.Context().GetStanzaID(),
	}
	if document := heard.Message.GetDocumentMessage(); document != nil {
		got.File = &chat.File{Name: document.GetFileName(), Data: p.ada.Download(document)}
	}
	return got
}

func (p platform) Drop()            { p.device.Drop() }
func (p platform) Stop()            { p.server.Stop() }
func (p platform) Revoke()          { p.device.Unlink() }
func (p platform) RefuseNextSend()  { p.device.RejectNextSend(403) }
func (p platform) SwallowNextSend() { p.device.SwallowNextSend() }
