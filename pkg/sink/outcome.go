package sink

import (
	"errors"
	"net/http"
	"slices"
	"time"
)

// An Outcome is what one attempt came to.
type Outcome int

const (
	// Done means that the items were delivered.
	Done Outcome = iota
	// Rejected means that some item is at fault, so sending the same again is useless.
	Rejected
	// TooLarge means that fewer items at a time may succeed.
	TooLarge
	// Failed is everything else: the same items may succeed later.
	Failed
)

// A Go function returns these, wrapped or not, to choose an outcome other than [Failed].
var (
	ErrRejected = errors.New("rejected")
	ErrTooLarge = errors.New("too large")
)

// A StatusError is a command's exit status, or an HTTP status, that is not success.
type StatusError struct {
	Status     int
	message    string
	retryAfter time.Duration
}

func (e *StatusError) Error() string { return e.message }

// Outcome classifies the result of an attempt.
func (p Policy) Outcome(err error) Outcome {
	answer, answered := errors.AsType[*StatusError](err)
	switch {
	case err == nil:
		return Done
	case errors.Is(err, ErrRejected), answered && slices.Contains(p.Reject, answer.Status):
		return Rejected
	case errors.Is(err, ErrTooLarge), answered && answer.Status == http.StatusRequestEntityTooLarge:
		return TooLarge
	}
	return Failed
}

// An Error says that the sink failed for good, and that the items are still the caller's.
type Error struct {
	Items int // in the part that failed; zero if the sink could not be set up
	Tries int
	Err   error // of the last try
}

func (e *Error) Error() string { return e.Err.Error() }
func (e *Error) Unwrap() error { return e.Err }

// Abort marks an error as no fault of the sink or the data, such as a failure
// to read the items. [Deliver] returns it at once, and retries and parks nothing.
func Abort(err error) error {
	if err == nil {
		return nil
	}
	return abortError{err}
}

type abortError struct{ error }

func (e abortError) Unwrap() error { return e.error }
