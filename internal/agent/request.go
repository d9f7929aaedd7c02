package agent

import (
	"cmp"
	"context"
	"slices"
	"time"

	"pincer/internal/agent/prompt"
	"pincer/internal/agent/tool"
	"pincer/internal/agent/tool/files"
	"pincer/internal/agent/workspace"
	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/model"
	"pincer/internal/store"
)

const lookupTimeout = 5 * time.Second

// prepare takes in the jobs that the turn has not yet seen, and works out what
// their senders may see and do.
func (t *Turn) prepare(ctx context.Context) {
	if t.prepared == len(t.Jobs) {
		return
	}
	t.equip(ctx)
	if t.view.Private && !t.view.Light && t.prepared == 0 && t.Session.Model == "" && !t.Jobs[0].Recorded {
		if notes := t.rt.workspaces.Notes(t.Agent, time.Now().In(t.Agent.Zone)); notes != "" {
			t.add(store.Message{Role: store.Briefing, Text: notes})
		}
	}
	jobs := slices.Clone(t.Jobs[t.prepared:])
	if first := &jobs[0]; t.prepared == 0 && t.Session.Model == "" && !first.Recorded && first.Message.Quote == nil {
		first.Message.Quote = t.threadStart(ctx, first.Message)
	}
	t.addCalledSkills(jobs)
	for _, question := range t.questions(ctx, jobs) {
		t.add(question)
		t.spoken().Answered = false
	}
	t.prepared = len(t.Jobs)
}

// equip settles the tools and the system prompt of the newest job.
func (t *Turn) equip(ctx context.Context) {
	job := t.Last()
	t.caller = t.newCaller()
	t.tools = t.rt.toolsFor(ctx, t.caller)
	t.caller.Tools = toolNames(t.tools)
	view := workspace.View{Private: job.Trust() > chat.Guest, CanRead: slices.ContainsFunc(t.tools, func(x tool.Tool) bool { return x.Files == tool.Reads })}
	view.Light, view.Public = job.Light, slices.Contains(t.caller.Tools, files.PublicName)
	if view.Private {
		t.rt.seed(t.Agent)
	}
	if t.prepared == 0 {
		t.intro = t.groupIntro(ctx)
	}
	if t.prepared == 0 || view != t.view {
		t.readInstructions(view)
		t.readNotes()
	}
	t.system = t.systemPrompt(t.instructions.first)
}

func (t *Turn) newCaller() *tool.Caller {
	job := t.Last()
	caller := &tool.Caller{
		Config: t.Config.Config, Agent: t.Agent, Trust: job.Trust(), SessionKey: job.SessionKey, RuntimeKey: job.RuntimeKey, DB: t.DB, Turn: t,
		Convert: t.convert, Extract: t.extract, Task: job.Task, Limits: job.Limits, Job: job, GuestChat: t.guestChat(),
		Speak: func(ctx context.Context, text string) (*chat.File, bool, error) {
			return t.voiceNote(ctx, text, nil, nil)
		},
	}
	if job.Audience.OnPage {
		caller.Show = t.show
	}
	for _, ref := range t.call().Models {
		if m, err := t.Config.Models.Find(ref); err == nil {
			caller.Models = append(caller.Models, m.Ref())
		}
	}
	for i := range t.Jobs {
		caller.Messages = append(caller.Messages, t.Jobs[i].OnBehalfOf())
	}
	return caller
}

func (t *Turn) systemPrompt(workspace string) string {
	job := t.Last()
	return prompt.System{
		Agent: t.Agent, Workspace: workspace, Intro: t.intro,
		AlwaysOn: !t.Session.NeedsMention(job.RequireMention), Instructions: job.Instructions,
		Audience: job.Audience, Trust: job.Trust(), Tools: t.caller.Tools, Speech: t.speechMode(),
	}.String()
}

// groupIntro describes the turn's group, asking the platform only if the session has no description of it.
func (t *Turn) groupIntro(ctx context.Context) string {
	msg := &t.Last().Message
	if !msg.InGroup() {
		return ""
	} else if t.Session.IntroChat == store.ChatKey(msg) {
		return t.Session.Intro
	}
	var info chat.GroupInfo
	if informer, ok := t.rt.Connections.Adapter(msg.Origin).(channel.GroupInformer); ok {
		ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
		defer cancel()
		var err error
		info, err = informer.GroupInfo(ctx, msg.Origin)
		if err != nil {
			t.rt.Log.Warn("a group's details are not available", "session", t.Session.Key, "error", err)
			t.introPending = channel.Classify(err).Kind == channel.Offline
		}
	}
	info.Subject = cmp.Or(info.Subject, msg.Subject)
	msg.Subject = cmp.Or(msg.Subject, info.Subject) // for the session's title, where messages do not carry it
	platform := platformOf(t.Config.Config, t.Last())
	return prompt.GroupIntro(platform.Label, info, platform.GroupHint)
}

// threadStart returns the message that began a thread, for the thread's first turn.
func (t *Turn) threadStart(ctx context.Context, msg chat.Inbound) *chat.Quote {
	reader, ok := t.rt.Connections.Adapter(msg.Origin).(channel.ThreadReader)
	account := t.Config.AccountAt(msg.Origin)
	if !ok || account == nil || account.HideUnlistedQuotes {
		return nil
	}
	ctx, cancel := context.WithTimeout(ctx, lookupTimeout)
	defer cancel()
	start, err := reader.ThreadStart(ctx, msg)
	if err != nil {
		t.rt.Log.Warn("the start of a thread is not available", "session", t.Session.Key, "error", err)
	}
	return start
}

// ask makes one call to the model. It compacts a history that has grown too
// long, and makes the request smaller in other ways if that is refused.
func (t *Turn) ask(ctx context.Context, progress func(Stage, string)) (answer Answer, err error) {
	if t.past, err = t.fittingHistory(ctx); err != nil {
		return Answer{}, err
	}
	t.setApart()
	if t.overtaken() {
		t.add(t.withQuestions(store.Message{Role: store.Briefing, Text: resumeNote}, t.Jobs))
	}
	t.resuming = false
	call := t.conversationCall(ctx, progress)
	for keep := Size(t.past) / 4; ; keep = 0 {
		answer, err = t.rt.runner.Answer(ctx, call)
		if err == nil {
			return answer, nil
		}
		older := Older(t.past, keep)
		if !Overflowed(err) || len(older) == 0 {
			return t.recoverFrom(ctx, call, err)
		}
		if failed := t.compactOlder(ctx, older); t.worthWaiting(failed) {
			return answer, failed
		} else if failed != nil {
			return t.recoverFrom(ctx, call, err)
		}
		if t.past, err = t.history(); err != nil {
			return answer, err
		}
	}
}

// conversationCall returns the call that puts the turn's conversation to its models.
func (t *Turn) conversationCall(ctx context.Context, progress func(Stage, string)) Call {
	call := t.call()
	call.Progress = progress
	call.Request = func() (model.Request, error) { return t.request(ctx) }
	return call
}

func (t *Turn) request(ctx context.Context) (model.Request, error) {
	t.attempts++
	if t.attempts > 1 && !t.recovering && t.followUp == nil {
		joining, err := t.Queue.Steering(&t.Work)
		if err != nil {
			return model.Request{}, err
		}
		t.Jobs = append(t.Jobs, joining...)
		t.prepare(ctx)
	}
	past := withChanges(withChanges(t.past, t.instructions.notes.shown), t.instructions.changes)
	transcript := append(past, t.unsaved...) //nolint:gocritic // each attempt writes the same spare room anew
	if t.trial != nil {
		transcript = append(transcript, *t.trial)
	}
	if slices.ContainsFunc(transcript[len(past):], func(m store.Message) bool { return m.Aside != nil }) {
		transcript = withoutSetAside(slices.Clone(transcript))
	}
	transcript = append(transcript, t.followUp...)
	return model.Request{
		System: t.system, Thinking: t.thinking(), Tools: t.offered(), Messages: Conversation(transcript, t.recentImages(ctx, transcript)),
		ThinkingIsDefault: t.thinkingIsDefault(),
	}, nil
}

// offered returns the turn's tools as a model is shown them.
func (t *Turn) offered() []model.Tool {
	tools := make([]model.Tool, len(t.tools))
	for i := range t.tools {
		tools[i] = t.tools[i].Tool
	}
	return tools
}

func toolNames(tools []tool.Tool) []string {
	names := make([]string, len(tools))
	for i := range tools {
		names[i] = tools[i].Name
	}
	return names
}
