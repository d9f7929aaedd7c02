package store

import (
	"cmp"
	"context"
	"database/sql"
	"encoding/json"
	"time"

	"pincer/internal/chat"
)

// A Job is a message that waits for its turn, with what admission decided about it.
type Job struct {
	id int64
	// Event identifies the message across redeliveries, agents and restarts.
	Event      string `json:"-"`
	SessionKey string `json:"-"`
	// Draft is the id of the message that shows the answer so far.
	Draft string `json:"-"`

	Message  chat.Inbound `json:"message"`
	Received time.Time    `json:"received"`
	// Context is what was said in the chat since the agent's last turn there.
	Context []chat.Inbound `json:"context,omitempty"`
	// Command, if set, is run instead of a turn, with Message.Text as its argument.
	Command string `json:"command,omitempty"`

	Owner      bool       `json:"owner,omitempty"`
	Trust      chat.Trust `json:"trust,omitempty"`
	RuntimeKey string     `json:"runtimeKey,omitempty"`
	Audience   string     `json:"audience,omitempty"`
	KeepsRoute bool       `json:"keepsRoute,omitempty"`
	// Unaddressed marks a group message that runs only because the agent is always on.
	Unaddressed bool `json:"unaddressed,omitempty"`
	// RequireMention is the group's configured activation.
	RequireMention bool   `json:"requireMention,omitempty"`
	Instructions   string `json:"instructions,omitempty"`
	// Override holds for this turn only.
	Override Settings `json:"override,omitzero"`
	// Timeout, if set, takes the place of the agent's.
	Timeout time.Duration `json:"timeout,omitempty"`

	// FromSelf marks a message that was typed on the account's own phone.
	FromSelf bool `json:"fromSelf,omitempty"`

	// Local marks a job that no platform sent. Its answer goes to DeliverTo, if anywhere.
	Local     bool          `json:"local,omitempty"`
	DeliverTo *chat.Address `json:"deliverTo,omitempty"`
	// Scheduled marks a job that the clock started, which a Heartbeat is too.
	Scheduled bool `json:"scheduled,omitempty"`
	Heartbeat bool `json:"heartbeat,omitempty"`
	// Asker is whoever scheduled the job from a chat. It runs with their rights and on their budget.
	Asker *chat.Inbound `json:"asker,omitempty"`
	// IfFailed is what DeliverTo is told if the turn fails.
	IfFailed string `json:"ifFailed,omitempty"`
	// Fresh starts the session's transcript anew.
	Fresh bool `json:"fresh,omitempty"`

	// Recorded is set once the message is in the transcript, and Steps counts
	// the rounds of tool calls since. A restart goes on from there.
	Recorded bool `json:"recorded,omitempty"`
	Steps    int  `json:"steps,omitempty"`

	// After and Before chain the sessions of a sequential broadcast.
	After  string `json:"after,omitempty"`
	Before string `json:"before,omitempty"`
}

// OnBehalfOf returns the message whose sender and chat the job is judged by.
func (j *Job) OnBehalfOf() *chat.Inbound { return cmp.Or(j.Asker, &j.Message) }

// FirstSight records an event and reports whether it is new.
func (tx *Tx) FirstSight(event string, now time.Time) (bool, error) {
	return tx.changed(`INSERT OR IGNORE INTO seen VALUES (?, ?)`, event, now.UnixMilli())
}

// Seen reports whether an event has been recorded.
func (tx *Tx) Seen(event string) (bool, error) {
	found, err := collect(tx, scanColumn[int], `SELECT 1 FROM seen WHERE event = ?`, event)
	return len(found) > 0, err
}

// seenBatch is how many events one commit of ForgetSeen looks at.
const seenBatch = 2000

// ForgetSeen drops the record of events that are too old to be redelivered.
// It takes many short commits, so that turns go on between them.
func (db *DB) ForgetSeen(ctx context.Context, before time.Time) error {
	for from := ""; ctx.Err() == nil; {
		var last []string
		err := db.Write(func(tx *Tx) (err error) {
			last, err = collect(tx, scanColumn[string], `SELECT max(event) FROM (SELECT event FROM seen WHERE event > ? ORDER BY event LIMIT ?) HAVING count(*)`, from, seenBatch)
			if len(last) == 0 {
				return err
			}
			return tx.exec(`DELETE FROM seen WHERE event > ? AND event <= ? AND at < ?`, from, last[0], before.UnixMilli())
		})
		if err != nil || len(last) == 0 {
			return err
		}
		from = last[0]
	}
	return nil
}

// Enqueue adds a job to the end of its session's queue.
func (tx *Tx) Enqueue(job *Job) (err error) {
	job.id, err = tx.insert(`INSERT INTO inbox (session_key, event, body) VALUES (?, ?, ?)`, job, job.SessionKey, job.Event)
	return err
}

// Jobs returns the first jobs in a session's queue, or all of them if limit is negative.
func (tx *Tx) Jobs(sessionKey string, limit int) ([]Job, error) {
	return collect(tx, func(rows *sql.Rows, job *Job) error {
		if limit--; limit == -1 {
			return errEnough
		}
		job.SessionKey = sessionKey
		return rows.Scan(&job.id, &job.Event, &job.Draft, jsonColumn{job})
	}, `SELECT id, event, draft, body FROM inbox WHERE session_key = ? ORDER BY id`, sessionKey)
}

// Requeue saves changes to a job and reports whether it was still waiting.
func (tx *Tx) Requeue(job *Job) (bool, error) {
	body, err := json.Marshal(job)
	if err != nil {
		return false, err
	}
	return tx.changed(`UPDATE inbox SET body = ? WHERE id = ? AND event = ?`, string(body), job.id, job.Event)
}

// NoteDraft records a job's draft, so that after a restart its answer replaces that message.
func (tx *Tx) NoteDraft(job *Job, id string) error {
	return tx.exec(`UPDATE inbox SET draft = ? WHERE id = ? AND event = ?`, id, job.id, job.Event)
}

// Dequeue removes a job and reports whether it was still waiting.
func (tx *Tx) Dequeue(job *Job) (bool, error) {
	// Row ids are used again, so the id alone could name a later job.
	return tx.changed(`DELETE FROM inbox WHERE id = ? AND event = ?`, job.id, job.Event)
}

// Queued reports whether a session has yet to finish with an event.
func (tx *Tx) Queued(sessionKey, event string) (bool, error) {
	ids, err := collect(tx, scanColumn[int64], `SELECT id FROM inbox WHERE session_key = ? AND event = ? LIMIT 1`, sessionKey, event)
	return len(ids) > 0, err
}

// BusySessions lists the sessions that have jobs, longest waiting first.
func (tx *Tx) BusySessions() ([]string, error) {
	return collect(tx, scanColumn[string], `SELECT session_key FROM inbox GROUP BY session_key ORDER BY min(id)`)
}
