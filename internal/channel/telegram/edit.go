package telegram

import (
	"context"
	"net/http"
	"strconv"

	"pincer/internal/channel"
	"pincer/internal/chat"
)

// A messageRef is the parameters that name a message. Its topic plays no part.
type messageRef struct {
	destination
	MessageID int64 `json:"message_id"`
}

func locate(in chat.Address, id string) (messageRef, error) {
	number, err := strconv.ParseInt(id, 10, 64)
	if err != nil {
		return messageRef{}, channel.Permanent.Errorf("%q is not a message id", id)
	}
	dest, err := destinationOf(chat.Address{Chat: in.Chat})
	return messageRef{dest, number}, err
}

func (a *adapter) Post(ctx context.Context, msg chat.Outbound) (string, error) {
	var posted struct {
		ID int64 `json:"message_id"`
	}
	if err := a.post(ctx, msg, &posted); err != nil {
		return "", err
	}
	return formatID(posted.ID), nil
}

func (a *adapter) Edit(ctx context.Context, id string, msg chat.Outbound) error {
	at, err := locate(msg.To, id)
	if err != nil {
		return err
	}
	err = a.api.call(ctx, "editMessageText", &struct {
		messageRef
		textParams
	}{at, a.textParamsOf(msg)}, nil)
	if refusedFor(err, http.StatusBadRequest, telegramSays.notModified) {
		return nil
	}
	return classifyMarkup(msg, err)
}

func (a *adapter) Delete(ctx context.Context, in chat.Address, id string) error {
	at, err := locate(in, id)
	if err != nil {
		return err
	}
	return a.api.call(ctx, "deleteMessage", at, nil)
}
