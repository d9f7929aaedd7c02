package store

import (
	"database/sql"
	"encoding/json"

	"pincer/internal/chat"
)

// The states of a job. A running job stays ready on disk, so that it runs again
// after a crash, and a job that has ended has no row.
const (
	ready   = "ready"
	waiting = "waiting"
)

func (j *Job) state() string {
	if j.Wait.IsZero() {
		return ready
	}
	return waiting
}

// Enqueue adds a job to the end of its session's queue. Only the queue may call it.
func (tx *Tx) Enqueue(job *Job) (err error) {
	job.id, err = tx.insert(`INSERT INTO inbox (session_key, event, chat, state, body) VALUES (?, ?, ?, ?, ?)`,
		job, job.SessionKey, job.Event, job.Message.Origin.Key(), job.state())
	return err
}

// Jobs returns the first jobs in a session's queue, or all of them if limit is negative.
func (tx *Tx) Jobs(key chat.SessionKey, limit int) ([]Job, error) {
	return collect(tx, scanJob, `SELECT id, session_key, event, draft, body FROM inbox WHERE session_key = ? ORDER BY id LIMIT ?`, key, limit)
}

// RecordedJobs returns those of a session's jobs whose message is already in the transcript.
func (tx *Tx) RecordedJobs(key chat.SessionKey) ([]Job, error) {
	return collect(tx, scanJob, `SELECT id, session_key, event, draft, body FROM inbox WHERE session_key = ? AND body ->> 'recorded'`, key)
}

// FirstJobFrom returns a chat's oldest job in a session, or nil.
func (tx *Tx) FirstJobFrom(key chat.SessionKey, from chat.Address) (*Job, error) {
	return tx.firstJob(`session_key = ? AND chat = ?`, key, from.Key())
}

// firstJob returns the oldest job that meets a condition, or nil.
func (tx *Tx) firstJob(condition string, args ...any) (*Job, error) {
	jobs, err := collect(tx, scanJob, `SELECT id, session_key, event, draft, body FROM inbox WHERE `+condition+` ORDER BY id LIMIT 1`, args...)
	if len(jobs) == 0 {
		return nil, err
	}
	return &jobs[0], err
}

func scanJob(rows *sql.Rows, job *Job) error {
	return rows.Scan(&job.id, &job.SessionKey, &job.Event, &job.Draft, jsonColumn{job})
}

// JobsFrom returns the queued jobs that have one of some sources, in all sessions, oldest first.
func (tx *Tx) JobsFrom(sources ...Source) ([]Job, error) {
	return collect(tx, func(rows *sql.Rows, job *Job) error {
		return rows.Scan(&job.id, &job.SessionKey, &job.Event, jsonColumn{job})
	}, `SELECT id, session_key, event, body FROM inbox WHERE body ->> 'source' IN (SELECT value FROM json_each(?)) ORDER BY id`, jsonList(sources))
}

// NextJobs returns up to limit jobs that are next in a session's queue, all from
// one chat. A waiting job holds back the rest of its chat. held has up to limit waiting jobs of each chat.
func (tx *Tx) NextJobs(key chat.SessionKey, limit int) (next, held []Job, err error) {
	var nextChat string
	heldIn := map[string]int{}
	_, err = collect(tx, func(rows *sql.Rows, _ *struct{}) error {
		job := Job{SessionKey: key}
		var from, state string
		var body sql.RawBytes
		err := rows.Scan(&job.id, &job.Event, &job.Draft, &from, &state, &body)
		switch {
		case err != nil || heldIn[from] == limit || heldIn[from] > 0 && state == ready:
			return err
		case len(next) == limit || len(next) > 0 && from != nextChat:
			return errEnough
		}
		err = json.Unmarshal(body, &job)
		if state == waiting {
			held = append(held, job)
			heldIn[from]++
		} else {
			next, nextChat = append(next, job), from
		}
		return err
	}, `SELECT id, event, draft, chat, state, body FROM inbox WHERE session_key = ? ORDER BY id`, key)
	return next, held, err
}

// UpdateJob saves changes to a job and reports whether it was still queued.
func (tx *Tx) UpdateJob(job *Job) (bool, error) {
	body, err := json.Marshal(job)
	if err != nil {
		return false, err
	}
	return tx.changed(`UPDATE inbox SET state = ?, body = ? WHERE id = ? AND event = ?`, job.state(), string(body), job.id, job.Event)
}

// NoteDraft records a job's draft, so that after a restart its answer replaces that message.
func (tx *Tx) NoteDraft(job *Job, id string) error {
	return tx.exec(`UPDATE inbox SET draft = ? WHERE id = ? AND event = ?`, id, job.id, job.Event)
}

// Dequeue removes a job and reports whether it was still queued.
func (tx *Tx) Dequeue(job *Job) (bool, error) {
	// Row ids are used again, so the id alone could name a later job.
	return tx.changed(`DELETE FROM inbox WHERE id = ? AND event = ?`, job.id, job.Event)
}

// Queued reports whether a job has yet to end.
func (tx *Tx) Queued(job JobRef) (bool, error) {
	return first[bool](tx, `SELECT 1 FROM inbox WHERE session_key = ? AND event = ? LIMIT 1`, job.Session, job.Event)
}

// LastQueued returns the event of a chat's newest job in a session, or "".
func (tx *Tx) LastQueued(key chat.SessionKey, from chat.Address) (string, error) {
	return first[string](tx, `SELECT event FROM inbox WHERE session_key = ? AND chat = ? ORDER BY id DESC LIMIT 1`, key, from.Key())
}

// LatestJobs returns at most limit of a sender's jobs among the last reach of a chat, newest first.
func (tx *Tx) LatestJobs(key chat.SessionKey, from *chat.Inbound, reach, limit int) ([]Job, error) {
	return collect(tx, func(rows *sql.Rows, job *Job) error { return rows.Scan(&job.Event, jsonColumn{job}) },
		`SELECT event, body FROM inbox WHERE id IN (SELECT id FROM inbox WHERE session_key = ? AND chat = ? ORDER BY id DESC LIMIT ?)
		AND body ->> '$.message.sender.id' = ? ORDER BY id DESC LIMIT ?`, key, from.Origin.Key(), reach, from.Sender.ID, limit)
}

// A QueuedChat says that a session has jobs from a chat.
type QueuedChat struct {
	Session chat.SessionKey
	// Chat is the Key of the chat's address.
	Chat string
}

// QueuedChats lists where jobs are queued, longest waiting first.
func (tx *Tx) QueuedChats() ([]QueuedChat, error) {
	return collect(tx, func(rows *sql.Rows, b *QueuedChat) error { return rows.Scan(&b.Session, &b.Chat) },
		`SELECT session_key, chat FROM inbox GROUP BY session_key, chat ORDER BY min(id)`)
}

// UpdateWait is UpdateJob for Wait, Outage, Spoken and Restarts alone. It keeps any edit or deletion that has reached the job's context meanwhile.
func (tx *Tx) UpdateWait(job *Job) (bool, error) {
	patch, err := json.Marshal(struct {
		Wait     Wait   `json:"wait,omitzero"`
		Outage   Outage `json:"outage,omitzero"`
		Spoken   Spoken `json:"spoken,omitzero"`
		Restarts int    `json:"restarts"`
	}{job.Wait, job.Outage, job.Spoken, job.Restarts})
	if err != nil {
		return false, err
	}
	return tx.changed(`UPDATE inbox SET state = ?, body = json_patch(body, ?) WHERE id = ? AND event = ?`, job.state(), string(patch), job.id, job.Event)
}

// ForgetRestarts sets a job's Restarts to zero.
func (tx *Tx) ForgetRestarts(job *Job) error {
	return tx.exec(`UPDATE inbox SET body = json_remove(body, '$.restarts') WHERE id = ? AND event = ?`, job.id, job.Event)
}

// Job returns a job that is queued, or nil.
func (tx *Tx) Job(ref JobRef) (*Job, error) {
	return tx.firstJob(`session_key = ? AND event = ?`, ref.Session, ref.Event)
}

// Advancing is Queued, except for a job whose chat has been put off to a later time, as in an outage.
func (tx *Tx) Advancing(job JobRef) (bool, error) {
	return first[bool](tx, `SELECT 1 FROM inbox AS job WHERE session_key = ?1 AND event = ?2 AND NOT EXISTS (
		SELECT 1 FROM inbox WHERE session_key = ?1 AND chat = job.chat AND state = ?3 AND body -> '$.wait.until' IS NOT NULL) LIMIT 1`, job.Session, job.Event, waiting)
}
