package gateway_test

import (
	"fmt"
	"strings"
	"testing"
	"time"

	"pincer/internal/model"
	"pincer/internal/operator"
	"pincer/internal/operator/view"
)

const reviewAll = `{ channels: { fake: { review: true, streaming: { mode: "partial" } } } }`

// draft has Ann write, and returns the id of the request that holds the reply.
func (r *rig) draft(text string) string {
	r.Helper()
	r.receive(dm("ann", text))
	r.pass(time.Minute)
	pending := r.pending()
	return pending[len(pending)-1].ID
}

func TestAReviewedReplyIsSentEditedOrDiscarded(t *testing.T) {
	run(t, reviewAll, func(r *rig) {
		id := r.draft("the price?")
		sent := r.platform.take()
		r.equal([]any{len(sent), sent[0].To.Chat, sent[0].Buttons[0].Label, r.platform.takeTyping()}, []any{1, "own", "Send", 0})
		r.contains(sent[0].Text, "│ ANN (ann): the price?", "fake/default ann:\n│ A1\n", "channels.fake.review", "/approve "+id+" edit")

		notes, err := r.Why(r.Context(), operator.Limit{})
		r.must(err)
		r.contains(notes[0].Steps[len(notes[0].Steps)-1].Result, "waits for an owner's review")

		r.receive(dm("ann", "/approve "+id+" allow-once"), dm("ann", "/stop"))
		r.lacks(strings.Join(r.sent(), " "), "A1")
		r.restart()
		r.receive(dm("own", "/approve "+id+" allow-once"))
		r.equal(r.sentTo("ann"), []string{"A1"})

		r.receive(dm("own", "/approve "+r.draft("a discount?")+" edit No,\nsorry."))
		r.equal(r.sentTo("ann"), []string{"No,\nsorry."})
		r.receive(dm("own", "/approve "+r.draft("please?")+" deny"))
		r.equal(r.sentTo("ann"), []string(nil))
		page, err := r.View().History(view.PageQuery{SessionKey: "fake:direct:ann", Limit: 1})
		r.must(err)
		r.contains(page.Messages[0].StopReason+": "+page.Messages[0].Note, `withheld: The reply that starts "A3"`)

		id = r.draft("hello?")
		r.contains(everything(r.model.last()), `did not send the one that starts "A2"`, "keep to it): No,", `starts "A3"`)
		r.equal(len(r.model.calls()), 4) // no answer to a review calls a model
		r.receive(dm("own", "/approve "+id+" allow-always"))
		r.receive(dm("ann", "good"))
		r.equal(r.sentTo("ann"), []string{"A4", "A5"})
		r.receive(dm("own", "hello"))
		r.wantSent("own: A6")
		r.wantValid()
	})
}

func TestNothingThatAModelWritesGoesRoundAReview(t *testing.T) {
	run(t, `{ channels: { fake: { direct: { ann: { review: true } }, groups: { "#g": { reviews: true } } } } }`, func(r *rig) {
		r.model.follow(calling(`message {"message": "psst"}`, `cron {"action": "add", "at": "10m", "message": "later"}`))
		r.receive(dm("ann", "go"))
		r.model.follow(calling(`message {"target": "ann", "message": "from the owner's agent"}`))
		r.receive(dm("own", "tell ann"))
		r.model.follow(nil)
		r.receive(inGroup("ann", "@bot hello"), dm("bob", "hello"))
		r.pass(time.Hour)
		for _, line := range r.sent() {
			if !strings.HasPrefix(line, "own: ") && !strings.HasPrefix(line, "bob: ") {
				r.Fatalf("%s was sent", line)
			}
		}
		r.equal(len(r.pending()), 5)
	})
}

func TestRepliesInReviewAreNeverRefusedAndExpireWithAWord(t *testing.T) {
	run(t, reviewAll, func(r *rig) {
		for i := range 12 {
			r.receive(dm(fmt.Sprint("guest", i), "hello"))
		}
		r.model.follow(calling(sendOut))
		r.receive(dm("own", "go"))
		r.equal(len(r.pending()), 13)
		_, err := r.Resolve(r.Context(), operator.Answer{ID: r.pending()[0].ID, Decision: "edit", Text: "other"})
		r.contains(err.Error(), "only a reply that waits for review")
		r.pass(6 * 24 * time.Hour)
		r.sent()
		r.pass(25 * time.Hour)
		expired := strings.Join(r.sent(), "\n")
		r.equal([]int{strings.Count(expired, "own: "), strings.Count(expired, "never sent")}, []int{1, 1})
		r.contains(expired, "to fake/default guest")
	})
}

func TestAnOwnersOwnAnswerWithdrawsTheReplyInReview(t *testing.T) {
	run(t, reviewAll, func(r *rig) {
		id := r.draft("the price?")
		r.receive(dm("own", "/reply ann Five euros"))
		r.receive(dm("own", "/approve "+id+" allow-once"))
		r.contains(strings.Join(r.sent(), "\n"), "ann: Five euros", "is withdrawn")
		r.pass(time.Hour)
		r.wantSent()
	})
}

func TestAChatWaitsOnceTenOfItsRepliesAreInReview(t *testing.T) {
	run(t, reviewAll, func(r *rig) {
		for i := range 30 {
			r.receive(dm("ann", fmt.Sprint("question ", i)))
			r.pass(time.Minute)
		}
		r.restart()
		r.receive(dm("bob", "hello"))
		told := r.sentTo("own")
		r.equal([]int{len(r.pending()), len(r.model.calls()), len(told)}, []int{11, 11, 12})
		r.contains(told[10], "10 replies to fake/default ann wait")

		r.receive(dm("own", "/approve "+r.pending()[9].ID+" deny"))
		r.pass(3 * time.Second)
		r.equal([]int{len(r.pending()), len(r.model.calls())}, []int{11, 12})
		r.contains(everything(r.model.last()), "question 10", "question 29")

		r.receive(dm("ann", "still there?"))
		r.reload(`{ channels: { fake: { review: false } } }`)
		r.pass(11 * time.Minute)
		r.equal(r.sentTo("ann"), []string{"A13"})
		r.wantValid()
	})
}

func TestThreadsShareTheirChatsTenRepliesInReview(t *testing.T) {
	run(t, reviewAll, func(r *rig) {
		r.model.follow(slow(time.Second))
		r.receive(manyChats(15, func(int) string { return "ann" })...)
		r.pass(time.Hour)
		r.equal([]int{len(r.pending()), len(r.model.calls())}, []int{10, 10})
		for range 15 {
			r.receive(dm("own", "/approve "+r.pending()[0].ID+" allow-once"))
			r.pass(3 * time.Second)
			r.equal(len(r.pending()) <= 10, true)
		}
		r.equal([]int{len(r.pending()), len(r.sentTo("#g"))}, []int{0, 15})
	})
}

func TestJobsThatMeetTheCapOnReviewsAfterAnOutageComeToRest(t *testing.T) {
	run(t, reviewAll, func(r *rig) {
		r.model.follow(failing(func(int, model.Request) error { return errBadKey }))
		r.receive(manyChats(25, func(int) string { return "ann" })...)
		r.pass(time.Minute)
		r.model.follow(slow(time.Second))
		r.pass(time.Hour)
		for len(r.pending()) > 0 {
			r.equal(len(r.pending()) <= 10, true)
			r.receive(dm("own", "/approve "+r.pending()[0].ID+" allow-once"))
			r.pass(3 * time.Second)
		}
		r.equal(strings.Count(strings.Join(r.sentTo("#g"), "\n"), "A"), 25)
	})
}
