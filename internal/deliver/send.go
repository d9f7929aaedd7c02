package deliver

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"strconv"
	"time"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/store"
	"pincer/internal/support/backoff"
)

const (
	// maxAttempts is about a day of trying at the longest pause. Time spent
	// offline, or waiting as the platform asked, does not count.
	maxAttempts = 3000
	// maxUncertain bounds the copies that a chat can get from a platform that
	// takes a message and never says so. Where a repeat is harmless it is
	// doubled, which keeps the tries within the minutes for which a key is remembered.
	maxUncertain = 8
	sendTimeout  = 5 * time.Minute
)

var errOffline = &channel.Error{Kind: channel.Offline, Err: errors.New("the account is not running")}

// deliver sends a reply's remaining parts. It returns false if a shutdown interrupted it.
func (c *Courier) deliver(p *parcel) bool {
	for plain, uncertain := false, 0; p.Sent < p.Len() && !p.Failed; {
		if wait := time.Until(p.NotBefore); wait > 0 && !backoff.Sleep(c.waits, wait) {
			return false
		}
		changed := c.Links.Changed()
		account, err := c.attempt(p, plain)
		switch failure := channel.Classify(err); {
		case err == nil:
			p.Progress = store.Progress{Sent: p.Sent + 1}
			plain, uncertain = false, 0
		case c.sends.Err() != nil:
			return false
		case failure.Kind == channel.Offline:
			select {
			case <-changed:
				continue
			case <-c.waits.Done():
				return false
			}
		case failure.Kind == channel.BadMarkup && !plain:
			plain = true
			continue
		case failure.Kind == channel.Uncertain:
			uncertain++
			fallthrough
		default:
			c.setback(p, failure, uncertain >= maxUncertain && (!account.Platform.IdempotentSends || uncertain >= 2*maxUncertain))
		}
		if !c.save(p) {
			return false
		}
	}
	if p.Failed {
		c.Trail.Step(p.Event, "delivery", "failed: "+p.Error, "")
		p.done <- errors.New(p.Error)
	} else {
		c.Trail.Step(p.Event, "delivery", "sent", "")
		p.done <- nil
	}
	return true
}

// attempt makes one try at the next part.
func (c *Courier) attempt(p *parcel, plain bool) (account *config.Account, err error) {
	defer func() {
		// Left in the outbox, the reply would crash every later start too.
		if cause := recover(); cause != nil {
			c.Log.Error("a send panicked", "delivery", p.Key, "stack", string(debug.Stack()))
			err = &channel.Error{Kind: channel.Permanent, Err: fmt.Errorf("internal error: %v", cause)}
		}
	}()
	if _, account = c.outlet(p.To); account != nil {
		if err := c.keepPace(account); err != nil {
			return account, err
		}
	}
	adapter, account := c.outlet(p.To) // the config may have changed during that wait
	switch {
	case account != nil && account.ListenOnly:
		return account, &channel.Error{Kind: channel.Permanent, Err: fmt.Errorf("%s.listenOnly is set, so nothing is sent", account.Path)}
	case adapter == nil:
		return account, errOffline
	}

	msg := chat.Outbound{To: p.To, Key: p.Key + "-" + strconv.Itoa(p.Sent), Plain: plain, Silent: p.Silent}
	switch {
	case p.Sent == len(p.Parts):
		msg.File = p.File
	case plain:
		msg.Text = cmp.Or(p.Parts[p.Sent].Plain, p.Parts[p.Sent].Text)
	default:
		msg.Text = p.Parts[p.Sent].Text
	}
	if p.Sent == 0 || p.QuoteAll {
		msg.ReplyTo = p.Quote
	}
	ctx, cancel := context.WithTimeout(c.sends, sendTimeout)
	defer cancel()
	if editor, ok := adapter.(channel.Editor); ok && p.Sent == 0 && p.Replaces != "" {
		// If the draft has gone, or is too old to edit, the part is sent anew.
		if err := editor.Edit(ctx, p.Replaces, msg); err == nil || channel.Classify(err).Kind != channel.Permanent {
			return account, err
		}
	}
	return account, adapter.Send(ctx, msg)
}

func (c *Courier) keepPace(account *config.Account) error {
	if account.Platform.Pace.Interval == 0 {
		return nil
	}
	c.mu.Lock()
	pace := c.state(account).pace
	c.mu.Unlock()
	return pace.Wait(c.sends)
}

// setback schedules the next try at a part, or marks the reply as failed.
func (c *Courier) setback(p *parcel, failure *channel.Error, lastChance bool) {
	if failure.RetryAfter == 0 {
		p.Attempts++
	}
	wait := cmp.Or(failure.RetryAfter, backoff.Delay(p.Attempts))
	p.NotBefore, p.Error = time.Now().Add(wait), c.Redactor.Redact(failure.Error())
	p.Failed = failure.Kind == channel.Permanent || failure.Kind == channel.BadMarkup || p.Attempts >= maxAttempts || lastChance

	log := c.Log.With("channel", p.To.Channel, "account", p.To.Account, "chat", p.To.Chat, "delivery", p.Key, "error", p.Error)
	if p.Failed {
		log.Error("delivery failed", "remedy", cmp.Or(failure.Remedy, "once the cause is mended, run: pincer deliveries retry "+p.Key))
	} else {
		log.Warn("delivery delayed", "retry_in", wait.Round(time.Millisecond))
	}
}

// save holds up the chat until progress is on disk: going on without it could
// repeat many parts after a crash.
func (c *Courier) save(p *parcel) bool {
	save := func() error { return p.db.Write(func(tx *store.Tx) error { return tx.SaveProgress(p.Reply) }) }
	return backoff.Insist(c.sends, save, func(err error) {
		c.Log.Error("a delivery could not be recorded", "delivery", p.Key, "error", err)
	}) == nil
}
