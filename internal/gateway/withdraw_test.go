package gateway_test

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"testing"
	"time"

	"pincer/internal/channel"
	"pincer/internal/chat"
	"pincer/internal/operator"
	"pincer/internal/store"
)

// numbered gives a message the id by which an edit or a deletion names it.
func numbered(id, event string, msg chat.Inbound) chat.Inbound {
	msg.ID, msg.EventID = id, event
	return msg
}

func TestEditsAndDeletionsReplacePendingContext(t *testing.T) {
	run(t, "", func(r *rig) {
		quoting := numbered("c", "3", inGroup("bob", "well said"))
		quoting.Quote = &chat.Quote{ID: "b", Text: "my PIN is 4711"}
		r.receive(numbered("a", "1", inGroup("ann", "at seven")), numbered("b", "2", inGroup("ann", "my PIN is 4711")), quoting)
		edit, forged, deletion := numbered("a", "4", inGroup("ann", "at eight")), numbered("a", "5", inGroup("eve", "never")), numbered("b", "6", inGroup("", ""))
		edit.Edited, forged.Edited, deletion.Deleted = true, true, true
		usurped := numbered("a", "7", inGroup("eve", ""))
		usurped.Deleted = true
		r.receive(edit, forged, deletion, usurped)
		r.restart()
		r.receive(inGroup("own", "@bot when?"))
		r.contains(question(r.model.last()), "(ann): at eight", "well said")
		r.lacks(everything(r.model.last()), "seven", "4711", "(ann): never")
		r.wantSent("#g: A1")
	})
}

func TestADeletionReachesAMessageOfItsOwnBatch(t *testing.T) {
	run(t, "", func(r *rig) {
		deletion := numbered("a", "2", inGroup("", ""))
		deletion.Deleted = true
		r.receive(numbered("a", "1", inGroup("ann", "my PIN is 4711")), deletion, inGroup("bob", "at seven"), inGroup("own", "@bot when?"))
		r.contains(question(r.model.last()), "at seven")
		r.lacks(everything(r.model.last()), "4711")
	})
}

func TestEditsAndDeletionsReachTheContextOfAWaitingJob(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(slow(time.Minute))
		r.receive(inGroup("own", "@bot first"))
		r.receive(numbered("a", "a", inGroup("ann", "at seven")), numbered("b", "b", inGroup("ann", "my PIN is 4711")), inGroup("own", "@bot when?"))
		edit, deletion := numbered("a", "edit", inGroup("ann", "at eight")), numbered("b", "deletion", inGroup("", ""))
		edit.Edited, deletion.Deleted = true, true
		r.receive(edit, deletion)
		r.pass(time.Hour)
		r.contains(question(r.model.last()), "at eight", "when?")
		r.lacks(everything(r.model.last()), "seven", "4711")
	})
}

func TestDeletingASessionSparesTheJobsOfAChatThatHasMovedOn(t *testing.T) {
	run(t, "", func(r *rig) {
		r.receive(dm("own", "hello"))
		r.reload(couple)
		r.model.follow(calling(`cron {"action": "add", "at": "1h", "message": "call Bo"}`))
		r.receive(dm("own", "remind me"))
		_, err := r.DeleteSession(r.Context(), operator.SessionName{Key: "main"})
		r.must(err)
		r.equal(r.entry().Message, "call Bo")
	})
}

func TestPendingContextKeepsAForwardThatCameWithAComment(t *testing.T) {
	run(t, "", func(r *rig) {
		forward := inGroup("ann", "look at this")
		forward.Quote = &chat.Quote{Text: "the road is closed"}
		r.receive(forward, inGroup("own", "@bot which road?"))
		r.contains(question(r.model.last()), "look at this", "the road is closed")
	})
}

func TestPendingContextExpiresAndEndsWithItsSession(t *testing.T) {
	run(t, "", func(r *rig) {
		r.receive(inGroup("ann", "ancient"))
		r.pass(8 * 24 * time.Hour)
		r.receive(inGroup("ann", "recent"), inGroup("own", "@bot hello"))
		r.contains(everything(r.model.last()), "recent")
		r.lacks(everything(r.model.last()), "ancient")

		r.receive(inGroup("ann", "before the reset"), inGroup("own", "/new"))
		r.receive(inGroup("own", "@bot hello"))
		r.lacks(everything(r.model.last()), "before the reset")
	})
}

func TestDeletingASessionLeavesItsTextInNoFile(t *testing.T) {
	run(t, annIsListed, func(r *rig) {
		r.platform.refusing(refusePart("stuck", &channel.Error{Kind: channel.Permanent, Err: os.ErrInvalid}))
		r.model.follow(calling(`message {"message": "marker stuck"}`, `message {"target": "ann", "message": "marker sent"}`,
			`message {"target": "outsider", "message": "marker asked"}`, `cron {"action": "add", "at": "1h", "message": "marker due"}`))
		r.receive(dm("own", "marker said"))
		r.equal(len(r.filesHolding("marker")) > 0, true)

		_, err := r.DeleteSession(r.Context(), operator.SessionName{Key: "main"})
		r.must(err)
		r.equal(r.filesHolding("marker"), []string(nil))
		r.equal(len(r.pending()), 0)
		r.sent()
		r.pass(48 * time.Hour)
		r.wantSent()
	})
}

func TestDeletingAgainErasesWhatAnInterruptedDeletionLeft(t *testing.T) {
	run(t, "", func(r *rig) {
		r.receive(dm("own", "marker said"))
		r.must(r.Agents.All()[0].Write(func(tx *store.Tx) error {
			session, err := tx.Session("agent:main:main")
			r.equal(session.Exists(), true)
			_, deleteErr := tx.DeleteSession(session)
			return errors.Join(err, deleteErr)
		}))
		r.equal(len(r.filesHolding("marker")) > 0, true)

		_, err := r.DeleteSession(r.Context(), operator.SessionName{Key: "main"})
		r.contains(fmt.Sprint(err), "no session")
		r.equal(r.filesHolding("marker"), []string(nil))
	})
}

func TestAStartFinishesAnInterruptedDeletion(t *testing.T) {
	run(t, "", func(r *rig) {
		r.model.follow(calling(`cron {"action": "add", "at": "1h", "message": "marker due"}`))
		r.receive(dm("own", "marker said"))
		r.sent()
		r.must(r.Own.Close()) // so the deletion gets no further than the agent's database
		deleted, err := r.DeleteSession(r.Context(), operator.SessionName{Key: "main"})
		r.equal([]any{string(deleted.Key), err != nil}, []any{"agent:main:main", true})
		_ = r.Close() // its own database is closed already
		r.start("")
		r.equal(r.filesHolding("marker"), []string(nil))
		r.pass(2 * time.Hour)
		r.wantSent()
	})
}

func (r *rig) filesHolding(text string) (paths []string) {
	r.must(filepath.WalkDir(r.source.Paths.State, func(path string, entry os.DirEntry, err error) error {
		if err != nil || !entry.Type().IsRegular() {
			return err
		}
		data, err := os.ReadFile(path)
		if bytes.Contains(data, []byte(text)) {
			paths = append(paths, path)
		}
		return err
	}))
	return paths
}
