package channeltest

import (
	"pincer/internal/channel"
)

func checkEditor(r *rig) {
	rereader := need[Rereader](r)
	to, in := r.meet(Group), Group
	if threader, ok := r.platform.(Threader); ok {
		threader.PostInThread("inside")
		to, in = r.host.Next().Origin, Thread
	}
	id, err := r.editor().Post(r.Context(), r.outbound(to, "draft"))
	if err != nil || id == "" {
		r.Fatalf("Post = %q, %v", id, err)
	}
	delivered := r.wantDelivery(in, "draft")

	// A draft outlives a restart, and its last edit may be made twice.
	r.stop()
	r.open()
	r.connect()
	for range 2 {
		if err := r.editor().Edit(r.Context(), id, r.outbound(to, "final")); err != nil {
			r.Fatalf("Edit: %v", err)
		}
		if text, _ := rereader.Reread(delivered); text != "final" {
			r.Errorf("the edited message reads %q, want %q", text, "final")
		}
	}

	if err := r.editor().Delete(r.Context(), to, id); err != nil {
		r.Fatalf("Delete: %v", err)
	}
	if text, exists := rereader.Reread(delivered); exists {
		r.Errorf("the deleted message still reads %q", text)
	}
	// Only a Permanent failure makes the gateway send the reply anew.
	_ = r.wantFailure(r.editor().Edit(r.Context(), id, r.outbound(to, "late")), channel.Permanent)
	r.wantReachable(to, in)
}

func (r *rig) editor() channel.Editor {
	r.Helper()
	editor, ok := r.adapter.(channel.Editor)
	if !ok {
		r.Fatal("the platform is a Rereader, but the adapter is no Editor")
	}
	return editor
}
