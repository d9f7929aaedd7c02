package channel

import (
	"errors"
	"fmt"
	"time"
)

// A Failure is a kind of error, named for what the gateway should do about it.
type Failure int

// The kinds of failure.
const (
	// Temporary: the platform did not take the request. Try again later.
	Temporary Failure = iota
	// Uncertain: the request left and no answer came, so it may have worked.
	Uncertain
	// Offline: nothing was sent. Try again once the account has connected.
	Offline
	// BadMarkup: the platform could not parse the text. Send it plain.
	BadMarkup
	// Unauthorized: the account's credentials were refused.
	Unauthorized
	// Permanent: trying again cannot help.
	Permanent
)

// Errorf returns an Error of this kind.
func (f Failure) Errorf(format string, args ...any) error {
	return &Error{Kind: f, Err: fmt.Errorf(format, args...)}
}

// An Error is a failure that an adapter has classified. Its text must not
// hold credentials.
type Error struct {
	Kind Failure
	Err  error
	// RetryAfter is how long the platform asked to be left alone, if it did.
	RetryAfter time.Duration
	// Remedy tells the operator what to do, if anything can be done.
	Remedy string
}

func (e *Error) Error() string { return e.Err.Error() }

func (e *Error) Unwrap() error { return e.Err }

// Classify returns the Error within err, or else err as a Temporary one.
func Classify(err error) *Error {
	if classified, ok := errors.AsType[*Error](err); ok {
		return classified
	}
	return &Error{Kind: Temporary, Err: err}
}
