package chat

// Trust is how far a turn is trusted. It comes from where the message came
// from, and nothing that a model says can change it.
type Trust int

// The levels of trust. Their numbers are part of the stored format.
const (
	Guest Trust = iota // a guest's direct chat, or any group
	Owner              // an owner's direct chat, a heartbeat, or a job scheduled from one
	Local              // the command line, the web chat or the API
)
