package whatsapp

import (
	"context"
	"errors"
	"fmt"
	"time"

	"go.mau.fi/whatsmeow"
	"go.mau.fi/whatsmeow/store"
	"go.mau.fi/whatsmeow/types/events"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/support/backoff"
)

const (
	firstCodeLife = time.Minute
	laterCodeLife = 20 * time.Second
	// browserName must name a real browser and system, or the server refuses to give a code.
	browserName = "Chrome (Linux)"

	scanInstructions = "In WhatsApp on the phone, open Linked devices, choose Link a device, and scan this code."
	typeInstructions = "In WhatsApp on the phone, open Linked devices, choose Link a device, then Link with phone number instead, and type this code."
)

// The phone lists the device under this name.
func init() { store.DeviceProps.Os = new("pincer") }

func (a *adapter) Login(ctx context.Context, phone string, show func(channel.LoginStep)) (chat.Self, error) {
	number := parseUser(phone).number
	if phone != "" && number == "" {
		return chat.Self{}, fmt.Errorf("%q is not a phone number with its country code, such as +15555550123", phone)
	}
	self, err := a.verifyLink(ctx)
	if !errors.Is(err, errNotLinked) && !errors.Is(err, errLoggedOut) {
		return self, err
	}
	if err := a.link(ctx, number, show); err != nil {
		return chat.Self{}, err
	}
	// The first login uploads the keys without which nobody can write to the device.
	return a.verifyLink(ctx)
}

// verifyLink logs in, and leaves all messages on the server.
func (a *adapter) verifyLink(ctx context.Context) (self chat.Self, err error) {
	err = a.withConnection(ctx, func(_ *database, c *connection) (err error) {
		self, err = c.logIn()
		return err
	})
	return self, err
}

func (a *adapter) link(ctx context.Context, number string, show func(channel.LoginStep)) error {
	db, err := openDatabase(ctx, a.account.Dir, a.account.Log)
	if err != nil {
		return err
	}
	defer db.close()
	c := a.newConnection(ctx, db.device)
	offers := make(chan []string, 1)
	c.handle = func(event any) error {
		switch event := event.(type) {
		case *events.QR:
			select {
			case offers <- event.Codes:
			default:
			}
		case *events.PairError:
			return event.Error
		case *events.PairPasskeyRequest:
			return errors.New("WhatsApp asks for a passkey, which pincer cannot give")
		case *events.QRScannedWithoutMultidevice:
			return errors.New("the phone's WhatsApp is too old to link devices")
		}
		return nil
	}
	c.dial()
	select {
	case codes := <-offers:
		c.end(c.awaitPhone(codes, number, show))
	case <-time.After(answerTimeout):
		c.end(errors.New("WhatsApp offered no code"))
	case <-c.ctx.Done():
	}
	c.close()

	// Success too ends with the server hanging up, so only the store can tell.
	if err := db.load(context.WithoutCancel(ctx), a.account.Log); err != nil || db.linked() {
		return err
	}
	return fmt.Errorf("the account was not linked: %w", context.Cause(c.ctx))
}

// awaitPhone shows codes until the connection ends or they have all expired.
func (c *connection) awaitPhone(codes []string, number string, show func(channel.LoginStep)) error {
	if number != "" {
		code, err := c.client.PairPhone(c.ctx, number, true, whatsmeow.PairClientChrome, browserName)
		if err != nil {
			return fmt.Errorf("asking for a code: %w", err)
		}
		show(channel.LoginStep{Instructions: typeInstructions, Code: code})
	}
	life := firstCodeLife
	for _, code := range codes { // a typed code lasts as long as all of these
		if number == "" {
			show(channel.LoginStep{Instructions: scanInstructions, QR: code})
		}
		if !backoff.Sleep(c.ctx, life) {
			return nil
		}
		life = laterCodeLife
	}
	return errors.New("the code expired; run the command again")
}

func (a *adapter) Logout(ctx context.Context) error {
	err := a.withConnection(ctx, func(_ *database, c *connection) error {
		if _, err := c.logIn(); err != nil {
			return err
		}
		err := c.client.Logout(c.ctx)
		if errors.Is(err, errDeviceKept) { // its last step
			c.finish()
			return nil
		}
		return errors.Join(context.Cause(c.ctx), err)
	})
	if err != nil && ctx.Err() != nil {
		return ctx.Err()
	}
	if err := removeDatabase(a.account.Dir); err != nil {
		return err
	}
	if err == nil || errors.Is(err, errNotLinked) || errors.Is(err, errLoggedOut) {
		return nil
	}
	return &channel.Error{
		Kind: channel.Permanent, Err: fmt.Errorf("the keys are gone, but WhatsApp could not be told: %w", err),
		Remedy: "remove the device under Linked devices on the phone",
	}
}
