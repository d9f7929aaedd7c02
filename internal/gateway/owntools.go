package gateway

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"path/filepath"
	"time"

	"pincer/internal/agent/media"
	"pincer/internal/agent/tool"
	"pincer/internal/agent/tool/files"
	"pincer/internal/agent/tool/policy"
	"pincer/internal/channel/markup"
	"pincer/internal/chat"
	"pincer/internal/deliver"
	"pincer/internal/intake/command"
	"pincer/internal/route"
	"pincer/internal/store"
)

type messageArgs struct {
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

func (g *Gateway) messageTool() tool.Tool {
	return tool.New("message",
		"Send a message or file now. Your final answer is sent anyway, so use this only for files, progress or another chat; answer NO_REPLY if nothing is left to say.",
		`{"type": "object", "properties": {
			"message": {"type": "string"},
			"media": {"type": "string", "description": "path of a file to attach"},
			"channel": {"type": "string"},
			"target": {"type": "string", "description": "chat id; omit for this chat"}}}`,
		g.sendForAgent)
}

func (g *Gateway) sendForAgent(ctx context.Context, caller *tool.Caller, args messageArgs) (string, error) {
	if args.Action != "" && args.Action != "send" {
		return "", errors.New(`the only action is "send"`)
	}
	to, err := g.agentDestination(caller, args)
	if err != nil {
		return "", err
	}
	if account := caller.Config.Account(to.Channel, to.Account); account == nil || !account.AgentsSend {
		return "", errors.New("this tool is switched off for that account; put it in your answer instead")
	}
	reply := deliver.NewReply(to, "", markup.Render(g.credentials.Redact(args.Message), formatFor(caller.Config, to)))
	if path := cmp.Or(args.Media, args.FilePath); path != "" {
		limit, err := fileLimit(caller.Config, to)
		if err != nil {
			return "", err
		} else if !policy.Allows(caller, "read") {
			return "", errors.New("files cannot be sent from this chat")
		}
		data, err := files.ReadFile(caller, path, limit)
		if err != nil {
			return "", err
		}
		reply.File = media.NewFile(filepath.Base(path), data)
	}
	if reply.Len() == 0 {
		return "", errors.New("give a message or media")
	}
	receipt, err := g.post(ctx, reply)
	if err == nil && receipt.State != Failed && caller.ReplyTo != nil && to == *caller.ReplyTo {
		caller.Spoke = true
	}
	switch {
	case err != nil:
		g.log.Error("an agent's message could not be stored", "error", err)
		return "", errors.New("the message could not be queued")
	case receipt.State == Failed:
		return "", errors.New("the platform refused it: " + receipt.Error)
	case receipt.State == Queued:
		return "Queued. It will be delivered; do not send it again.", nil
	}
	return "Sent.", nil
}

// agentDestination is the turn's own chat, unless a caller who may do so names another.
func (g *Gateway) agentDestination(caller *tool.Caller, args messageArgs) (chat.Address, error) {
	here := caller.ReplyTo
	named := route.Destination{Channel: args.Channel, Account: args.AccountID, Target: string(cmp.Or(args.Target, args.To)), Thread: string(args.ThreadID), Last: here, Agent: caller.Agent}
	if here != nil && named.Account == "" && cmp.Or(named.Channel, here.Channel) == here.Channel && named.Target == here.Chat {
		named.Target = ""
	}
	to, err := g.current.Load().router.Resolve(named)
	if (err != nil || here == nil || to != *here) && !policy.MaySendElsewhere(caller) {
		return chat.Address{}, errors.New("from this chat you can write only to this chat; leave out channel and target")
	}
	return to, err
}

func (g *Gateway) statusTool() tool.Tool {
	return tool.New("session_status", "Get the current time, and this session's model, settings and usage.", `{"type": "object", "properties": {}}`,
		func(_ context.Context, caller *tool.Caller, _ struct{}) (text string, err error) {
			err = g.agents.find(caller.Agent).Read(func(tx *store.Tx) error {
				session, err := tx.Session(caller.SessionKey)
				if err != nil {
					return err
				}
				jobs, err := tx.Jobs(caller.SessionKey, 1)
				if len(jobs) > 0 {
					text = command.Find("status").Run(&command.Call{Config: caller.Config, Agent: caller.Agent, Job: &jobs[0], Session: session})
				}
				return err
			})
			if err != nil {
				return "", errors.New("the status could not be read")
			}
			return fmt.Sprintf("Time: %s\n%s", time.Now().In(caller.Agent.Zone).Format("Monday 2006-01-02 15:04:05 MST (-07:00)"), text), nil
		})
}
