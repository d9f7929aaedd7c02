package whatsapp

import (
	"cmp"
	"context"
	"strings"

	"go.mau.fi/whatsmeow/store"
	"go.mau.fi/whatsmeow/types"

	"pincer/internal/channel"
	"pincer/internal/chat"
)

// A user is one WhatsApp account, by the digits of its two addresses. A LID is
// an id that hides the number. Either may be unknown.
type user struct{ number, lid string }

// parseUser reads a number or a JID, of any device. For anything else it returns the zero user.
func parseUser(text string) user {
	local, server, isJID := strings.Cut(strings.ToLower(strings.TrimSpace(text)), "@")
	if isJID {
		local, _, _ = strings.Cut(local, ":")
	} else {
		server = types.DefaultUserServer
	}
	switch server {
	case types.HiddenUserServer, types.HostedLIDServer:
		if isDigits(local) {
			return user{lid: local}
		}
	case types.DefaultUserServer, types.LegacyUserServer, types.HostedServer:
		if number, ok := channel.Phone(local); ok && number[1] != '0' {
			return user{number: number[1:]}
		}
	}
	return user{}
}

// userAt joins addresses that WhatsApp gave for one account.
func userAt(addresses ...types.JID) (u user) {
	for _, address := range addresses {
		u = u.with(parseUser(address.User + "@" + address.Server))
	}
	return u
}

func userOf(person chat.Person) user {
	u := parseUser(person.ID)
	for _, alias := range person.Aliases {
		u = u.with(parseUser(alias))
	}
	return u
}

func (u user) with(other user) user {
	return user{number: cmp.Or(u.number, other.number), lid: cmp.Or(u.lid, other.lid)}
}

func (u user) is(other user) bool {
	return u.number != "" && u.number == other.number || u.lid != "" && u.lid == other.lid
}

func (u user) id() string {
	switch {
	case u.number != "":
		return "+" + u.number
	case u.lid != "":
		return u.lidJID().String()
	}
	return ""
}

func (u user) numberJID() types.JID { return types.NewJID(u.number, types.DefaultUserServer) }
func (u user) lidJID() types.JID    { return types.NewJID(u.lid, types.HiddenUserServer) }

// jid is the address that WhatsApp prefers.
func (u user) jid() types.JID {
	if u.lid != "" {
		return u.lidJID()
	}
	return u.numberJID()
}

func (u user) person(name string) chat.Person {
	p := chat.Person{ID: u.id(), Name: name, Bot: u.numberJID().IsBot()}
	if u.number != "" && u.lid != "" {
		p.Aliases = []string{u.lidJID().String()}
	}
	return p
}

func (u user) self(name string) chat.Self {
	self := chat.Self{Person: u.person(name), Phone: u.id(), Handles: []string{u.number}}
	if u.lid != "" {
		self.Handles = append(self.Handles, u.lid)
	}
	return self
}

// A directory is what whatsmeow has learnt about people. It asks the server
// nothing, and what it cannot read counts as unknown.
type directory struct {
	lids     store.LIDStore
	contacts store.ContactStore
}

// complete adds the address that u lacks, if it is known.
func (d directory) complete(ctx context.Context, u user) user {
	var other types.JID
	switch {
	case u.number == "" && u.lid != "":
		other, _ = d.lids.GetPNForLID(ctx, u.lidJID())
	case u.lid == "" && u.number != "":
		other, _ = d.lids.GetLIDForPN(ctx, u.numberJID())
	}
	return u.with(userAt(other))
}

// person names u as they name themselves. What the owner's address book calls
// them is not for a group to hear.
func (d directory) person(ctx context.Context, u user) chat.Person {
	for _, address := range []types.JID{u.lidJID(), u.numberJID()} {
		if address.User == "" {
			continue
		}
		contact, _ := d.contacts.GetContact(ctx, address)
		if name := cmp.Or(contact.PushName, contact.BusinessName); name != "" {
			return u.person(name)
		}
	}
	return u.person("")
}
