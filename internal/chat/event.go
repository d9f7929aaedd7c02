package chat

// EventKind says what an Event is about.
type EventKind int

// The kinds of event.
const (
	// Changed says that the session's transcript, queue or settings have changed on disk.
	Changed EventKind = iota
	// Writing has all of the present message so far as its Text, not yet fit to show. The text may start again.
	Writing
	// ToolStarted and ToolEnded have the tool's name as their Text.
	ToolStarted
	ToolEnded
	// Ended has the answer as its Text or, if Failed is set, the cause.
	Ended
)

// An Event is something that has just happened in a session. Events are hints
// for live views, which read what was said from the store.
type Event struct {
	Kind       EventKind
	SessionKey SessionKey
	// Run is the id of the job. It is empty for Changed.
	Run             string
	Text            string
	Failed, Stopped bool
}
