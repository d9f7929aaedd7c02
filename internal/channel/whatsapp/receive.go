package whatsapp

import (
	"cmp"
	"errors"
	"fmt"
	"slices"

	"go.mau.fi/whatsmeow/appstate"
	"go.mau.fi/whatsmeow/proto/waE2E"
	"go.mau.fi/whatsmeow/types"
	"go.mau.fi/whatsmeow/types/events"

	"pincer/internal/channel/wire"
	"pincer/internal/chat"
)

func (s *session) handleEvent(event any) error {
	switch event := event.(type) {
	case *events.Message:
		return s.receive(event)
	case *events.Receipt:
		s.notePhone(&event.MessageSource, event.Timestamp)
	case *events.UndecryptableMessage:
		reason := "it could not be decrypted; the sender was asked to send it again"
		if event.UnavailableType == events.UnavailableTypeViewOnce {
			reason = "WhatsApp keeps view-once messages from linked devices"
		}
		s.logSkipped(&event.Info, reason)
	case *events.MediaRetry:
		s.reuploads.answer(event)
	case *events.GroupInfo:
		s.groups.apply(event)
	case *events.JoinedGroup:
		s.groups.forget(event.JID)
	case *events.PushNameSetting:
		_ = s.announce()
	case *events.AppStateSyncComplete:
		if event.Name == appstate.WAPatchCriticalBlock {
			_ = s.announce()
		}
	case *events.NotifyAccountReachoutTimelock:
		if event.IsActive {
			s.log.Warn("WhatsApp does not let this number start new chats for now", "until", event.TimeEnforcementEnds.Time)
		}
	}
	return nil
}

func (s *session) logSkipped(info *types.MessageInfo, reason string) {
	s.log.Warn("message skipped", "chat", info.Chat.String(), "sender", info.Sender.ToNonAD().String(), "id", info.ID, "reason", reason)
}

// receive hands messages to the host in one call. It fails only for what a new connection might cure.
func (s *session) receive(received ...*events.Message) error {
	var msgs []chat.Inbound
	for _, event := range received {
		msg, err := s.inbound(event)
		if err != nil {
			return err
		}
		if msg.EventID != "" {
			msgs = append(msgs, msg)
		}
	}
	return wire.Receive(s.ctx, s.host, msgs...)
}

// inbound keeps what a message says about its chat and its sender. The result has no EventID if it is nothing for the host.
func (s *session) inbound(event *events.Message) (chat.Inbound, error) {
	info := &event.Info
	s.notePhone(&info.MessageSource, info.Timestamp)
	if info.Chat.Server == types.BroadcastServer || info.Chat == types.PSAJID {
		return chat.Inbound{}, nil
	}
	if history := event.Message.GetProtocolMessage().GetHistorySyncNotification(); history != nil && info.IsFromMe {
		s.start(func() error { return s.takeHistory(info.ID, history) })
		return chat.Inbound{}, nil
	}
	msg, chatTimer, err := s.read(event)
	if err != nil && !errors.Is(err, errNothingSaid) {
		s.logSkipped(info, err.Error())
	}
	if err != nil && chatTimer == nil {
		return chat.Inbound{}, nil
	}
	if err := s.setChat(&msg, chatTimer); err != nil {
		return chat.Inbound{}, fmt.Errorf("storing a chat's details: %w", err)
	}
	msg.Subject = s.groups.subject(info.Chat)
	if name := msg.Sender.Name; name != "" {
		// whatsmeow saves it too, but in the background, and this turn may want it.
		_, _, _ = s.people.contacts.PutPushName(s.ctx, userOf(msg.Sender).jid(), name)
	}
	return msg, nil
}

// read opens a sealed edit or a vote, and translates the message. One that makes this
// panic would do so at every redelivery, so it is skipped like any bad message.
func (s *session) read(event *events.Message) (msg chat.Inbound, chatTimer *timer, err error) {
	err = s.recovering(func() (err error) {
		if copied := event.SourceWebMsg; copied != nil {
			// whatsmeow presents an edit that the phone passes on as its original, which would count as a duplicate.
			event.Info.ID = copied.GetKey().GetID()
			event.UnwrapRaw()
		}
		if err := s.unsealEdit(event); err != nil {
			return err
		}
		if event.Message.GetPollUpdateMessage() != nil {
			msg, err = s.readVote(event)
			return err
		}
		album := s.albumOf(event)
		msg, chatTimer, err = s.translate(s.ctx, event)
		if msg.Peer.Kind == chat.Group && lacksNumber(msg) && s.groups.learnNumbers(event.Info.Chat) {
			msg, chatTimer, err = s.translate(s.ctx, event)
		}
		if msg.Deleted && msg.Peer.Kind == chat.Group {
			msg.Rank = s.groups.rankOf(event.Info.Chat, msg.Sender)
		}
		if msg.Attachments != nil {
			msg.Album = album
		}
		return err
	})
	return msg, chatTimer, err
}

// lacksNumber reports whether a message knows its sender, or someone whom it mentions or quotes, only by a LID.
func lacksNumber(msg chat.Inbound) bool {
	isLID := func(id string) bool { return parseUser(id).lid != "" }
	return isLID(msg.Sender.ID) || slices.ContainsFunc(msg.Mentions, isLID) || msg.Quote != nil && isLID(msg.Quote.Sender.ID) || hasLIDTag(msg.Text)
}

// unsealEdit turns an edit that is encrypted with its original's secret into a plain one.
func (s *session) unsealEdit(event *events.Message) (err error) {
	event.Message, err = unwrap(event.Message)
	sealed := event.Message.GetSecretEncryptedMessage()
	switch sealed.GetSecretEncType() {
	case waE2E.SecretEncryptedMessage_MESSAGE_EDIT, waE2E.SecretEncryptedMessage_EVENT_EDIT, waE2E.SecretEncryptedMessage_POLL_EDIT:
	default:
		return err
	}
	opened, err := s.client.DecryptSecretEncryptedMessage(s.ctx, event)
	if err == nil {
		opened, err = unwrap(opened)
	}
	if err != nil {
		return fmt.Errorf("it is an edit that cannot be opened: %w", err)
	}
	// Inside is a whole edit, or only the new wording. Either way the seal names the original.
	wording := cmp.Or(opened.GetProtocolMessage().GetEditedMessage(), opened)
	event.Message = s.client.BuildEdit(event.Info.Chat, sealed.GetTargetMessageKey().GetID(), wording)
	return nil
}

// setChat gives a message its chat's stable address, and keeps that chat's timer for replies.
func (s *session) setChat(msg *chat.Inbound, seen *timer) error {
	record, err := s.chatRecord(msg.Peer.ID)
	if err != nil {
		return err
	}
	msg.Origin.Chat = record.address
	changed := seen != nil && seen.seconds != record.timer.seconds
	if changed {
		record.timer = *seen
	}
	if changed || !record.stored && msg.Peer.Kind == chat.Direct {
		return s.db.saveChat(s.ctx, record)
	}
	return nil
}

// chatRecord keeps a direct chat under the id by which the person was first known. A
// number that turns up later must not make a redelivered message look new.
func (s *session) chatRecord(id string) (chatRecord, error) {
	if peer := parseUser(id); peer.id() != "" {
		peer = s.people.complete(s.ctx, peer)
		return s.db.chat(s.ctx, peer.jid().String(), peer.id())
	}
	return s.db.chat(s.ctx, id)
}
