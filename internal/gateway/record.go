package gateway

import (
	"cmp"
	"time"

	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/prompt"
	"pincer/internal/store"
)

// transcribe returns the transcript entry for a job's message.
func transcribe(cfg *config.Config, agent *config.Agent, job *store.Job) store.Message {
	msg := &job.Message
	return store.Message{
		Role: store.User, At: msg.Time, Channel: msg.Origin.Channel, Audience: job.Audience,
		Text:   prompt.WithMedia(msg.Text, msg.Attachments),
		Prompt: prompt.Writer{Channel: channelLabel(cfg, job), Zone: agent.Zone}.Message(msg, job.Context),
	}
}

// channelLabel is empty for a local turn.
func channelLabel(cfg *config.Config, job *store.Job) string {
	if platform := cfg.Catalog.Find(job.Message.Origin.Channel); platform != nil {
		return platform.Label
	}
	return ""
}

// record saves a session that job has touched, creating it if need be, and appends msgs.
func record(tx *store.Tx, session *store.Session, job store.Job, msgs ...store.Message) error {
	msg := &job.Message
	if job.RuntimeKey == job.SessionKey && msg.InGroup() {
		session.Kind, session.Subject = msg.Peer.Kind, cmp.Or(msg.Subject, session.Subject)
	}
	session.Kind = cmp.Or(session.Kind, chat.Direct)
	if !job.KeepsRoute {
		session.LastRoute = &msg.Origin
	}
	if err := tx.SaveSession(session, time.Now()); err != nil {
		return err
	}
	return tx.Append(session, msgs...)
}

// abandon takes jobs out of the queue unanswered, keeping their messages in the transcript.
func abandon(tx *store.Tx, cfg *config.Config, agent *config.Agent, session *store.Session, jobs []store.Job) error {
	for _, job := range jobs {
		waiting, err := tx.Dequeue(&job)
		if waiting && job.Command == "" {
			err = record(tx, session, job, transcribe(cfg, agent, &job))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
