package store

import (
	"time"

	"pincer/internal/chat"
)

// MaxInReview is how many replies to one chat may wait. It bounds what a guest can make the owner read, and pay for.
const MaxInReview = 10

// A Review is what an Approval knows of the reply that it holds back.
type Review struct {
	To chat.Address `json:"to"`
	// Question is the message that it answers, if it answers one.
	Question string `json:"question,omitempty"`
	// Text is the reply's own, without its files and buttons, for an owner to start an edit from.
	Text string `json:"text,omitempty"`
	// Edit is what the owner sends instead.
	Edit string `json:"edit,omitempty"`
}

// HoldReply keeps a reply for as long as the job of an approval is queued.
func (tx *Tx) HoldReply(approval string, r *Reply) error {
	_, err := tx.insert(`INSERT INTO held_replies VALUES (?, ?)`, r, approval)
	return err
}

// HeldReply returns the reply that an approval holds back, or nil.
func (tx *Tx) HeldReply(approval string) (*Reply, error) {
	return firstBody[*Reply](tx, `SELECT body FROM held_replies WHERE approval = ?`, approval)
}

// writesTo picks the jobs that write to any thread of a chat, in whatever session.
const writesTo = `body ->> '$.audience.to.chat' = ? AND body ->> '$.audience.to.account' = ? AND body ->> '$.audience.to.channel' = ?`

// waitingFor is writesTo for jobs that wait. The state is spelled out, or the index could not be used.
const waitingFor = `inbox INDEXED BY waiting_jobs WHERE state = 'waiting' AND ` + writesTo

// RepliesInReview counts those to a job's chat and, up to MaxInReview in all, the older jobs that may each add one as soon as a model answers.
// Its threads count together, since a guest can open any number.
func (tx *Tx) RepliesInReview(job *Job) (held, coming int, err error) {
	to := job.Audience.To
	held, err = first[int](tx, `SELECT count(*) FROM `+waitingFor+` AND body ->> 'inReview' = 1`, to.Chat, to.Account, to.Channel)
	if err != nil || held >= MaxInReview {
		return held, 0, err
	}
	coming, err = first[int](tx, `SELECT count(*) FROM (SELECT 1 FROM inbox AS job WHERE id < ? AND session_key != ? AND `+writesTo+`
		AND (state = ? OR body -> 'outage' IS NOT NULL) AND id = (SELECT min(id) FROM inbox WHERE session_key = job.session_key AND chat = job.chat) LIMIT ?)`,
		job.id, job.SessionKey, to.Chat, to.Account, to.Channel, ready, MaxInReview-held)
	return held, coming, err
}

// PausedJobsFor returns the oldest jobs that write to a chat, and wait for a pause or for reviews.
func (tx *Tx) PausedJobsFor(to chat.Address, limit int) ([]Job, error) {
	return collect(tx, scanJob, `SELECT id, session_key, event, draft, body FROM `+waitingFor+`
		AND body ->> 'inReview' IS NULL AND body ->> '$.wait.paused' ORDER BY id LIMIT ?`, to.Chat, to.Account, to.Channel, limit)
}

// PendingActions is PendingApprovals without the replies in review.
func (tx *Tx) PendingActions() ([]Approval, error) {
	return collect(tx, scanApproval, `SELECT body, state FROM approvals WHERE state = ? AND expires_at > ? AND body -> 'review' IS NULL`, Pending, time.Now().UnixMilli())
}
