package lapse

import (
	"encoding/json"
	"fmt"
	"net/http"
	"time"
)

// Error makes a Code an error, so that errors.Is(err, lapse.ErrSoldOut) tests for it.
func (c Code) Error() string { return string(c) }

func (p *Problem) Error() string { return fmt.Sprintf("lapse: %s: %s", p.Code, p.Detail) }

// Unwrap returns the problem's code.
func (p *Problem) Unwrap() error { return p.Code }

// An UnavailableError says that a call got no verdict: the server was out of reach, overloaded or
// without its store, or the context ended. It is never a refusal.
type UnavailableError struct {
	Err error // Why the last attempt failed.

	// MayHaveApplied is true unless every attempt is known to have changed nothing. To find out,
	// make the same call with the same id later.
	MayHaveApplied bool

	retryAfter time.Duration
}

func (e *UnavailableError) Error() string {
	if e.MayHaveApplied {
		return fmt.Sprintf("lapse is unavailable, and the call may have taken effect: %v", e.Err)
	}
	return fmt.Sprintf("lapse is unavailable: %v", e.Err)
}

func (e *UnavailableError) Unwrap() error { return e.Err }

// errorOf returns nil for a success.
func errorOf(status int, body []byte, retryAfter time.Duration) error {
	if status/100 == 2 {
		return nil
	}
	problem := &Problem{}
	if json.Unmarshal(body, problem) != nil || problem.Code == "" || problem.Status != status {
		return foreignError(status, retryAfter)
	}
	if status == http.StatusServiceUnavailable || status == http.StatusRequestTimeout {
		didNothing := problem.Code == ErrOverloaded || problem.Code == ErrRequestTimeout
		return &UnavailableError{problem, !didNothing, retryAfter}
	}
	return problem
}

// foreignError is for a reply that lapse did not write, such as a proxy's.
func foreignError(status int, retryAfter time.Duration) error {
	err := fmt.Errorf("lapse: HTTP %d from something other than lapse; check the URL and any proxy", status)
	if status >= 500 || status == http.StatusTooManyRequests {
		return &UnavailableError{err, true, retryAfter}
	}
	return err
}
