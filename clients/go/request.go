package lapse

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"math/rand"
	"net"
	"net/http"
	"net/url"
	"strconv"
	"strings"
	"time"
)

const (
	pauseFirst = 200 * time.Millisecond
	pauseMax   = 10 * time.Second
)

// A request is one call of the API.
type request struct {
	method string
	path   string // Escaped.
	query  query
	body   any
	wait   time.Duration // How long the server may hold back its reply.

	// once marks a call whose repeat could undo or misreport its first attempt. It is sent again
	// only when that attempt is known to have done nothing.
	once bool
}

func (r request) target() string { return r.path + r.query.String() }

// path puts each id, escaped, in the place of a %s.
func path(format string, ids ...string) string {
	escaped := make([]any, len(ids))
	for i, id := range ids {
		escaped[i] = url.PathEscape(id)
	}
	return fmt.Sprintf(format, escaped...)
}

// A query holds parameters. Those with a zero value are left out.
type query map[string]any

func (q query) String() string {
	values := url.Values{}
	for name, value := range q {
		if text := queryText(value); text != "" {
			values.Set(name, text)
		}
	}
	if len(values) == 0 {
		return ""
	}
	return "?" + values.Encode()
}

func queryText(value any) string {
	switch value {
	case 0, int64(0), 0.0, false, time.Duration(0):
		return ""
	}
	switch value := value.(type) {
	case time.Duration:
		return Duration(value).String()
	case time.Time:
		if value.IsZero() {
			return ""
		}
		return value.Format(time.RFC3339Nano)
	case *bool:
		return pointerText(value)
	case *int64:
		return pointerText(value)
	case *float64:
		return pointerText(value)
	default:
		return fmt.Sprint(value)
	}
}

func pointerText[T any](value *T) string {
	if value == nil {
		return ""
	}
	return fmt.Sprint(*value)
}

func join[T any](values []T) string {
	texts := make([]string, len(values))
	for i, value := range values {
		texts[i] = fmt.Sprint(value)
	}
	return strings.Join(texts, ",")
}

// A sendable returns a copy of itself without the fields that only a reply has. The method is
// generated for each type that needs it.
type sendable[T any] interface{ sendable() T }

func sendableEach[T sendable[T]](values []T) []T {
	copies := append(values[:0:0], values...)
	for i, value := range values {
		copies[i] = value.sendable()
	}
	return copies
}

func sendableOrNil[T sendable[T]](value *T) *T {
	if value == nil {
		return nil
	}
	return Ptr((*value).sendable())
}

// ptrIf gives a field that omitempty leaves out unless it is wanted, whatever its value.
func ptrIf[T any](wanted bool, value T) *T {
	if !wanted {
		return nil
	}
	return &value
}

// send makes a call and decodes its reply.
func send[T any](ctx context.Context, c *Client, r request) (*T, error) {
	reply, err := c.exchange(ctx, r)
	if err != nil {
		return nil, err
	}
	return decode[T](reply)
}

// exchange sends a request until the server answers it, and returns the body of a success.
func (c *Client) exchange(ctx context.Context, r request) ([]byte, error) {
	body, err := encode(r.body)
	if err != nil {
		return nil, err
	}
	mayHaveApplied := false
	for attempt := 1; ; attempt++ {
		reply, err := c.attempt(ctx, r, body)
		var failure *UnavailableError
		if !errors.As(err, &failure) {
			return reply, err
		}
		mayHaveApplied = mayHaveApplied || failure.MayHaveApplied && r.method != http.MethodGet
		failure.MayHaveApplied = mayHaveApplied
		if attempt == c.options.Attempts || r.once && mayHaveApplied {
			return nil, failure
		}
		if !sleep(ctx, pause(attempt, failure.retryAfter)) {
			failure.Err = ctx.Err()
			return nil, failure
		}
	}
}

func (c *Client) attempt(ctx context.Context, r request, body []byte) ([]byte, error) {
	ctx, cancel := context.WithTimeout(ctx, c.options.Timeout+r.wait)
	defer cancel()

	req, err := http.NewRequestWithContext(ctx, r.method, c.baseURL+r.target(), bytes.NewReader(body))
	if err != nil {
		return nil, fmt.Errorf("lapse: %w", err)
	}
	req.Header.Set("Content-Type", "application/json")
	if c.options.Key != "" {
		req.Header.Set("Authorization", "Bearer "+c.options.Key)
	}
	if c.options.Namespace != "" {
		req.Header.Set("Lapse-Namespace", c.options.Namespace)
	}
	if c.actor != "" {
		req.Header.Set("Lapse-Actor", url.PathEscape(c.actor))
	}
	response, err := c.http.Do(req)
	if err != nil {
		var op *net.OpError
		neverSent := errors.As(err, &op) && op.Op == "dial"
		return nil, &UnavailableError{Err: err, MayHaveApplied: !neverSent}
	}
	defer response.Body.Close()

	reply, err := io.ReadAll(response.Body)
	if err != nil {
		return nil, &UnavailableError{Err: err, MayHaveApplied: true}
	}
	seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
	if err := errorOf(response.StatusCode, reply, time.Duration(seconds)*time.Second); err != nil {
		return nil, err
	}
	return reply, nil
}

// pause doubles with each attempt. Up to half more is added at random, so that clients which failed
// together do not all come back together.
func pause(attempt int, atLeast time.Duration) time.Duration {
	d := pauseFirst
	for ; attempt > 1 && d < pauseMax; attempt-- {
		d *= 2
	}
	if d < atLeast {
		d = atLeast
	}
	if d > pauseMax {
		d = pauseMax
	}
	return d + time.Duration(rand.Int63n(int64(d/2)))
}

// sleep reports whether all of d passed before ctx ended.
func sleep(ctx context.Context, d time.Duration) bool {
	timer := time.NewTimer(d)
	defer timer.Stop()
	select {
	case <-timer.C:
		return true
	case <-ctx.Done():
		return false
	}
}

func encode(body any) ([]byte, error) {
	if body == nil {
		return nil, nil
	}
	var out bytes.Buffer
	encoder := json.NewEncoder(&out)
	encoder.SetEscapeHTML(false) // The server keeps data as it is spelt.
	if err := encoder.Encode(body); err != nil {
		return nil, fmt.Errorf("lapse: cannot encode the request: %w", err)
	}
	return out.Bytes(), nil
}

func decode[T any](text []byte) (*T, error) {
	value := new(T)
	if err := json.Unmarshal(text, value); err != nil {
		return nil, fmt.Errorf("lapse: cannot decode %T: %w", *value, err)
	}
	return value, nil
}
