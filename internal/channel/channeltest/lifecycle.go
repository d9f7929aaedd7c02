package channeltest

import (
	"pincer/internal/channel"
	"pincer/internal/chat"
)

func checkRefusedReceive(r *rig) {
	r.skipUnless(r.descriptor.Redelivers, "Redelivers")
	r.connect()
	refusal := r.host.RefuseNext()
	r.platform.Post(Post{In: Direct, Text: "keep me"})
	refused := refusal.Wait()[0]

	// Either the platform tries again by itself, or Run ends so that it will.
	var again bool
	r.host.mu.Wait(r.T, "the message to come again, or Run to return", func() bool {
		again = len(r.host.unread) > 0
		return again || r.conn.ended
	})
	if !again {
		r.wantRetryable(r.conn.Wait())
		r.connect()
	}
	r.wantSameEvent(r.host.Next(), refused)
}

func checkInterruptedReceive(r *rig) {
	r.skipUnless(r.descriptor.Redelivers, "Redelivers")
	r.connect()
	hold := r.host.HoldNext()
	r.platform.Post(Post{In: Direct, Text: "keep me"})
	interrupted := hold.Wait()[0]
	r.stop()
	r.open()
	r.connect()
	r.wantSameEvent(r.host.Next(), interrupted)
}

func (r *rig) wantSameEvent(got, want chat.Inbound) {
	r.Helper()
	if got.EventID != want.EventID || got.Text != want.Text || got.Origin != want.Origin {
		r.Errorf("came again as %+v, want %+v", got, want)
	}
}

// nextAfter skips one redelivery of last, whose acknowledgement may have been
// cut off. Anything older must have been acknowledged by now.
func (r *rig) nextAfter(last chat.Inbound) chat.Inbound {
	r.Helper()
	msg := r.host.Next()
	if r.descriptor.Redelivers && msg.Text == last.Text {
		r.wantSameEvent(msg, last)
		return r.host.Next()
	}
	return msg
}

func checkRestart(r *rig) {
	r.connect()
	first := r.hear(Group, "first")
	second := r.hear(Group, "second")
	r.stop()
	r.open()
	post := Post{In: Group, Text: "third"}
	if r.descriptor.Redelivers {
		r.platform.Post(post)
		r.connect()
	} else {
		r.connect()
		r.platform.Post(post)
	}
	third := r.nextAfter(second)
	r.wantFacts(third, r.scene.Group, "third")
	if id := third.EventID; id != "" && (id == first.EventID || id == second.EventID) {
		r.Errorf("the EventID %q was used before the restart", id)
	}
	r.wantReachable(first.Origin, Group)
}

func checkDroppedConnection(r *rig) {
	dropper := need[Dropper](r)
	r.connect()
	before := r.hear(Group, "before")
	dropper.Drop()
	r.wantRetryable(r.conn.Wait())
	r.conn.WaitNoGoroutines()

	r.connect()
	r.platform.Post(Post{In: Group, Text: "after"})
	after := r.nextAfter(before)
	r.wantFacts(after, r.scene.Group, "after")
	r.wantReachable(after.Origin, Group)
}

func checkCancel(r *rig) {
	r.wantReachable(r.meet(Direct), Direct)
	r.stop()
	r.conn.WaitNoGoroutines()
	r.host.mu.Update(func() {
		for path := range r.host.webhooks {
			r.Errorf("Run left the webhook %s served", path)
		}
	})
}

func checkUnreachable(r *rig) {
	stopper := need[Stopper](r)
	to := r.meet(Direct)
	r.stop()
	stopper.Stop()
	r.open()
	r.wantRetryable(r.wantNoConnection())
	_ = r.wantFailure(r.adapter.Send(r.Context(), r.outbound(to, "hello")), channel.Temporary, channel.Offline)
}

func checkRevoked(r *rig) {
	revoker := need[Revoker](r)
	to := r.meet(Direct)
	r.stop()
	revoker.Revoke()
	r.open()
	if failure := r.wantFailure(r.wantNoConnection(), channel.Unauthorized); failure.Remedy == "" {
		r.Errorf("error %q has no remedy", failure)
	}
	_ = r.wantFailure(r.adapter.Send(r.Context(), r.outbound(to, "hello")), channel.Unauthorized, channel.Offline)
}

// wantNoConnection returns the error of a Run that must fail before Connected.
func (r *rig) wantNoConnection() error {
	r.Helper()
	conn := r.host.Start(r.adapter)
	r.host.mu.Wait(r.T, "Run to return", func() bool { return conn.ended || r.host.self != nil })
	if r.host.WasConnected() {
		r.Fatal("the adapter reported Connected")
	}
	conn.WaitNoGoroutines()
	return conn.Wait()
}
