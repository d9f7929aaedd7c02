package gateway

import (
	"cmp"
	"time"

	"pincer/internal/agent/prompt"
	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/config"
	"pincer/internal/store"
)

// transcribe returns the transcript entry for a job's message.
func transcribe(cfg *config.Config, agent *config.Agent, job *store.Job) store.Message {
	msg := &job.Message
	return store.Message{
		Role: store.User, At: msg.Time, Channel: msg.Origin.Channel, Audience: job.Audience, Details: store.Details{Private: isPrivate(job), Speaker: msg.Speaker()},
		Text:   prompt.WithMedia(msg.Text, msg.Attachments),
		Prompt: prompt.Writer{Channel: platformOf(cfg, job).Label, Zone: agent.Zone}.Message(msg, job.Context),
	}
}

// isPrivate reports whether a job is a trusted one that no chat has seen.
func isPrivate(job *store.Job) bool {
	return job.Local && job.Trust > chat.Guest && (job.DeliverTo == nil || job.Scheduled)
}

// platformOf gives a local job a platform with no name.
func platformOf(cfg *config.Config, job *store.Job) *channel.Descriptor {
	return cmp.Or(cfg.Catalog.Find(job.Message.Origin.Channel), &noPlatform)
}

var noPlatform channel.Descriptor

// record saves a session that job has touched, creating it if need be, and appends msgs.
func record(tx *store.Tx, session *store.Session, job store.Job, msgs ...store.Message) error {
	msg := &job.Message
	if job.RuntimeKey == job.SessionKey && msg.InGroup() {
		session.Kind, session.Subject = msg.Peer.Kind, cmp.Or(msg.Subject, session.Subject)
	}
	session.Kind, session.Shared = cmp.Or(session.Kind, chat.Direct), session.Shared || job.Trust == chat.Guest
	if !job.KeepsRoute {
		session.LastRoute = &msg.Origin
	}
	if !job.Scheduled && len(msgs) > 0 {
		session.ActiveAt = job.Received
	}
	if job.Trust == chat.Owner && !job.Local {
		if err := tx.NoteOwnerChat(msg); err != nil {
			return err
		}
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
		if waiting && job.Command == "" && !job.Recorded {
			err = record(tx, session, job, transcribe(cfg, agent, &job))
		}
		if err != nil {
			return err
		}
	}
	return nil
}
