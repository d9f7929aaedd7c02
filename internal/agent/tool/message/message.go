// Package message is the tool with which a model sends a message or a file in the middle of a turn.
package message

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"path/filepath"
	"strings"

	"pincer/internal/agent/media"
	"pincer/internal/agent/tool"
	"pincer/internal/agent/tool/files"
	"pincer/internal/agent/tool/policy"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/deliver"
	"pincer/internal/route"
)

type arguments struct {
	Action, Message, Media string
	Target, To, ThreadID   anyID
	Channel                string
	AccountID, FilePath    string
}

// An anyID is an id that a model may write as a string or as a number.
type anyID string

func (id *anyID) UnmarshalJSON(data []byte) error {
	var number json.Number
	if data[0] != '"' && json.Unmarshal(data, &number) == nil {
		*id = anyID(number)
		return nil
	}
	return json.Unmarshal(data, (*string)(id))
}

// Tool returns the message tool. admitted reports whether a chat has ever been let in.
func Tool(outbox *deliver.Outbox, admitted func(chat.Address) (bool, error)) tool.Tool {
	return tool.New("message",
		"Send a message or file now. Your final answer is sent anyway, so use this only for files, progress or another chat; answer NO_REPLY if nothing is left to say.",
		`{"type": "object", "properties": {
			"message": {"type": "string"},
			"media": {"type": "string", "description": "path of a file to attach"},
			"channel": {"type": "string"},
			"target": {"type": "string", "description": "chat id; omit for this chat"}}}`,
		sender{outbox, admitted}.send,
	).With(tool.Traits{Aliases: []string{"group:messaging"}, Profiles: []string{config.MessagingProfile}, Guests: true})
}

type sender struct {
	*deliver.Outbox
	admitted func(chat.Address) (bool, error)
}

func (s sender) send(ctx context.Context, caller *tool.Caller, args arguments) (string, error) {
	if args.Action != "" && args.Action != "send" {
		return "", errors.New(`the only action is "send"`)
	}
	to, err := s.destination(caller, args)
	if err != nil {
		return "", err
	}
	if account := caller.Config.Account(to.Channel, to.Account); account == nil || !account.AgentsSend {
		return "", errors.New("this tool is switched off for that account; put it in your answer instead")
	}
	m := deliver.Message{Audience: caller.Job.Audience, From: caller.Job.Ref(), Text: args.Message, NoPreview: caller.Turn.MayLeak(args.Message)}
	here := to == m.Audience.To
	if strings.Contains(strings.ToLower(args.Message), "/approve") && !here {
		// Sent from an owner's own number, it would arrive at another account as that owner's answer.
		return "", errors.New("a message to another chat cannot hold /approve")
	}
	if path := cmp.Or(args.Media, args.FilePath); path != "" {
		m.File, err = attach(caller, to, path)
		if err != nil {
			return "", err
		}
		m.FilePath = files.Abs(caller, path)
	}
	if !here {
		m.Audience, err = s.checkElsewhere(ctx, caller, to, m)
		if err != nil {
			return "", err
		}
	}
	receipt, err := s.Send(ctx, caller.DB, m)
	_, muted := errors.AsType[*deliver.MutedError](err)
	switch {
	case errors.Is(err, deliver.ErrEmpty):
		return "", errors.New("give a message or media")
	case muted, errors.Is(err, deliver.ErrPrivateFile):
		return "", err
	case err != nil:
		s.Log.Error("an agent's message could not be stored", "error", err)
		return "", errors.New("the message could not be queued")
	case receipt.State == deliver.Failed:
		return "", errors.New("the platform refused it: " + receipt.Error)
	}
	if here {
		caller.Said = append(caller.Said, args.Message)
	}
	if receipt.State == deliver.Queued {
		return "Queued. It will be delivered; do not send it again.", nil
	}
	return "Sent.", nil
}

func attach(caller *tool.Caller, to chat.Address, path string) (*chat.File, error) {
	limit, err := deliver.FileLimit(caller.Config, to)
	if err != nil {
		return nil, err
	}
	data, err := files.ReadFile(caller, path, limit)
	if err != nil {
		return nil, err
	}
	return media.NewFile(filepath.Base(path), data), nil
}

// destination is the turn's own chat, unless a caller who may do so names another.
func (s sender) destination(caller *tool.Caller, args arguments) (chat.Address, error) {
	here := caller.Job.Audience.To
	named := route.Destination{Channel: args.Channel, Account: args.AccountID, Target: string(cmp.Or(args.Target, args.To)), Thread: string(args.ThreadID), Last: &here, Agent: caller.Agent}
	if named.Account == "" && cmp.Or(named.Channel, here.Channel) == here.Channel && named.Target == here.Chat {
		named.Target = ""
	}
	to, err := s.Config().Router.Resolve(named)
	if (err != nil || to != here) && !policy.MaySendElsewhere(caller) {
		return chat.Address{}, errors.New("from this chat you can write only to this chat; leave out channel and target")
	}
	return to, err
}
