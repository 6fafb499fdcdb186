package sink

import (
	"errors"
	"net/http"
	"slices"
	"time"
)

// An outcome is what one attempt came to.
type outcome int

const (
	// done means that the items were delivered.
	done outcome = iota
	// rejected means that some item is at fault, so sending the same again is useless.
	rejected
	// tooLarge means that fewer items at a time may succeed.
	tooLarge
	// failed is everything else: the same items may succeed later.
	failed
)

// A Go function returns these, wrapped or not, to choose an outcome other than failure.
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

// outcome classifies the result of an attempt.
func (p Policy) outcome(err error) outcome {
	answer, answered := errors.AsType[*StatusError](err)
	switch {
	case err == nil:
		return done
	case errors.Is(err, ErrRejected), answered && slices.Contains(p.Reject, answer.Status):
		return rejected
	case errors.Is(err, ErrTooLarge), answered && answer.Status == http.StatusRequestEntityTooLarge:
		return tooLarge
	}
	return failed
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
