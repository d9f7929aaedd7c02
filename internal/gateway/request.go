package gateway

import (
	"cmp"
	"context"
	"slices"
	"time"

	"pincer/internal/agent"
	"pincer/internal/agent/prompt"
	"pincer/internal/agent/tool"
	"pincer/internal/agent/workspace"
	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/model"
	"pincer/internal/store"
)

const lookupTimeout = 5 * time.Second

// prepare takes in the jobs that the turn has not yet seen, and works out what
// their senders may see and do.
func (t *turn) prepare(ctx context.Context) {
	if t.prepared == len(t.jobs) {
		return
	}
	job := t.last()
	t.caller = &tool.Caller{
		Config: t.snap.Config, Agent: t.agent, Trust: job.Trust, SessionKey: job.SessionKey, RuntimeKey: job.RuntimeKey,
	}
	for _, ref := range t.call().Models {
		if m, err := t.snap.Models.Find(ref); err == nil {
			t.caller.Models = append(t.caller.Models, m.Ref())
		}
	}
	if to, ok := destination(job); ok {
		t.caller.ReplyTo = &to
	}
	for i := range t.jobs {
		t.caller.Messages = append(t.caller.Messages, t.jobs[i].OnBehalfOf())
	}
	t.tools = t.g.toolsFor(ctx, t.snap, t.caller)
	view := workspace.View{Private: job.Trust > chat.Guest, CanRead: slices.ContainsFunc(t.tools, func(x tool.Tool) bool { return x.Name == "read" })}
	if view.Private {
		t.g.seed(t.agent)
	}
	if t.prepared == 0 {
		t.intro = t.groupIntro(ctx)
	}
	t.system = prompt.System{
		Agent: t.agent, Workspace: t.g.workspaces.Prompt(t.agent, view), Intro: t.intro,
		AlwaysOn: !t.session.NeedsMention(job.RequireMention), Instructions: job.Instructions,
	}.String()

	if view.Private && t.prepared == 0 && t.session.Model == "" && !t.jobs[0].Recorded {
		if notes := t.g.workspaces.Notes(t.agent, time.Now().In(t.agent.Zone)); notes != "" {
			t.add(store.Message{Role: store.Briefing, Text: notes})
		}
	}
	for ; t.prepared < len(t.jobs); t.prepared++ {
		if job := t.jobs[t.prepared]; !job.Recorded {
			if t.prepared == 0 && t.session.Model == "" && job.Message.Quote == nil {
				job.Message.Quote = t.threadStart(ctx, job.Message)
			}
			images := t.readAttachments(ctx, &job)
			question := transcribe(t.snap.Config, t.agent, &job)
			if len(images) > 0 {
				question.Images, question.From = images, job.Message.Origin
			}
			t.add(question)
		}
	}
}

// groupIntro describes the turn's group, asking the platform only if the session has no description of it.
func (t *turn) groupIntro(ctx context.Context) string {
	msg := &t.last().Message
	if !msg.InGroup() {
		return ""
	} else if t.session.IntroChat == store.ChatKey(msg) {
		return t.session.Intro
	}
	var info chat.GroupInfo
	if informer, ok := t.g.adapter(msg.Origin).(channel.GroupInformer); ok {
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		var err error
		if info, err = informer.GroupInfo(ctx, msg.Origin); err != nil {
			t.g.log.Warn("a group's details are not available", "session", t.session.Key, "error", err)
			t.introPending = channel.Classify(err).Kind == channel.Offline
		}
	}
	info.Subject = cmp.Or(info.Subject, msg.Subject)
	platform := platformOf(t.snap.Config, t.last())
	return prompt.GroupIntro(platform.Label, info, platform.GroupHint)
}

// threadStart returns the message that began a thread, for the thread's first turn.
func (t *turn) threadStart(ctx context.Context, msg chat.Inbound) *chat.Quote {
	reader, ok := t.g.adapter(msg.Origin).(channel.ThreadReader)
	account := t.snap.Account(msg.Origin.Channel, msg.Origin.Account)
	if !ok || account == nil || account.HideUnlistedQuotes {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	start, err := reader.ThreadStart(ctx, msg)
	if err != nil {
		t.g.log.Warn("the start of a thread is not available", "session", t.session.Key, "error", err)
	}
	return start
}

// adapter returns an account's adapter, for reading from its platform, or nil.
func (g *Gateway) adapter(at chat.Address) channel.Adapter {
	if l := g.links.Find(at.Channel, at.Account); l != nil {
		return l.Adapter
	}
	return nil
}

// ask makes one call to the model, first compacting a history that has grown
// too long, and again if the model finds it so.
func (t *turn) ask(ctx context.Context, progress func(agent.Stage, string)) (agent.Answer, error) {
	history, err := t.fittingHistory(ctx)
	if err != nil {
		return agent.Answer{}, err
	}
	call := t.call()
	call.Progress = progress
	call.Request = func() (model.Request, error) { return t.request(ctx, history) }
	for keep := agent.Size(history) / 4; ; keep = 0 {
		answer, err := t.g.runner.Answer(ctx, call)
		if !agent.Overflowed(err) {
			return answer, err
		}
		older := agent.Older(history, keep)
		if len(older) == 0 || !t.compactOlder(ctx, older) {
			return answer, err
		}
		if history, err = t.history(); err != nil {
			return answer, err
		}
	}
}

func (t *turn) request(ctx context.Context, history []store.Message) (model.Request, error) {
	if t.attempts++; t.attempts > 1 && t.queue.Mode == config.Steer {
		if err := t.steer(); err != nil {
			return model.Request{}, err
		}
		t.prepare(ctx)
	}
	transcript := append(history, t.unsaved...) //nolint:gocritic // each attempt writes the same spare room anew
	req := model.Request{
		System: t.system, Thinking: t.thinking(), Tools: make([]model.Tool, len(t.tools)),
		Messages: agent.Conversation(transcript, t.recentImages(ctx, transcript)),
	}
	for i := range t.tools {
		req.Tools[i] = t.tools[i].Tool
	}
	return req, nil
}

// steer adds the messages that have come from the same chat since the turn began.
func (t *turn) steer() error {
	later := turn{g: t.g, snap: t.snap, agent: t.agent}
	err := later.load(t.session.Key)
	if len(later.jobs) > len(t.jobs) && later.jobs[0].Event == t.jobs[0].Event {
		t.jobs = append(t.jobs, later.jobs[len(t.jobs):]...)
	}
	return err
}
