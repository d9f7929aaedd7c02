package approval

import (
	"cmp"
	"crypto/rand"
	"fmt"
	"strings"
	"time"

	"pincer/internal/agent"
	"pincer/internal/agent/prompt"
	"pincer/internal/deliver"
	"pincer/internal/store"
	"pincer/internal/support/clip"
)

const (
	// reviewLifetime is longer than an approval's, since somebody waits for the reply.
	reviewLifetime   = 7 * 24 * time.Hour
	maxQuestionChars = 1000
	// lookAgain is how soon a chat that waits for reviews notices a change of the config. An answer wakes it at once.
	lookAgain = 10 * time.Minute
)

// Review implements deliver.Options.Review. The reply becomes a request, and a job that waits for its answer.
func (d *Desk) Review(m *deliver.Message, reply *store.Reply) (hold func(*store.Tx) (bool, error), _ error) {
	now, to := time.Now(), m.Audience.To
	where := strings.TrimSpace(fmt.Sprintf("%s/%s %s %s", to.Channel, to.Account, to.Chat, to.Thread))
	a := store.Approval{
		ID: strings.ToLower(rand.Text()[:8]), Session: m.From.Session, Decision: store.Pending, Created: now, Expires: now.Add(reviewLifetime), InChat: true,
		Action: store.Action{
			Summary: "send this to " + where + ":", Content: d.Outbox.Redactor.RedactProse(reply.InWords(m.Text)),
			Reason: m.Audience.Review + " is set", Scopes: []string{"write to " + where + " without review"},
		},
		Review: &store.Review{To: to, Text: d.Outbox.Redactor.RedactProse(m.Text)},
	}
	if asked := m.Answers; asked != nil {
		a.Review.Question = d.Outbox.Redactor.RedactProse(prompt.Label(asked.Sender) + ": " + clip.Ellipsis(prompt.WithMedia(asked.Text, asked.Attachments), maxQuestionChars))
	}
	owner, err := d.OwnerFor(d.Outbox.Config().AgentFor(a.Session))
	if err != nil {
		d.Log.Warn("no owner is sent a reply for review; see: pincer approvals", "error", err)
	}
	a.AskedIn = owner.To
	text := DescribeReview(a.Session.Agent(), a.Action, a.Review) +
		fmt.Sprintf("\nWithin 7 days, answer:\n/approve %s allow-once|allow-always|deny\n/approve %[1]s edit your own words", a.ID)
	notice, err := d.Outbox.Prepare(deliver.Message{Audience: owner, From: a.Job(), Text: text, Literal: true, NoPreview: true, Buttons: buttons(a.ID, "Send", "Always send", "Discard")})
	if err != nil {
		return nil, err
	}
	author := store.Job{Event: m.From.Event, SessionKey: a.Session, Audience: m.Audience, Partition: m.Partition}
	job := author.Sequel(store.FromApproval, a.ID, now)
	job.Approval, job.InReview, job.Resumes, job.Wait = a.ID, true, "", store.Wait{Until: a.Expires}
	return func(tx *store.Tx) (bool, error) {
		if granted, err := tx.Granted(a.Scopes...); granted || err != nil {
			return false, err
		}
		tx.AfterCommit(func() {
			d.Log.Info("a reply waits for an owner's review; see: pincer approvals", "id", a.ID, "session", a.Session)
			d.Trail.Delivery(reply, "waits for an owner's review, as request "+a.ID, m.Audience.Review)
		})
		return true, cmp.Or(tx.SaveApproval(&a), tx.HoldReply(a.ID, reply), d.Queue.Submit(tx, job, nil), notice.Add(tx))
	}, nil
}

// AwaitsReviews makes a turn wait, with its chat's later messages, while that chat has store.MaxInReview replies in review. It reports whether it does.
func (d *Desk) AwaitsReviews(t *agent.Turn) bool {
	job := &t.Jobs[0]
	if job.Audience.Review == "" || job.Source == store.FromOperator { // the operator is waiting for the answer
		return false
	}
	isFull := func(tx *store.Tx) (bool, error) {
		held, coming, err := tx.RepliesInReview(job)
		return held+coming >= store.MaxInReview, err
	}
	if full, err := store.Get(t.DB, isFull); err != nil {
		t.Fail(err)
		return true
	} else if !full {
		return false
	}
	t.Jobs = t.Jobs[:1] // the others wait behind it
	tell := d.tellOfBacklog(t)
	_ = t.Revise(func(tx *store.Tx, job *store.Job) error { // it fails only if the job has been stopped, or at a shutdown
		job.Restarts = 0
		held, coming, err := tx.RepliesInReview(job)
		if err != nil || held+coming < store.MaxInReview { // an answer has come meanwhile
			return err
		}
		job.Pause(time.Now().Add(lookAgain))
		if held < store.MaxInReview { // the end of the turns under way wakes it
			return nil
		}
		return tell(tx)
	})
	return true
}

// tellOfBacklog returns the write that tells an owner, once a day, that a chat waits for their reviews.
func (d *Desk) tellOfBacklog(t *agent.Turn) func(*store.Tx) error {
	job := t.Last()
	to := job.Audience.To
	owner, _ := d.OwnerFor(t.Agent) // the trail still has it
	notice, _ := d.Outbox.Prepare(deliver.Message{Audience: owner, Literal: true, Text: fmt.Sprintf(
		"📝 %d replies to %s/%s %s wait for your review. Its further messages are kept, and answered once you have dealt with one; see: pincer approvals",
		store.MaxInReview, to.Channel, to.Account, to.Chat)})
	return func(tx *store.Tx) error {
		if fresh, err := tx.FirstSight("awaits reviews "+job.Event, time.Now()); !fresh {
			return err
		}
		tx.AfterCommit(func() {
			d.Trail.Step(job.Event, "queue", "waits until an owner has reviewed one of this chat's replies", job.Audience.Review)
		})
		if fresh, err := tx.FirstSight("reviews full "+to.Key()+" "+time.Now().In(t.Agent.Zone).Format(time.DateOnly), time.Now()); !fresh {
			return err
		}
		return notice.Add(tx)
	}
}

// DescribeReview is Describe, after the question that a reply answers. review may be nil.
func DescribeReview(agentID string, a store.Action, review *store.Review) string {
	if review == nil || review.Question == "" {
		return Describe(agentID, a)
	}
	return "📝 A reply waits for your review. It answers:\n" + Quote(review.Question) + "\n\n" + Describe(agentID, a)
}
