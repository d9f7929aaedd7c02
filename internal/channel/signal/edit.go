package signal

import (
	"context"
	"strconv"

	"pincer/internal/channel"
	"pincer/internal/chat"
)

// Edit implements channel.Editor. Signal does not say whether the recipients' apps accept it.
func (a *adapter) Edit(ctx context.Context, id string, msg chat.Outbound) error {
	first, latest, err := a.revisions(id)
	if err != nil {
		return err
	}
	p := a.textParams(ctx, msg)
	p["editTimestamp"] = latest
	sent, err := a.submit(ctx, "send", p)
	if err == nil {
		a.edits.setLatest(first, sent.Timestamp)
		a.edits.add(revision{msg.To.Chat, sent.Timestamp}, first)
	}
	return err
}

func (a *adapter) Delete(ctx context.Context, in chat.Address, id string) error {
	first, latest, err := a.revisions(id)
	if err != nil {
		return err
	}
	p := paramsFor(in)
	p["targetTimestamp"] = latest
	_, err = a.submit(ctx, "remoteDelete", p)
	if err == nil {
		a.edits.setLatest(first, withdrawn)
	}
	return err
}

// revisions returns the timestamps of one of the gateway's messages and of its latest edit.
// On a linked number, this keeps the agent from changing what its owner wrote.
func (a *adapter) revisions(id string) (first, latest int64, err error) {
	first, err = strconv.ParseInt(id, 10, 64)
	latest = a.edits.latest(first)
	if err != nil || latest == withdrawn || !a.sent.Has(id) {
		return 0, 0, channel.Permanent.Errorf("%.40q is not a message that pincer sent, or it has been deleted", id)
	}
	return first, latest, nil
}
