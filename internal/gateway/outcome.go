package gateway

import (
	"cmp"
	"errors"
	"slices"
	"strings"

	"pincer/internal/agent"
	"pincer/internal/channel/markup"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/deliver"
	"pincer/internal/route"
	"pincer/internal/store"
)

// An outcome is how a job ended.
type outcome struct {
	text string
	// reply is text on its way to a chat. It is nil if nothing is to be sent.
	reply *store.Reply

	// continues is set if another job of the same message follows.
	continues bool

	// The rest is for whoever waits for a local turn.
	err       error
	answer    agent.Answer
	sessionID string
	delivered <-chan error
}

func (o *outcome) store(tx *store.Tx) error {
	if o.reply == nil {
		return nil
	}
	return tx.AddReply(o.reply)
}

// notice is the outcome of a job that the gateway answers in its own words.
func notice(cfg *config.Config, job *store.Job, text string) outcome {
	return outcome{text: text, reply: replyTo(cfg, job, text, markup.Literal)}
}

// speak is the outcome of a turn that a model has answered.
func (t *turn) speak(answer agent.Answer, footer string) outcome {
	cfg, job, speech := t.snap.Config, t.last(), answer.Speech()
	o := outcome{text: t.g.credentials.Redact(speech.Text), answer: answer}
	to, ok := destination(job)
	if o.text == "" || !ok {
		return o
	}
	account := cmp.Or(cfg.Account(to.Channel, to.Account), &config.Account{ReplyTo: "off"})
	prefix := account.ResponsePrefix
	if prefix == "" && job.FromSelf && !job.Message.InGroup() { // in a chat with oneself, replies need a label
		prefix = "[" + cmp.Or(t.agent.Name, "pincer") + "]"
	}
	o.reply = replyTo(cfg, job, prefixed(prefix, t.agent, answer.Model, t.thinking(), o.text)+footer, markup.Render)
	if o.reply != nil {
		o.reply.Quote, o.reply.QuoteAll = quoteFor(account, job, speech), account.ReplyTo == "all"
	}
	return o
}

// quoteFor returns the message that an answer replies to, or nil.
func quoteFor(account *config.Account, job *store.Job, speech agent.Speech) *chat.Quote {
	msg := &job.Message
	if msg.ID == "" || !speech.Quotes && account.ReplyTo == "off" {
		return nil
	}
	if i := slices.IndexFunc(job.Context, func(m chat.Inbound) bool { return m.ID != "" && m.ID == speech.QuoteID }); i >= 0 {
		msg = &job.Context[i]
	}
	return &chat.Quote{ID: msg.ID, Sender: msg.Sender, Text: msg.Text}
}

// destination is where a job's answer goes: back where it came from, unless it is local.
func destination(job *store.Job) (chat.Address, bool) {
	if job.Local {
		return *cmp.Or(job.DeliverTo, &chat.Address{}), job.DeliverTo != nil
	}
	return job.Message.Origin, true
}

func replyTo(cfg *config.Config, job *store.Job, text string, render func(string, markup.Format) []markup.Part) *store.Reply {
	to, ok := destination(job)
	if !ok {
		return nil
	}
	if parts := render(text, formatFor(cfg, to)); len(parts) > 0 {
		return deliver.NewReply(to, job.Event, parts)
	}
	return nil
}

func formatFor(cfg *config.Config, to chat.Address) markup.Format {
	if account := cfg.Account(to.Channel, to.Account); account != nil {
		return account.Format
	} else if platform := cfg.Catalog.Find(to.Channel); platform != nil {
		return platform.Format // the account may come back
	}
	return markup.Format{}
}

func prefixed(prefix string, a *config.Agent, m config.Model, thinking, text string) string {
	if prefix == "auto" && a.Name != "" {
		prefix = "[{identity.name}]"
	} else if prefix == "auto" || prefix == "" {
		return text
	}
	prefix = strings.NewReplacer(
		"{model}", m.ID, "{modelFull}", m.Ref(), "{provider}", m.Provider.ID,
		"{thinkingLevel}", cmp.Or(thinking, "off"), "{identity.name}", a.Name,
	).Replace(strings.TrimSpace(prefix))
	if strings.ContainsAny(text[:1], "#`>|-*1") {
		return prefix + "\n\n" + text // a block must start its own line
	}
	return prefix + " " + text
}

// conclude acts on the committed outcome of jobs.
func (g *Gateway) conclude(db *store.DB, jobs []store.Job, o outcome) {
	if last := &jobs[len(jobs)-1]; o.reply != nil {
		if !last.Local {
			g.loops.answered(&last.Message)
		}
		o.delivered = g.courier.Post(db, o.reply)
	}
	g.release(jobs, o)
}

// abort ends the turn, if any, that is working on jobs which have left the queue.
func (g *Gateway) abort(jobs []store.Job) {
	for i := range jobs {
		g.lanes.cancel(jobs[i].SessionKey, jobs[i].Message.Origin, errStopped)
		g.trail.Step(jobs[i].Event, "model", errStopped.Error(), "")
	}
	g.release(jobs, outcome{err: errStopped})
}

// release lets go whatever was waiting for jobs.
func (g *Gateway) release(jobs []store.Job, o outcome) {
	for i := range jobs {
		job := &jobs[i]
		if job.Before != "" {
			g.lanes.wake(job.Before)
		}
		if o.continues {
			continue
		}
		ended := Event{Kind: Ended, SessionKey: job.SessionKey, Run: job.Event, Text: o.text, Stopped: errors.Is(o.err, errStopped)}
		if o.err != nil && !ended.Stopped {
			ended.Failed, ended.Text = true, o.err.Error()
		}
		g.watchers.tell(ended)
		if asker, ok := g.askers.LoadAndDelete(job.Event); ok {
			asker.(func(outcome))(o)
		}
	}
}

// agentOf returns the agent that a session belongs to, or nil if it has left the config.
func agentOf(cfg *config.Config, sessionKey string) *config.Agent {
	id, _ := route.AgentOf(sessionKey)
	return cfg.Agents.Find(id)
}
